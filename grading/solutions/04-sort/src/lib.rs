//! Lab 04: a sample sort.
//!
//! A sort wants to scatter: to send each key to its place. But a tile may write only its own
//! cells, so the scatter is turned into a gather.
//!
//! 1. A sample of the keys gives *limits*. They cut the range of keys into *buckets* that hold
//!    about equally many, however skewed the keys are.
//! 2. Each *block* of the input groups its keys by bucket. That scatter stays inside one tile.
//! 3. Each bucket gathers its group from every block, and sorts those keys in cache.

use std::ops::Range;

use thalweg_function::prelude::*;

/// An input of 2^24 keys then has buckets of about 256 KiB, which fit a core's own cache.
const BUCKETS: usize = 256;
/// The samples for each bucket. More of them make the buckets more even.
const OVERSAMPLING: usize = 32;
/// The most blocks. Each adds a box to every bucket's footprint.
const MAX_BLOCKS: usize = 64;
/// The fewest keys that are worth a block.
const MIN_BLOCK: usize = 1 << 14;
/// The widest digit of the radix sort. Wide ones save passes, but their counts must stay in cache.
const DIGIT_BITS: u32 = 13;

/// Sorts the keys into rising order. It reads two small arrays, as they shape the last step's grid.
#[graph]
#[shape(keys = [n], result = [n])]
fn sort(graph: &Graph, keys: Array<u32, 1>) -> Result<Array<u32, 1>> {
    if keys.len() <= MIN_BLOCK {
        return sort_alone::call(graph, &keys);
    }
    let limits = choose_limits(graph.read(&sample::call(graph, &keys)?)?);
    let (grouped, edges) = group_blocks::call(graph, &limits, &keys)?;
    let edges = graph.read(&edges)?;
    // A bucket starts after the keys that all blocks have in earlier buckets.
    let start = |bucket| edges.chunks(BUCKETS + 1).map(|row| row[bucket] - row[0]).sum();
    let starts = Vec::from_iter((0..=BUCKETS).map(start));
    sort_buckets::call(graph, &limits, &starts, &edges, &grouped)
}

/// Sorts a few keys in one tile.
#[function]
fn sort_alone(keys: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| keys[i]);
    result.slice_mut(0..keys.len()).sort_unstable();
    Ok(())
}

/// Keys from all over the input.
#[function]
#[shape(keys = [n], samples = [BUCKETS * OVERSAMPLING])]
#[tile(samples = [64])]
#[footprint(keys = Footprint::from_iter(tile.range().map(|i| spot(i, n)).map(|at| at..at + 1)))]
fn sample(keys: In<u32, 1>, mut samples: Out<u32, 1>) -> Status {
    samples.fill(|i| keys[spot(i, keys.len())]);
    Ok(())
}

/// Where sample `i` lies. It is a hash, as even steps could fall in with a period of the input.
fn spot(i: usize, n: usize) -> usize {
    let mix = |bits: u64| bits.wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes();
    (mix(mix(i as u64)) % n as u64) as usize
}

/// The largest key that each bucket may hold.
fn choose_limits(mut samples: Vec<u32>) -> Vec<u32> {
    samples.sort_unstable();
    let mut limits = Vec::from_iter((1..BUCKETS).map(|bucket| samples[bucket * OVERSAMPLING]));
    // No limit can part equal keys, so a common key makes a huge bucket. It shows as a repeated
    // limit. Lowering the earlier copies leaves that key a bucket to itself, which needs no sort.
    for bucket in 1..limits.len() {
        if limits[bucket - 1] == limits[bucket] {
            limits[bucket - 1] = limits[bucket].saturating_sub(1);
        }
    }
    limits.dedup();
    limits.resize(BUCKETS, u32::MAX);
    limits
}

/// The keys in a block. It depends on `n` alone, never on the number of workers.
fn block_len(n: usize) -> usize {
    n.div_ceil(MAX_BLOCKS).max(MIN_BLOCK)
}

/// Groups each block's keys by bucket. The keys that block `i` has for bucket `j` end up in
/// `grouped`, from `edges[[i, j]]` to `edges[[i, j + 1]]`.
#[function]
#[shape(keys = [n], grouped = [n], edges = [n.div_ceil(block_len(n)), BUCKETS + 1])]
#[grain(grouped = [block_len(n)], edges = [1, ..])]
#[footprint(keys = tile)]
fn group_blocks(
    limits: &[u32],
    keys: In<u32, 1>,
    mut grouped: Out<u32, 1>,
    mut edges: Out<usize, 2>,
    scratch: Scratch,
) -> Status {
    let block = grouped.tile().range();
    let (keys, buckets) = (keys.slice(block.clone()), scratch.take(block.len()));
    find_buckets(limits, keys, buckets);
    let ends = counting_sort::<BUCKETS>(keys, buckets, grouped.slice_mut(block.clone()));
    edges.fill(|[_, j]| block.start + if j == 0 { 0 } else { ends[j - 1] as usize });
    Ok(())
}

/// Finds each key's bucket. A binary search for every key would cost more than half as much as the
/// rest of the sort. So a table gives the first bucket that a key's leading bits allow, and that
/// one or the next is usually right. The bits are a float's, which tell small keys apart too.
fn find_buckets(limits: &[u32], keys: &[u32], buckets: &mut [u16]) {
    let float = |key: u32| key.saturating_sub(limits[0]) as f32 + 1.0;
    let slot = |key| ((float(key).to_bits() - 1_f32.to_bits()) >> 13) as u16;
    let mut table = Vec::new();
    for (bucket, &limit) in (0_u16..).zip(limits) {
        table.resize(usize::from(slot(limit)) + 1, bucket);
    }
    // The slots get a loop of their own, which the compiler turns into vector instructions.
    buckets.iter_mut().zip(keys).for_each(|(cell, &key)| *cell = slot(key));
    for (cell, &key) in buckets.iter_mut().zip(keys) {
        let mut bucket = usize::from(table[usize::from(*cell)]);
        bucket += usize::from(key > limits[bucket]);
        if key > limits[bucket] {
            bucket = limits.partition_point(|&limit| key > limit);
        }
        *cell = bucket as u16;
    }
}

/// Copies the keys to `sorted` in the order of their labels, which are below `N`. Keys that share
/// a label keep their order. Returns where each label's keys end.
#[inline(never)] // Apart from its callers, it compiles to faster loops.
fn counting_sort<const N: usize>(keys: &[u32], labels: &[u16], sorted: &mut [u32]) -> [u32; N] {
    let (mut next, mut total) = ([0; N], 0);
    // `% N` changes no label, but spares a bounds check.
    labels.iter().for_each(|&label| next[usize::from(label) % N] += 1);
    next.iter_mut().for_each(|count| total += std::mem::replace(count, total));
    let mut claim = |label: u16| {
        let place = &mut next[usize::from(label) % N];
        std::mem::replace(place, *place + 1) as usize
    };
    // A load from `next` may have to wait until the CPU knows where earlier stores go. Claiming
    // eight places before storing any key lets those waits overlap.
    let (batches, rest) = keys.as_chunks::<8>();
    let (batch_labels, rest_labels) = labels.as_chunks::<8>();
    for (batch, labels) in batches.iter().zip(batch_labels) {
        let places = labels.map(&mut claim);
        places.iter().zip(batch).for_each(|(&place, &key)| sorted[place] = key);
    }
    rest.iter().zip(rest_labels).for_each(|(&key, &label)| sorted[claim(label)] = key);
    next
}

/// The least key that a bucket may hold, and the bits that its keys need once that is subtracted.
fn key_range(limits: &[u32], bucket: usize) -> (u32, u32) {
    let low = if bucket == 0 { 0 } else { limits[bucket - 1].saturating_add(1) };
    (low, u32::BITS - (limits[bucket] - low).leading_zeros())
}

/// The bounds of the result's tiles. A bucket is one tile, unless all its keys must be equal.
/// Then it may be huge, but can be cut anywhere.
fn cuts(limits: &[u32], starts: &[usize], n: usize) -> Vec<usize> {
    let step = |bucket| if key_range(limits, bucket).1 == 0 { block_len(n) } else { n };
    let cut = |bucket| (starts[bucket]..starts[bucket + 1]).step_by(step(bucket));
    (0..BUCKETS).flat_map(cut).chain([n]).collect()
}

/// The bucket that holds a tile of the result.
fn bucket_of(starts: &[usize], tile: Region<1>) -> usize {
    starts.partition_point(|&start| start <= tile.start[0]) - 1
}

/// The groups that a bucket reads: one from each block, or none if its keys are known.
fn groups(limits: &[u32], edges: &[usize], bucket: usize) -> Vec<Range<usize>> {
    match key_range(limits, bucket) {
        (_, 0) => Vec::new(),
        _ => edges.chunks(BUCKETS + 1).map(|row| row[bucket]..row[bucket + 1]).collect(),
    }
}

/// Gathers each bucket, and radix-sorts it: one counting sort for each digit, the lowest first.
#[function]
#[shape(grouped = [n], result = [n])]
#[grain(result = [cuts(limits, starts, n)])]
#[footprint(grouped = Footprint::from_iter(groups(limits, edges, bucket_of(starts, tile))))]
fn sort_buckets(
    limits: &[u32],
    starts: &[usize],
    edges: &[usize],
    grouped: In<u32, 1>,
    mut result: Out<u32, 1>,
    scratch: Scratch,
) -> Status {
    let bucket = bucket_of(starts, result.tile());
    let (low, bits) = key_range(limits, bucket);
    let result = result.slice_mut(result.tile().range());
    if bits == 0 {
        result.fill(low);
        return Ok(());
    }
    // The keys go back and forth between two buffers, and must end in `result`.
    let passes = bits.div_ceil(DIGIT_BITS);
    let (digits, spare) = (scratch.take(result.len()), scratch.take(result.len()));
    let (mut from, mut to) = if passes % 2 == 0 { (result, spare) } else { (spare, result) };

    let mut gathered = 0;
    for group in groups(limits, edges, bucket) {
        from[gathered..][..group.len()].copy_from_slice(grouped.slice(group.clone()));
        gathered += group.len();
    }
    let width = bits.div_ceil(passes);
    for pass in 0..passes {
        for (digit, key) in digits.iter_mut().zip(&*from) {
            *digit = (((key - low) >> (pass * width)) % (1 << width)) as u16;
        }
        counting_sort::<{ 1 << DIGIT_BITS }>(from, digits, to);
        (from, to) = (to, from);
    }
    Ok(())
}
