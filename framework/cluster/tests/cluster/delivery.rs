//! Random jobs on random clusters: the bits, and an account of every cell that owes nothing to the
//! scheduler's own records.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use thalweg::abi::Block;
use thalweg_cluster::schedule::{Message, Piece, Task};
use thalweg_cluster::{Cluster, Job, Observer, Settings, Strategy, Time, simulate, simulate_with};

use crate::setups::{clusters, compute, programs, record, seeded, settings, under};

type Cell = (usize, [usize; 4]);

struct Auditor<'a> {
    job: &'a Job,
    cluster: &'a Cluster,
    /// The nodes that have each cell. A loaded cell is taken to lie where it is first used.
    present: BTreeMap<Cell, BTreeSet<usize>>,
    running: BTreeMap<(usize, usize), usize>,
    tiles: usize,
}

impl Auditor<'_> {
    fn uses(&mut self, array: usize, block: Block, node: usize) {
        for cell in block.cells() {
            let loaded = self.job.arrays()[array].writer.is_none().then_some(node);
            let nodes = self.present.entry((array, cell)).or_insert(loaded.into_iter().collect());
            assert!(nodes.contains(&node), "node {node} lacks {cell:?} of array {array}");
        }
    }

    fn gains(&mut self, array: usize, block: Block, node: usize) {
        for cell in block.cells() {
            let is_new = self.present.entry((array, cell)).or_default().insert(node);
            assert!(is_new, "node {node} gets {cell:?} of array {array} twice");
        }
    }
}

impl Observer for Auditor<'_> {
    fn started(&mut self, task: Task, node: usize, now: Time) {
        for input in &self.job.calls()[task.call].inputs {
            for (array, cells) in input.footprint(task.tile).flat_map(|b| input.view.under(b)) {
                self.uses(array, cells, node);
            }
        }
        self.running.insert((task.call, task.tile), node);
        self.tiles += 1;
        let mut groups = self.cluster.groups().iter().flat_map(|g| std::iter::repeat_n(g, g.count));
        let group = groups.nth(node).unwrap();
        assert!(self.running.values().filter(|&&host| host == node).count() <= group.cores);
        let leaves = group.leaves_at_seconds.map_or(Time::MAX, Time::from_seconds);
        assert!((Time::from_seconds(group.joins_at_seconds)..leaves).contains(&now));
    }

    fn ended(&mut self, task: Task, _: Time) {
        let node = self.running.remove(&(task.call, task.tile)).unwrap();
        for output in &self.job.calls()[task.call].outputs {
            self.gains(output.array, output.grid.tile(task.tile), node);
        }
    }

    fn sent(&mut self, message: &Message, pieces: &[Piece], _: Time) {
        assert_eq!(
            message.bytes,
            pieces.iter().map(|piece| 4 * piece.cells.len() as u64).sum::<u64>()
        );
        pieces.iter().for_each(|piece| self.uses(piece.array, piece.cells, message.from));
    }

    fn arrived(&mut self, message: &Message, pieces: &[Piece], _: Time) {
        pieces.iter().for_each(|piece| self.gains(piece.array, piece.cells, message.to));
    }
}

/// All messages, in no order of time.
#[derive(Default, PartialEq, Debug)]
struct Post(BTreeSet<String>);

impl Observer for Post {
    fn sent(&mut self, message: &Message, pieces: &[Piece], _: Time) {
        self.0.insert(format!("{} {} {pieces:?}", message.from, message.to));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_tile_starts_only_where_its_footprint_is_and_no_cell_comes_twice(
        program in programs(), cluster in clusters(), (policy, merge, barrier) in settings()
    ) {
        let (_, job) = record(cluster.nodes(), barrier, |c| program.run(c));
        let (present, running) = Default::default();
        let mut auditor = Auditor { job: &job, cluster: &cluster, present, running, tiles: 0 };
        simulate_with(&job, &cluster, &Settings { merge, ..under(policy) }, &mut auditor).unwrap();
        assert_eq!(auditor.tiles, job.calls().iter().map(|call| call.tile_count()).sum::<usize>());
    }

    #[test]
    fn the_bits_are_the_cpus_and_a_recorded_job_has_the_same_report(
        program in programs(), cluster in clusters(), (policy, merge, barrier) in settings()
    ) {
        let settings = Settings { merge, timeline: true, ..under(policy) };
        let (expected, job) = record(cluster.nodes(), barrier, |c| program.run(c));
        let (found, report) = compute(&cluster, settings.clone(), barrier, |c| program.run(c)).unwrap();
        assert_eq!(found, expected);
        let job = Job::from_json(&job.to_json()).unwrap();
        assert_eq!(simulate(&job, &cluster, &settings).unwrap(), report);
        assert!(report.critical_path.virtual_seconds <= report.virtual_seconds);
    }

    #[test]
    fn static_messages_do_not_depend_on_timing(program in programs(), nodes in 2..30_usize) {
        let (cluster, (_, job)) = (Cluster::new(nodes, 2).unwrap(), record(nodes, false, |c| program.run(c)));
        let (mut even, mut ragged) = (Post::default(), Post::default());
        let price = std::sync::Arc::new(|tile: thalweg_cluster::Priced| tile.number as u64 * 7919 % 100_000);
        simulate_with(&job, &cluster, &under(Strategy::PLACED), &mut even).unwrap();
        simulate_with(&job, &cluster, &Settings { price, ..under(Strategy::PLACED) }, &mut ragged).unwrap();
        assert_eq!(even, ragged);
    }
}
