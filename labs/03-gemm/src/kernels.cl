// Lab 03 on the GPU. The matrices lie row after row, so a[[i, p]] is `a[i * k + p]` here.

kernel void gemm_gpu(global const float *a, global const float *b, global float *result, int m,
                     int k, int n) {
    // Set the cells of `result` that belong to this work-item.
}
