kernel void scale(float a, global const float *x, global float *result, int n) {
    int i = get_global_id(0);
    if (i < n) result[i] = a * x[i];
}
