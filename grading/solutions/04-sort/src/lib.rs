//! Lab 04: a sample sort.
//!
//! A sort wants to scatter: to send each key to its place. But a tile may write only its own
//! cells, so the scatter is turned into a gather.
//!
//! 1. A sample of the keys gives *splitters*, which cut the key range into *buckets* that hold
//!    about equally many keys, however skewed those are.
//! 2. Each *block* of the input groups its keys by bucket. That scatter stays inside one tile.
//! 3. The sizes of the groups tell where each bucket lies in the result. A bucket gathers its
//!    group from every block, and sorts those keys in cache.

use std::ops::Range;

use thalweg_function::prelude::*;

/// The number of buckets. A bucket's number fits in a byte.
const BUCKETS: usize = 256;
/// The samples for each bucket. More of them make the buckets more even.
const OVERSAMPLING: usize = 32;
/// The most blocks. Each adds a box to every bucket's footprint.
const MAX_BLOCKS: usize = 64;
/// The fewest keys that are worth a block.
const MIN_BLOCK: usize = 1 << 14;
/// The most bits that one pass of the radix sort takes.
const DIGIT_BITS: u32 = 9;

/// Sorts the keys into rising order.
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
    let start = |bucket| rows(&edges).map(|row| row[bucket] - row[0]).sum();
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

/// Where sample `i` lies among `n` keys. Even steps could fall in with a period of the input, and
/// see only one kind of key. So this hashes `i`.
fn spot(i: usize, n: usize) -> usize {
    let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((u128::from(mix(mix(mix(i as u64)))) * n as u128) >> 64) as usize
}

/// The largest key that each bucket may hold.
fn choose_limits(mut samples: Vec<u32>) -> Vec<u32> {
    samples.sort_unstable();
    let mut limits = Vec::from_iter((1..BUCKETS).map(|bucket| samples[bucket * OVERSAMPLING]));
    limits.push(u32::MAX);
    // No splitter can part equal keys, so a common key makes a huge bucket. It shows as a repeated
    // limit. Lowering all but the last copy leaves that key a bucket to itself, which needs no sort.
    for bucket in 0..BUCKETS - 1 {
        if limits[bucket] == limits[bucket + 1] {
            limits[bucket] = limits[bucket].saturating_sub(1);
        }
    }
    limits
}

/// The keys in each block.
fn block_len(n: usize) -> usize {
    n.div_ceil(MAX_BLOCKS).max(MIN_BLOCK)
}

/// Groups each block's keys by bucket. The keys of block `i` for bucket `j` end up in `grouped`
/// between `edges[[i, j]]` and `edges[[i, j + 1]]`.
#[function]
#[shape(keys = [n], grouped = [n], edges = [n.div_ceil(block_len(n)) * (BUCKETS + 1)])]
#[grain(grouped = [block_len(n)], edges = [BUCKETS + 1])]
#[footprint(keys = tile)]
fn group_blocks(
    limits: &[u32],
    keys: In<u32, 1>,
    mut grouped: Out<u32, 1>,
    mut edges: Out<usize, 1>,
    scratch: Scratch,
) -> Status {
    let block = grouped.tile().range();
    let keys = keys.slice(block.clone());
    let buckets = scratch.take::<u8>(keys.len());
    let limits = limits.try_into().expect("each bucket has a limit");
    let (batches, rest) = keys.as_chunks::<8>();
    let (found, found_rest) = buckets.as_chunks_mut::<8>();
    let mut next = [0; BUCKETS];
    for (found, batch) in found.iter_mut().zip(batches) {
        *found = find_buckets(limits, batch);
    }
    for (found, &key) in found_rest.iter_mut().zip(rest) {
        [*found] = find_buckets(limits, &[key]);
    }
    buckets.iter().for_each(|&bucket| next[usize::from(bucket)] += 1);
    counts_to_starts(&mut next);
    let first = edges.tile().start[0];
    edges.fill(|i| next.get(i - first).map_or(block.end, |&start| block.start + start as usize));
    let grouped = grouped.slice_mut(block);
    for (&key, &bucket) in keys.iter().zip(&*buckets) {
        place(key, &mut next[usize::from(bucket)], grouped);
    }
    Ok(())
}

/// A binary search for each key's bucket. It has no branch to mispredict, and the searches take
/// their steps together, so that the CPU works on the others while one waits for a load.
fn find_buckets<const N: usize>(limits: &[u32; BUCKETS], keys: &[u32; N]) -> [u8; N] {
    let mut buckets = [0; N];
    for step in [128, 64, 32, 16, 8, 4, 2, 1] {
        for (bucket, &key) in buckets.iter_mut().zip(keys) {
            *bucket = std::hint::select_unpredictable(
                key > limits[*bucket + step - 1],
                *bucket + step,
                *bucket,
            );
        }
    }
    buckets.map(|bucket| bucket as u8)
}

/// Replaces each count by the sum of those before it.
fn counts_to_starts(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

/// Puts a key in the next free cell of its group.
fn place(key: u32, next: &mut u32, into: &mut [u32]) {
    let at = *next;
    *next = at + 1;
    into[at as usize] = key;
}

/// Each block's row of `edges`.
fn rows(edges: &[usize]) -> impl Iterator<Item = &[usize]> {
    edges.chunks(BUCKETS + 1)
}

/// The least key that a bucket may hold, and how far above it the largest lies.
fn key_range(limits: &[u32], bucket: usize) -> (u32, u32) {
    let low = if bucket == 0 { 0 } else { limits[bucket - 1].saturating_add(1) };
    (low, limits[bucket].saturating_sub(low))
}

/// The bounds of the result's tiles. A bucket is one tile, unless it holds a single key: then it
/// may be huge, but can be cut anywhere.
fn cuts(limits: &[u32], starts: &[usize]) -> Vec<usize> {
    let n = starts[BUCKETS];
    let cut = |bucket| {
        let step = if key_range(limits, bucket).1 == 0 { block_len(n) } else { n };
        (starts[bucket]..starts[bucket + 1]).step_by(step)
    };
    (0..BUCKETS).flat_map(cut).chain([n]).collect()
}

/// The bucket that holds a tile of the result.
fn bucket_of(starts: &[usize], tile: Region<1>) -> usize {
    starts.partition_point(|&start| start <= tile.start[0]) - 1
}

/// The pieces of `grouped` that a bucket reads: one from each block, or none if its key is known.
fn pieces(limits: &[u32], edges: &[usize], bucket: usize) -> Vec<Range<usize>> {
    match key_range(limits, bucket) {
        (_, 0) => Vec::new(),
        _ => rows(edges).map(|row| row[bucket]..row[bucket + 1]).collect(),
    }
}

/// Gathers and sorts each bucket.
#[function]
#[grain(result = [cuts(limits, starts)])]
#[footprint(grouped = Footprint::from_iter(pieces(limits, edges, bucket_of(starts, tile))))]
fn sort_buckets(
    limits: &[u32],
    starts: &[usize],
    edges: &[usize],
    grouped: In<u32, 1>,
    mut result: Out<u32, 1>,
    scratch: Scratch,
) -> Status {
    let bucket = bucket_of(starts, result.tile());
    let (low, width) = key_range(limits, bucket);
    let result = result.slice_mut(result.tile().range());
    if width == 0 {
        result.fill(low);
        return Ok(());
    }
    let bits = width.ilog2() + 1;
    let passes = bits.div_ceil(DIGIT_BITS);
    let digit_bits = bits.div_ceil(passes);
    let spare = scratch.take(result.len());
    let (mut from, mut to) = if passes % 2 == 0 { (result, spare) } else { (spare, result) };
    let mut free = &mut *from;
    for piece in pieces(limits, edges, bucket) {
        let cells = free.split_off_mut(..piece.len()).expect("the pieces fill the bucket");
        cells.copy_from_slice(grouped.slice(piece));
    }
    for pass in 0..passes {
        let digit = |key: u32| ((key - low) >> (pass * digit_bits)) as usize % (1 << DIGIT_BITS);
        let mut next = [0; 1 << DIGIT_BITS];
        from.iter().for_each(|&key| next[digit(key)] += 1);
        counts_to_starts(&mut next);
        from.iter().for_each(|&key| place(key, &mut next[digit(key)], to));
        (from, to) = (to, from);
    }
    Ok(())
}
