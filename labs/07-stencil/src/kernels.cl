// Lab 07 on the GPU.

kernel void diffuse_gpu(global const float *u, uint steps, global float *result, int h, int w) {
    // Set the cells of `result` that belong to this work-item, or to its work-group.
}
