// Lab 00 on the GPU, solved.

// One cell for each work-item. Neighbouring work-items take neighbouring cells, so a warp's 32 reads
// of an array become one request for 128 bytes in a row.
kernel void saxpy_gpu(float a, global const float *x, global const float *y, global float *result,
                      int n) {
    size_t i = get_global_id(0);
    if (i < n) {
        result[i] = a * x[i] + y[i];
    }
}
