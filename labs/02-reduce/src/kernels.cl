// Lab 02 on the GPU. Each kernel that you add here needs a `#[kernel]` of its name in lib.rs.

kernel void sum_kernel(global const float *x, global float *result, int n) {
    // Set `result[0]`.
}
