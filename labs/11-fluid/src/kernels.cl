// Lab 11 on the GPU. Add kernels that take a step and that measure, and declare them in lib.rs.

constant float WEIGHTS[9] = {
    1.0f / 36, 1.0f / 9, 1.0f / 36, 1.0f / 9, 4.0f / 9, 1.0f / 9, 1.0f / 36, 1.0f / 9, 1.0f / 36,
};

// Gives the state of a fluid at rest.
kernel void start_gpu(global const uchar *solid, global float *result, int h, int w) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= h || j >= w) return;
    for (int q = 0; q < 9; q++) result[((size_t)q * h + i) * w + j] = WEIGHTS[q];
}
