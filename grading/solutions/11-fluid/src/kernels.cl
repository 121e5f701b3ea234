// Lab 11 on the GPU. Each work-item has one cell, and neighbours along a row lie side by side in
// each of the nine planes, so every load and store is coalesced.

constant float WEIGHTS[9] = {
    1.0f / 36, 1.0f / 9, 1.0f / 36, 1.0f / 9, 4.0f / 9, 1.0f / 9, 1.0f / 36, 1.0f / 9, 1.0f / 36,
};

// The place of population q of the cell [i, j].
size_t place(int q, int i, int j, int h, int w) {
    return ((size_t)q * h + i) * w + j;
}

// A cell's velocity in x and y, and its density in z.
float3 moments(const float *f) {
    float up = f[0] + f[1] + f[2], down = f[6] + f[7] + f[8];
    float left = f[0] + f[3] + f[6], right = f[2] + f[5] + f[8];
    float density = up + down + (f[3] + f[4] + f[5]);
    return (float3)((right - left) / density, (down - up) / density, density);
}

kernel void start_gpu(global const uchar *solid, global float *result, int h, int w) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= h || j >= w) return;
    #pragma unroll
    for (int q = 0; q < 9; q++) result[place(q, i, j, h, w)] = WEIGHTS[q];
}

// Streams and collides in one pass, so each population is read once and written once.
kernel void step_gpu(global const float *state, global const uchar *solid, float rate, float force,
                     global float *result, int h, int w) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= h || j >= w) return;
    int rows[3] = {i + 1 == h ? 0 : i + 1, i, (i == 0 ? h : i) - 1};
    int columns[3] = {j + 1 == w ? 0 : j + 1, j, (j == 0 ? w : j) - 1};
    float f[9];
    #pragma unroll
    for (int q = 0; q < 9; q++) f[q] = state[place(q, rows[q / 3], columns[q % 3], h, w)];

    // Solid cells choose their values and take no branch, so a row is stored in one request.
    bool is_solid = solid[place(0, i, j, h, w)] != 0;
    float3 u = moments(f);
    float still = 1 - 1.5f * (u.x * u.x + u.y * u.y);
    #pragma unroll
    for (int q = 0; q < 9; q++) {
        float right = q % 3 - 1, along = right * u.x + (q / 3 - 1) * u.y;
        float equilibrium = WEIGHTS[q] * u.z * (still + along * (3 + 4.5f * along));
        float collided = f[q] + rate * (equilibrium - f[q]) + 3 * WEIGHTS[q] * right * force;
        result[place(q, i, j, h, w)] = is_solid ? f[8 - q] : collided;
    }
}

kernel void measure_gpu(global const float *state, global const uchar *solid, global float *density,
                        global float2 *velocity, int h, int w) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= h || j >= w) return;
    float f[9];
    #pragma unroll
    for (int q = 0; q < 9; q++) f[q] = state[place(q, i, j, h, w)];
    float3 u = moments(f);
    size_t at = place(0, i, j, h, w);
    density[at] = u.z;
    velocity[at] = solid[at] == 0 ? u.xy : (float2)(0, 0);
}
