//! Shows how far a long run has come, in whole lines, as those suit a batch job's log.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanDuration};
use parking_lot::Mutex;
use thalweg::recovery::Witness;
use thalweg::{Array, Context, Library, Options};
use thalweg_mpi::{Progress, TileCounter};

use super::job::Outline;

/// The least time from one line to the next. It grows to a twentieth of the time so far.
const INTERVAL: Duration = Duration::from_secs(2);

/// How long the tiles of the whole job may take to count.
const PATIENCE: Duration = Duration::from_secs(30);

type Count = Box<dyn FnOnce() + Send>;

pub struct Meter {
    started: Instant,
    next_line: Mutex<Duration>,
    /// It is started only once the run has turned out long, on a thread of its own.
    count: Mutex<Option<Count>>,
    /// It stays empty if the plan depends on the data.
    counted: Arc<OnceLock<Arc<TileCounter>>>,
    /// The calls that a checkpoint has spared this run.
    skipped_calls: AtomicUsize,
}

impl Meter {
    pub fn new() -> Self {
        let (count, counted, skipped_calls) = Default::default();
        Self { started: Instant::now(), next_line: INTERVAL.into(), count, counted, skipped_calls }
    }

    /// Says which call is about to be made, so that its tiles can be counted.
    pub fn expect(&self, library: Library, name: &str, outline: Outline) {
        let (name, counted) = (name.to_owned(), self.counted.clone());
        *self.count.lock() = Some(Box::new(move || {
            let counter = Arc::new(TileCounter::new(PATIENCE));
            // With barriers, planning follows no footprint.
            let options = Options { barrier: true, ..Options::default() };
            let mut context = Context::on(counter.clone(), options);
            context.add(library);
            let outputs = context.call_dynamic(&name, outline.arguments(&context));
            if outputs.and_then(|outputs| outputs.iter().try_for_each(Array::wait)).is_ok() {
                _ = counted.set(counter);
            }
        }));
    }

    pub fn show(&self, Progress { tiles, bytes_moved, loading, .. }: Progress) {
        let (elapsed, mut next_line) = (self.started.elapsed(), self.next_line.lock());
        if let Some(count) = self.count.lock().take_if(|_| elapsed > INTERVAL / 2) {
            std::thread::spawn(count);
        }
        if elapsed < *next_line {
            return;
        }
        *next_line = elapsed + INTERVAL.max(elapsed / 20);
        let skipped = self.skipped_calls.load(Ordering::Relaxed);
        let total = self.counted.get().map(|counter| counter.tiles_after(skipped));
        let outlook = total.filter(|&total| 0 < tiles && tiles < total).map(|total| {
            let left = (elapsed - loading).mul_f64((total - tiles) as f64 / tiles as f64);
            format!(", {}% done, about {} left", 100 * tiles / total, HumanDuration(left))
        });
        let (moved, outlook) = (DecimalBytes(bytes_moved), outlook.unwrap_or_default());
        eprintln!("  after {} s: {tiles} tiles, {moved} moved{outlook}", elapsed.as_secs());
    }
}

impl Witness for Meter {
    fn resumed(&self, calls: u64) {
        self.skipped_calls.store(calls as usize, Ordering::Relaxed);
    }
}
