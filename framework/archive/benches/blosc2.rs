//! Thalweg's side of the comparison with Blosc2. `blosc2_side_by_side.py` runs it.
//!
//! Each line of standard input asks for one timing, as `save THREADS VALUES ARCHIVE EXTENT...` or
//! `load ...`, with tabs between. `VALUES` is a file of raw `f32`. The answer is a line with the
//! seconds and the archive's size. As Blosc2 does not force its files to the disk, nor does this.

use std::collections::HashMap;
use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::time::Instant;

use thalweg_archive::{Reader, Writer};
use thalweg_function::Element;

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    if !std::env::args().any(|argument| argument == "--serve") {
        println!("To compare with Blosc2, run framework/archive/benches/blosc2_side_by_side.py.");
        return Ok(());
    }
    let (mut fields, mut pools) = (HashMap::new(), HashMap::new());
    let (mut memory, mut loaded) = (Vec::new(), Vec::new());
    for line in std::io::stdin().lines() {
        let line = line?;
        let [verb, threads, field, archive, shape @ ..] = &Vec::from_iter(line.split('\t'))[..]
        else {
            return Err(format!("{line:?} is no request").into());
        };
        let shape = shape.iter().map(|n| n.parse()).collect::<Result<Vec<usize>, _>>()?;
        let threads: usize = threads.parse()?;
        let pool = pools.entry(threads).or_insert_with(|| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start")
        });
        let values =
            fields.entry(field.to_string()).or_insert_with(|| fs::read(field).expect("it exists"));
        loaded.clear();
        loaded.resize(values.len(), 0xff);
        if *verb == "save" {
            memory = Vec::new();
        }

        let started = Instant::now();
        pool.install(|| match (*verb, *archive) {
            ("save", "memory") => save(&mut memory, &shape, values),
            ("save", path) => save(File::create(path)?, &shape, values),
            (_, "memory") => Reader::new(&memory[..])?.read("x", &mut loaded),
            (_, path) => Reader::open(Path::new(path))?.read("x", &mut loaded),
        })?;
        let seconds = started.elapsed().as_secs_f64();
        assert!(*verb == "save" || loaded == *values, "the values changed");
        let size =
            if *archive == "memory" { memory.len() as u64 } else { fs::metadata(archive)?.len() };
        println!("{seconds} {size}");
    }
    Ok(())
}

fn save(out: impl std::io::Write, shape: &[usize], values: &[u8]) -> thalweg_archive::Result<()> {
    let mut writer = Writer::new(out)?;
    writer.array("x", f32::TYPE, shape, values)?;
    writer.finish().map(drop)
}
