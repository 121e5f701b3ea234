// The kernels of mirror.rs.

// ANCHOR: brighten
kernel void brighten(float gain, global const float *image, global float *result, int h, int w) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row < h && column < w) {
        result[row * w + column] = gain * image[row * w + column];
    }
}
// ANCHOR_END: brighten

// ANCHOR: mirror
kernel void mirror(global const float *image, global float *result, int h, int w) {
    local float square[SIDE][SIDE];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * SIDE, top = get_group_id(1) * SIDE;

    if (top + y < h && left + x < w) {
        square[y][x] = image[(top + y) * w + left + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < w && top + x < h) {
        result[(left + y) * h + top + x] = square[x][y];
    }
}
// ANCHOR_END: mirror
