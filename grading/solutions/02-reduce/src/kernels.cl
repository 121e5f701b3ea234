// Lab 02 on the GPU, solved.
//
// Work-groups cannot wait for each other, so the graphs are those of the CPU, with a work-group for
// each block. Inside one, work-items can: they combine their values in local memory.
//
// A work-item takes every GROUP-th cell of the block, so that a warp reads cells in a row.

// The index of this work-item's nth cell, where each work-item has `each`.
size_t place(int nth, int each) {
    return (get_group_id(0) * each + nth) * GROUP + get_local_id(0);
}

kernel void sum_groups(global const float *x, global float *sums, ulong n) {
    local float partial[GROUP];
    int own = get_local_id(0);
    float total = 0.0f;
    for (int nth = 0; nth < EACH; nth++) {
        size_t i = place(nth, EACH);
        total += i < n ? x[i] : 0.0f;
    }
    partial[own] = total;
    // A binary tree: each round adds the upper half to the lower.
    for (int active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < active) {
            partial[own] += partial[own + active];
        }
    }
    if (own == 0) {
        sums[get_group_id(0)] = partial[0];
    }
}

// There are as many work-items as bins, so each clears one and stores one.
kernel void count_groups(global const uchar *x, global uint *counts, ulong n) {
    local uint table[BINS];
    int own = get_local_id(0);
    table[own] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int nth = 0; nth < BYTES_EACH; nth++) {
        size_t i = place(nth, BYTES_EACH);
        if (i < n) {
            // Whole numbers give the same sum in any order, so this keeps rule 6.
            atomic_inc(&table[x[i]]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[get_global_id(0)] = table[own];
}

// A work-item's cells lie one histogram apart, so they are all counts of one bin.
kernel void merge_groups(global const uint *counts, global uint *merged, ulong n) {
    uint total = 0;
    for (int nth = 0; nth < EACH; nth++) {
        size_t i = place(nth, EACH);
        total += i < n ? counts[i] : 0;
    }
    merged[get_global_id(0)] = total;
}

// The sum of the values of the work-items before this one. The whole work-group must call it.
// Afterwards `sums[GROUP - 1]` is the sum of all.
ulong sum_before(ulong value, local ulong *sums) {
    int own = get_local_id(0);
    sums[own] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    // Each round doubles the run of values that a cell stands for.
    for (int reach = 1; reach < GROUP; reach *= 2) {
        ulong earlier = own >= reach ? sums[own - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[own] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sums[own] - value;
}

kernel void total_groups(global const uint *x, global ulong *totals, ulong n) {
    local ulong sums[GROUP];
    ulong total = 0;
    for (int nth = 0; nth < EACH; nth++) {
        size_t i = place(nth, EACH);
        total += i < n ? x[i] : 0;
    }
    sum_before(total, sums);
    if (get_local_id(0) == 0) {
        totals[get_group_id(0)] = sums[GROUP - 1];
    }
}

// One work-group scans the totals, GROUP at a time.
kernel void offset_groups(global const ulong *totals, global ulong *offsets, ulong n) {
    local ulong sums[GROUP];
    ulong carried = 0;
    for (size_t first = 0; first < n; first += GROUP) {
        size_t i = first + get_local_id(0);
        ulong offset = carried + sum_before(i < n ? totals[i] : 0, sums);
        if (i < n) {
            offsets[i] = offset;
        }
        carried += sums[GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// A scan wants each work-item's cells side by side, and global memory wants them apart. So the
// block passes through local memory, where they are dealt out anew.
kernel void scan_groups(global const uint *x, global const ulong *offsets, global ulong *result,
                        ulong n) {
    local ulong block[GROUP * EACH], sums[GROUP];
    int own = get_local_id(0);
    for (int nth = 0; nth < EACH; nth++) {
        size_t i = place(nth, EACH);
        block[nth * GROUP + own] = i < n ? x[i] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE); // The block is loaded.

    local ulong *run = block + own * EACH;
    for (int nth = 1; nth < EACH; nth++) {
        run[nth] += run[nth - 1];
    }
    ulong offset = offsets[get_group_id(0)] + sum_before(run[EACH - 1], sums);
    for (int nth = 0; nth < EACH; nth++) {
        run[nth] += offset;
    }
    barrier(CLK_LOCAL_MEM_FENCE); // The block is scanned.

    for (int nth = 0; nth < EACH; nth++) {
        size_t i = place(nth, EACH);
        if (i < n) {
            result[i] = block[nth * GROUP + own];
        }
    }
}
