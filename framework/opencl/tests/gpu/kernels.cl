// Kernels for the tests. A test expects the line of `unknown`.

kernel void scale(global float *result, int n, global const float *x, float a) {
    int i = get_global_id(0);
    if (i < n) result[i] = a * x[i];
}

kernel void unknown(global float *result, int count) {}

kernel void writable(global float *x, global float *result) {}

kernel void wrong_type(global const int *x, global float *result) {}

kernel void narrow(global const float *x, global float *result, uchar n) {}

kernel void grouped(global float *result) {
    local float shared[GROUP];
    int own = get_local_id(0);
    shared[own] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own == 0) result[0] = shared[GROUP - 1];
}

kernel void same(global const float *x, global float *result) {
    result[get_global_id(0)] = x[get_global_id(0)];
}
