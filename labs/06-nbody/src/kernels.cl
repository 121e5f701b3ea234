// Lab 06 on the GPU. A float4 has the parts x, y, z and w, and `.xyz` is a float3 of the first three.

kernel void forces_gpu(global const float4 *bodies, float eps2, global float4 *result, int n) {
    // Set the acceleration of the body that belongs to this work-item.
}

// The kernels that `leapfrog_gpu` calls go here.
