//! Splitting a class among machines, and joining the results.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, ensure};
use thalweg_harness::digest;
use thalweg_harness::events::Verdict;

use super::{ClassFile, ensure_one_lab, finish};
use crate::record::{Record, Results};

/// One of several parts of a class, written `2/8`.
#[derive(Clone, Copy)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.ok_or("write it as 2/8, for the second of eight. The first is 1")
    }
}

impl Shard {
    /// Whether a student is in it. That depends on their id alone, so late arrivals move nobody.
    pub fn holds(self, id: &str) -> bool {
        let hash = u32::from_str_radix(&digest([id])[..8], 16).expect("a digest is hexadecimal");
        hash % self.count + 1 == self.number
    }
}

/// The arguments of `merge`.
#[derive(clap::Args)]
pub struct MergeArguments {
    /// The --out folders of the shards
    #[arg(required = true)]
    shards: Vec<PathBuf>,
    /// The folder for the whole class's results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    class: ClassFile,
}

/// Copies the shards' records into one folder, and makes the class's results from them.
pub fn merge(MergeArguments { shards, out, class }: &MergeArguments) -> Result<Verdict> {
    let sources = shards.iter().map(|dir| Results::open(dir)).collect::<Result<Vec<_>>>()?;
    let (mut lab, mut rubric, mut owners) = (None, None, HashMap::new());
    for source in &sources {
        for record in source.records()? {
            let (record, dir) = (record?, source.dir.display());
            let (first, by) = lab.get_or_insert((record.lab.clone(), &source.dir));
            ensure!(
                *first == record.lab,
                "{} holds lab {first}, and {dir} lab {}. Merge the shards of one lab",
                by.display(),
                record.lab
            );
            let other = *owners.entry(record.id().to_string()).or_insert(&source.dir);
            ensure!(
                *other == source.dir,
                "`{}` is in both {} and {dir}. Give each shard once",
                record.id(),
                other.display()
            );
            if let Some(mark) = record.mark.filter(|_| record.is_current) {
                let (first, by) = rubric.get_or_insert((mark.rubric.clone(), &source.dir));
                ensure!(
                    *first == mark.rubric,
                    "{} and {dir} were graded with different labs, rubrics or secrets",
                    by.display()
                );
            }
        }
    }

    let (results, _lock) = Results::claim(out)?;
    lab.map_or(Ok(()), |(lab, _)| ensure_one_lab(&results, &lab))?;
    let class = class.settle(&results)?;
    for source in &sources {
        for record in source.records()? {
            let record = record?;
            // A shard that has no mark for a student takes none away.
            let earlier = results.get(record.id())?.and_then(|earlier| earlier.mark);
            results.put(&Record { mark: record.mark.or(earlier), ..record })?;
        }
    }
    // With these, a late submission can be graded into the merged folder.
    let secrets = sources[0].dir.join("secrets.toml");
    crate::record::replace(&out.join("secrets.toml"), &std::fs::read(secrets)?)?;
    finish(&results, &class)
}
