// Lab 03 on the GPU, solved. As on the CPU, each number that is fetched must be used many times.
//
// 1. A work-group computes a tile of TILE by TILE cells, and takes the terms in stages of STAGE.
// 2. In each stage its work-items copy a block of `a` and a block of `b` to local memory together.
//    Each number that leaves global memory then serves TILE cells.
// 3. A work-item keeps a patch of PATCH by PATCH sums in registers. Each number that leaves local
//    memory then serves PATCH cells.
//
// The cells of a patch lie SIDE apart, so that neighbouring work-items store neighbouring cells.

#define TILE (SIDE * PATCH)
// With as many terms as a side has work-items, each copies PATCH cells of each block.
#define STAGE SIDE

// Blocks are padded with zeros, so the arithmetic knows nothing of edges.
float cell_or_zero(global const float *matrix, int rows, int columns, int i, int j) {
    return i < rows && j < columns ? matrix[(size_t)i * columns + j] : 0.0f;
}

kernel void gemm_gpu(global const float *a, global const float *b, global float *result, int m,
                     int k, int n) {
    local float a_block[TILE][STAGE], b_block[STAGE][TILE];
    // Neighbours differ on axis 0, so that one runs along the rows of every matrix.
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float sums[PATCH][PATCH] = {{0.0f}};

    for (int first = 0; first < k; first += STAGE) {
        for (int part = 0; part < TILE; part += SIDE) {
            a_block[part + y][x] = cell_or_zero(a, m, k, top + part + y, first + x);
            b_block[y][part + x] = cell_or_zero(b, k, n, first + y, left + part + x);
        }
        barrier(CLK_LOCAL_MEM_FENCE); // The blocks are full.

        for (int p = 0; p < STAGE; p++) {
            // Unrolled loops have constant indices, which lets `sums` stay in registers.
            #pragma unroll
            for (int r = 0; r < PATCH; r++) {
                #pragma unroll
                for (int c = 0; c < PATCH; c++) {
                    sums[r][c] += a_block[r * SIDE + y][p] * b_block[p][c * SIDE + x];
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE); // The blocks are free.
    }

    // A work-item past the edge has still helped to copy, and is turned away only here.
    #pragma unroll
    for (int r = 0; r < PATCH; r++) {
        #pragma unroll
        for (int c = 0; c < PATCH; c++) {
            int i = top + r * SIDE + y, j = left + c * SIDE + x;
            if (i < m && j < n) {
                result[(size_t)i * n + j] = sums[r][c];
            }
        }
    }
}
