// Conway's Life on a GPU. SIDE, GROUP and STEPS_PER_CALL come from lib.rs.

// The side of a tile with its widest margin.
#define PATCH (SIDE + 2 * STEPS_PER_CALL)

// The place of i on a circle of n. In C, the remainder of a negative number is negative.
int wrap(int i, int n) {
    return (i % n + n) % n;
}

// Each work-group computes one tile of the board as it is `steps` steps later. In every loop its
// work-items take the cells in turn, so neighbouring work-items touch neighbouring bytes.
kernel void advance_gpu(global const uchar *cells, uint steps, global uchar *result, int h, int w) {
    local uchar patches[2][PATCH * PATCH];
    int me = get_local_id(0), margin = steps;
    int top = get_group_id(1) * SIDE, left = get_group_id(0) * SIDE;
    int rows = min(SIDE, h - top), columns = min(SIDE, w - left);
    int width = columns + 2 * margin, size = (rows + 2 * margin) * width;

    // Copy the tile and its margin to local memory.
    for (int at = me; at < size; at += GROUP) {
        int i = wrap(top - margin + at / width, h), j = wrap(left - margin + at % width, w);
        patches[0][at] = cells[(size_t)i * w + j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Each step uses up one ring of the margin. The loop runs straight on from row to row, so the
    // cells at a row's ends get wrong neighbours. They lie in the rings that are used up.
    for (int ring = 1; ring <= margin; ring++) {
        int skipped = ring * (width + 1);
        for (int at = skipped + me; at < size - skipped; at += GROUP) {
            local const uchar *here = &patches[(ring - 1) % 2][at];
            local const uchar *above = here - width, *below = here + width;
            int neighbours = above[-1] + above[0] + above[1] + here[-1] + here[1]
                           + below[-1] + below[0] + below[1];
            patches[ring % 2][at] = (neighbours | *here) == 3;
        }
        barrier(CLK_LOCAL_MEM_FENCE); // The next step reads what other work-items wrote in this one.
    }

    for (int at = me; at < rows * columns; at += GROUP) {
        int i = at / columns, j = at % columns;
        uchar cell = patches[margin % 2][(margin + i) * width + margin + j];
        result[(size_t)(top + i) * w + left + j] = cell;
    }
}
