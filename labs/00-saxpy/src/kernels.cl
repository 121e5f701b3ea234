// Lab 00 on the GPU. Each work-item runs this function once.

kernel void saxpy_gpu(float a, global const float *x, global const float *y, global float *result,
                      int n) {
    // Set the cell of `result` that belongs to this work-item.
}
