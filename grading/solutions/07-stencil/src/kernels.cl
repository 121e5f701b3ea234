// Lab 07 on the GPU. SIDE, ROWS and DEPTH come from lib.rs.

#define PATCH (SIDE + 2 * DEPTH)

// A work-group copies its tile and the margin to local memory, and takes all its steps there.
// Work-items that are neighbours along a row always touch neighbouring floats.
kernel void diffuse_gpu(global const float *u, uint steps, global float *result, int h, int w) {
    local float plates[2][PATCH][PATCH];
    int x = get_local_id(0), y = get_local_id(1), margin = steps;
    int top = get_group_id(1) * SIDE, left = get_group_id(0) * SIDE;
    int height = min(SIDE, h - top) + 2 * margin, width = min(SIDE, w - left) + 2 * margin;

    // The footprint's corner, moved on by whole turns of the torus so that it is not negative.
    int first_row = top + h - margin % h, first_column = left + w - margin % w;
    for (int i = y; i < height; i += ROWS) {
        global const float *row = u + (size_t)((first_row + i) % h) * w;
        for (int j = x; j < width; j += SIDE) {
            plates[0][i][j] = row[(first_column + j) % w];
        }
    }

    for (int step = 1; step <= margin; step++) {
        barrier(CLK_LOCAL_MEM_FENCE); // All of the old plate is written.
        local float(*old)[PATCH] = plates[(step - 1) % 2];
        for (int i = step + y; i < height - step; i += ROWS) {
            for (int j = step + x; j < width - step; j += SIDE) {
                float sides = old[i][j - 1] + old[i][j + 1], ends = old[i - 1][j] + old[i + 1][j];
                plates[step % 2][i][j] = (sides + ends + old[i][j]) * 0.2f;
            }
        }
    }

    // In the last step this work-item computed just these cells, so it needs no barrier here.
    for (int i = y; i < height - 2 * margin && left + x < w; i += ROWS) {
        result[(size_t)(top + i) * w + left + x] = plates[margin % 2][margin + i][margin + x];
    }
}
