// Lab 06 on the GPU, solved. GROUP and EACH come from lib.rs.

// A work-group goes through all bodies in batches. Each work-item fetches one body of a batch into
// local memory, where all of them read it. Each of those reads serves EACH sums in registers.
kernel void forces_gpu(global const float4 *bodies, float eps2, global float4 *result, int n) {
    local float4 batch[GROUP];
    int me = get_local_id(0);

    // A work-item's bodies lie GROUP apart, so that neighbours read and write neighbours. One that
    // has none must still fetch, and reach the barriers, so it borrows the last body.
    int first = get_group_id(0) * GROUP * EACH + me;
    float4 own[EACH];
    float3 sums[EACH];
    for (int k = 0; k < EACH; k++) {
        own[k] = bodies[min(first + k * GROUP, n - 1)];
        sums[k] = 0;
    }

    for (int start = 0; start < n; start += GROUP) {
        int count = min(GROUP, n - start);
        if (me < count) {
            batch[me] = bodies[start + me];
        }
        barrier(CLK_LOCAL_MEM_FENCE); // The batch is whole.
        for (int j = 0; j < count; j++) {
            float4 other = batch[j];
#pragma unroll
            for (int k = 0; k < EACH; k++) {
                float3 d = other.xyz - own[k].xyz;
                float inverse = rsqrt(d.x * d.x + (d.y * d.y + (d.z * d.z + eps2)));
                sums[k] += d * (other.w * inverse * inverse * inverse);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE); // Nobody reads it any more.
    }

    for (int k = 0; k < EACH; k++) {
        if (first + k * GROUP < n) {
            result[first + k * GROUP] = (float4)(sums[k], 0);
        }
    }
}

// Adds `rate` times `time` to the first three numbers.
float4 advance(float4 value, float4 rate, float time) {
    return (float4)(value.xyz + rate.xyz * time, value.w);
}

kernel void midway_gpu(global const float4 *state, float dt, global float4 *result, int n) {
    int i = get_global_id(0);
    if (i < n) {
        result[i] = advance(state[i], state[n + i], dt / 2);
    }
}

kernel void finish_gpu(global const float4 *state, global const float4 *accelerations, float dt,
                       global float4 *result, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float4 before = state[n + i], after = advance(before, accelerations[i], dt);
        result[i] = advance(advance(state[i], before, dt / 2), after, dt / 2);
        result[n + i] = after;
    }
}
