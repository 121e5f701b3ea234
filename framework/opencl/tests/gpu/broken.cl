kernel void broken(global float *result) {
    result[0] = missing;
}
