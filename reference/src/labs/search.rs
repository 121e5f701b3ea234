//! Lab 09: two searches that count the leaves of a tree.
//!
//! An *opening* is a node at a fixed depth. Its number has the moves that lead to it as digits.

use std::sync::Arc;

use thalweg_cluster::{Price, Priced};
use thalweg_function::prelude::*;

use crate::{Callee, Cost, Inputs, Problem, Random};

pub const PROBLEMS: &[Problem] = &[
    Problem {
        reference: queens::FUNCTION,
        // A failing case shrinks to the first kind, and a wide board of any other would take years.
        data: &["crowded", "open", "scattered", "shut-row"],
        generate: generate_board,
        oracle: None,
        residual: None,
        callees: &[Callee { reference: queens_between::FUNCTION, price: queens_price }, TOTAL],
        cost: queens_cost,
    },
    Problem {
        reference: folds::FUNCTION,
        data: &["two-ends", "mixed", "all-h", "invalid"],
        generate: generate_sequence,
        oracle: None,
        residual: None,
        callees: &[Callee { reference: folds_between::FUNCTION, price: folds_price }, TOTAL],
        cost: |_| Cost::Items(FOLD_NODES, "nodes"),
    },
];

/// Adding up costs one operation for each count.
const TOTAL: Callee = Callee {
    reference: total::FUNCTION,
    price: |_| {
        Arc::new(|tile: Priced| {
            let parts = tile.call.input("counts").map_or(0, |counts| counts.view.shape[0]);
            tile.cells_written().saturating_mul(parts as u64)
        })
    },
};

/// The operations for one node of a search.
const NODE_PRICE: u64 = 32;

#[function]
#[shape(counts = [parts, kinds], result = [kinds])]
fn total(counts: In<u64, 2>, mut result: Out<u64, 1>) -> Status {
    result.fill(|kind| (0..counts.shape()[0]).map(|part| counts[[part, kind]]).sum());
    Ok(())
}

/// A legal opening, with the nodes and the leaves under it.
struct Opening<const KINDS: usize> {
    number: usize,
    nodes: u64,
    leaves: [u64; KINDS],
}

/// Adds up the leaves of the openings between each two bounds.
fn share<const KINDS: usize>(
    openings: &[Opening<KINDS>],
    numbers: usize,
    bounds: &[usize],
    mut counts: Out<u64, 2>,
) -> Status {
    let covers = bounds.first() == Some(&0) && bounds.last() == Some(&numbers);
    ensure!(covers && bounds.is_sorted(), "the bounds must rise from 0 to {numbers}");
    counts.fill(|_| 0);
    for Opening { number, leaves, .. } in openings {
        let part = bounds.partition_point(|bound| bound <= number) - 1;
        (0..KINDS).for_each(|kind| counts[[part, kind]] += leaves[kind]);
    }
    Ok(())
}

/// Prices a tile by the nodes under its openings. Only the lab's own input has a known price, so
/// on a patchwork of it each tile pays for the whole search.
fn price<const KINDS: usize>(openings: &[Opening<KINDS>], shape: Vec<usize>) -> Price {
    let numbers = Vec::from_iter(openings.iter().map(|opening| opening.number));
    let mut before = vec![0];
    openings.iter().for_each(|opening| before.push(before[before.len() - 1] + opening.nodes));
    Arc::new(move |tile: Priced| {
        let is_whole = |view: &thalweg_cluster::job::View| {
            view.shape[..] == shape[..] && view.parts.len() == 1
        };
        let bounds = tile.call.list::<usize>("bounds").unwrap_or_default();
        let up_to = |part: usize| {
            bounds.get(part).map(|bound| before[numbers.partition_point(|number| number < bound)])
        };
        let nodes = match (up_to(tile.tile().start[0]), up_to(tile.tile().end[0])) {
            (Some(from), Some(to))
                if tile.call.inputs.iter().all(|input| is_whole(&input.view)) =>
            {
                to.saturating_sub(from)
            }
            _ => before[numbers.len()],
        };
        NODE_PRICE * nodes
    })
}

/// An opening of `queens` fills this many rows, or all if there are fewer.
const OPENING_ROWS: usize = 5;

/// The columns of the next row that are attacked: straight down, and along each diagonal.
#[derive(Clone, Copy, Default)]
struct Attacks([u32; 3]);

impl Attacks {
    /// The safe ones among some columns, each with the attacks on the row after a queen there.
    fn moves(self, open: u32) -> impl Iterator<Item = (usize, Self)> {
        let Self([down, rising, falling]) = self;
        bits(open & !(down | rising | falling)).map(move |column| {
            let queen = 1 << column;
            (column, Self([down | queen, (rising | queen) << 1, (falling | queen) >> 1]))
        })
    }

    fn search(self, rows: &[u32], found: &mut Opening<1>) {
        found.nodes += 1;
        match rows {
            [] => found.leaves[0] += 1,
            [open, rest @ ..] => self.moves(*open).for_each(|(_, next)| next.search(rest, found)),
        }
    }
}

/// The positions of a number's ones, from the lowest.
fn bits(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// For each row, a bit for each square that is not blocked.
fn open_squares(n: usize, blocked: impl Fn(usize, usize) -> u8) -> Result<Vec<u32>> {
    ensure!(n <= 32, "the board's side is {n}, but may be 32 at most");
    Ok((0..n).map(|i| (0..n).map(|j| u32::from(blocked(i, j) == 0) << j).sum()).collect())
}

fn board_of(inputs: &Inputs) -> Vec<u32> {
    let (blocked, [n, _]) = (inputs.values::<u8>("blocked"), inputs.shape("blocked"));
    open_squares(n, |i, j| blocked[i * n + j]).unwrap_or_default()
}

fn queens_openings(rows: &[u32]) -> Vec<Opening<1>> {
    let (first, rest) = rows.split_at(rows.len().min(OPENING_ROWS));
    let mut level = vec![(0, Attacks::default())];
    for &open in first {
        let extend = |(number, attacks): (usize, Attacks)| {
            attacks.moves(open).map(move |(column, next)| (number * rows.len() + column, next))
        };
        level = level.into_iter().flat_map(extend).collect();
    }
    let search = |(number, attacks): (usize, Attacks)| {
        let mut found = Opening { number, nodes: 0, leaves: [0] };
        attacks.search(rest, &mut found);
        found
    };
    level.into_iter().map(search).collect()
}

#[function]
#[shape(blocked = [n, n], result = [1])]
fn queens(blocked: In<u8, 2>, mut result: Out<u64, 1>) -> Status {
    let rows = open_squares(blocked.shape()[0], |i, j| blocked[[i, j]])?;
    result[0] = queens_openings(&rows).iter().map(|opening| opening.leaves[0]).sum();
    Ok(())
}

#[function]
#[shape(blocked = [n, n], counts = [bounds.len().saturating_sub(1), 1])]
fn queens_between(blocked: In<u8, 2>, bounds: &[usize], counts: Out<u64, 2>) -> Status {
    let [n, _] = blocked.shape();
    let rows = open_squares(n, |i, j| blocked[[i, j]])?;
    share(&queens_openings(&rows), n.pow(n.min(OPENING_ROWS) as u32), bounds, counts)
}

fn queens_price(inputs: &Inputs) -> Price {
    price(&queens_openings(&board_of(inputs)), inputs.shape::<2>("blocked").to_vec())
}

/// Knuth's estimate of the nodes: follow random moves, and take each node on the way to have as
/// many children as all others of its depth.
fn queens_cost(inputs: &Inputs) -> Cost {
    const WALKS: usize = 4096;
    let (rows, random, mut nodes) = (board_of(inputs), Random::new(0), 0.0);
    for walk in 0..WALKS {
        let (mut attacks, mut width) = (Attacks::default(), 1.0);
        for (depth, &open) in rows.iter().enumerate() {
            let children = attacks.moves(open).count();
            let pick = random.below(walk * rows.len() + depth, children);
            let Some((_, next)) = attacks.moves(open).nth(pick) else { break };
            (attacks, width) = (next, width * children as f64);
            nodes += width;
        }
    }
    // The cap keeps sums of costs from overflowing.
    Cost::Items((nodes / WALKS as f64).min(1e15) as usize, "estimated nodes")
}

fn generate_board(inputs: &mut Inputs, data: &str, random: Random) {
    let [n, _] = inputs.shape("blocked");
    // A crowded board leaves one known solution open, unless its side is 0 or 1 modulo 6.
    let even = n & !1;
    let upper = |row: usize| (2 * row + even / 2 - 1) % even;
    let is_kept = |at: usize| match (at / n, at % n) {
        (row, column) if row == even => column == even,
        (row, column) if row < even / 2 => column == upper(row),
        (row, column) => column == even - 1 - upper(even - 1 - row),
    };
    inputs.fill("blocked", |at| match data {
        "scattered" => u8::from(random.below(at, 8) == 0),
        "crowded" if is_kept(at) || random.below(at, 3 * n) < 10 => 0,
        "crowded" => 1 + random.fork("mark").below(at, 255) as u8,
        "shut-row" => u8::from(at / n == n / 2),
        _ => 0,
    });
}

/// A chain's first two cells, up to the cube's symmetries, and the number of starts like each. The
/// cell at x, y, z is 9 x + 3 y + z. A chain that fills the cube starts at a corner or mid-face.
const STARTS: [([usize; 2], u64); 3] = [([0, 1], 24), ([4, 1], 24), ([4, 13], 6)];

/// The moves in an opening of `folds`, after its start.
const OPENING_MOVES: u32 = 9;

/// The nodes under all of those openings. They do not depend on the sequence.
const FOLD_NODES: usize = 28_966_210;

/// The next cell in each direction: back and forth along z, then y, then x.
fn neighbour(cell: usize, direction: usize) -> Option<usize> {
    let stride = [1, 3, 9][direction / 2];
    match (direction % 2, cell / stride % 3) {
        (0, 1 | 2) => Some(cell - stride),
        (1, 0 | 1) => Some(cell + stride),
        _ => None,
    }
}

/// A chain in the making. `taken` has a bit for each cell with a bead, and `h` for each with an H.
#[derive(Clone, Copy, Default)]
struct Chain {
    end: usize,
    beads: usize,
    taken: u32,
    h: u32,
    contacts: usize,
}

struct Cube<'a> {
    sequence: &'a [u8],
    /// For each cell, a bit for each of its neighbours.
    around: [u32; 27],
}

impl Cube<'_> {
    fn extend(&self, chain: Chain, cell: usize) -> Chain {
        let is_h = u32::from(self.sequence[chain.beads]);
        let touched = chain.h & self.around[cell] & !(1 << chain.end);
        Chain {
            end: cell,
            beads: chain.beads + 1,
            taken: chain.taken | 1 << cell,
            h: chain.h | is_h << cell,
            contacts: chain.contacts + (is_h * touched.count_ones()) as usize,
        }
    }

    fn search(&self, chain: Chain, weight: u64, found: &mut Opening<29>) {
        found.nodes += 1;
        if chain.beads == 27 {
            found.leaves[chain.contacts] += weight;
        }
        for cell in bits(self.around[chain.end] & !chain.taken) {
            self.search(self.extend(chain, cell), weight, found);
        }
    }
}

fn folds_openings(sequence: &[u8]) -> Result<Vec<Opening<29>>> {
    ensure!(sequence.iter().all(|&bead| bead <= 1), "a bead is neither 0 nor 1");
    let around = |cell| (0..6).filter_map(|way| neighbour(cell, way)).map(|next| 1 << next).sum();
    let cube = &Cube { sequence, around: std::array::from_fn(around) };
    let start =
        |[first, second]: [usize; 2]| cube.extend(cube.extend(Chain::default(), first), second);
    let mut level = Vec::from_iter(STARTS.iter().map(|(cells, _)| start(*cells)).enumerate());
    for _ in 0..OPENING_MOVES {
        let extend = |(number, chain): (usize, Chain)| {
            (0..6).filter_map(move |way| {
                let cell = neighbour(chain.end, way).filter(|cell| chain.taken >> cell & 1 == 0)?;
                Some((number * 6 + way, cube.extend(chain, cell)))
            })
        };
        level = level.into_iter().flat_map(extend).collect();
    }
    let search = |(number, chain): (usize, Chain)| {
        let mut found = Opening { number, nodes: 0, leaves: [0; 29] };
        cube.search(chain, STARTS[number / 6_usize.pow(OPENING_MOVES)].1, &mut found);
        found
    };
    Ok(level.into_iter().map(search).collect())
}

#[function]
#[shape(sequence = [27], result = [29])]
fn folds(sequence: In<u8, 1>, mut result: Out<u64, 1>) -> Status {
    let openings = folds_openings(sequence.slice(0..27))?;
    result.fill(|contacts| openings.iter().map(|opening| opening.leaves[contacts]).sum());
    Ok(())
}

#[function]
#[shape(sequence = [27], counts = [bounds.len().saturating_sub(1), 29])]
fn folds_between(sequence: In<u8, 1>, bounds: &[usize], counts: Out<u64, 2>) -> Status {
    let numbers = STARTS.len() * 6_usize.pow(OPENING_MOVES);
    share(&folds_openings(sequence.slice(0..27))?, numbers, bounds, counts)
}

fn folds_price(inputs: &Inputs) -> Price {
    price(&folds_openings(inputs.values("sequence")).unwrap_or_default(), vec![27])
}

fn generate_sequence(inputs: &mut Inputs, data: &str, random: Random) {
    let odd_one = random.fork("invalid").below(0, 27);
    inputs.fill("sequence", |at| match data {
        "two-ends" => u8::from(at == 0 || at == 25),
        "all-h" => 1,
        "invalid" if at == odd_one => b'H',
        _ => random.below(at, 2) as u8,
    });
}

#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn open_boards_have_the_known_counts() {
        for (n, known) in [(0, 1), (1, 1), (3, 0), (8, 92), (12, 14_200), (14, 365_596)] {
            let (blocked, mut result) = (Cells::filled([n, n], 0), Cells::filled([1], 9));
            queens(blocked.input(), result.tile(0..1)).unwrap();
            assert_eq!(result.values(), [known], "{n} queens");
        }
    }

    #[test]
    fn a_part_counts_the_openings_between_its_bounds() {
        // The two solutions for 4 queens have the columns 1 3 0 2 and 2 0 3 1: 114 and 141.
        let (blocked, mut counts) = (Cells::filled([4, 4], 0), Cells::filled([4, 1], 9));
        let mut cut = |bounds| queens_between(blocked.input(), bounds, counts.tile([0..4, 0..1]));
        assert!(cut(&[0, 114, 115, 142, 255]).is_err());
        cut(&[0, 114, 115, 142, 256]).unwrap();
        assert_eq!(counts.values(), [0, 1, 1, 0]);
    }

    #[test]
    fn the_cube_has_103_346_shapes_and_each_has_28_contacts() {
        let openings = folds_openings(&[1; 27]).unwrap();
        let chains = |contacts: usize| openings.iter().map(|o| o.leaves[contacts]).sum::<u64>();
        assert_eq!((chains(28), (0..29).map(chains).sum()), (103_346 * 48, 4_960_608));
        assert_eq!(openings.iter().map(|o| o.nodes).sum::<u64>(), FOLD_NODES as u64);
    }
}
