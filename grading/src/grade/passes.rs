//! The three passes over a class. Only the ids are held in memory, and the rest is in the records.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use thalweg_harness::events::Status;
use thalweg_harness::report::{count, plain};

use super::grader::Grader;
use super::shard::Shard;
use crate::record::{FORMAT, Mark, Record, Results, file_name};
use crate::{intake, parallel};

/// How many submissions in a row may find the machine busy before the rest are held untried.
const BUSY_IN_A_ROW: usize = 3;

pub struct Passes<'a> {
    pub grader: &'a Grader,
    pub results: &'a Results,
    /// Holds a folder for each submission's build.
    pub builds: &'a Path,
}

impl Passes<'_> {
    /// Files each submission, and returns the ids of all that can be graded. That includes those of
    /// earlier downloads, so that a change of rubric reaches them too.
    pub fn take_in(
        &self,
        download: &Path,
        shard: Option<Shard>,
        again: &[String],
    ) -> Result<Vec<String>> {
        let (lab, mut count) = (&self.grader.lab, 0);
        let mut file = |entry: crate::student::Entry, files| {
            let id = &entry.students[0].id;
            if shard.is_some_and(|shard| !shard.holds(id)) {
                return Ok(());
            }
            count += 1;
            let earlier = self.results.get(id)?;
            if earlier
                .as_ref()
                .is_some_and(|earlier| (&earlier.entry, &earlier.files) == (&entry, &files))
            {
                return Ok(());
            }
            let (lab, max_score, mark) =
                (lab.id.clone(), lab.max_score().into(), earlier.and_then(|earlier| earlier.mark));
            self.results.put(&Record {
                format: FORMAT,
                lab,
                max_score,
                entry,
                files,
                mark,
                is_current: false,
                error: None,
            })
        };
        let found = intake::read(download, &lab.id, &lab.manifest.editable, &mut file)?;
        println!("Submissions read from {}: {count}.", found.layout);
        for stray in &found.strays {
            println!("This belongs to no student, and was left out: {}", plain(stray));
        }

        let (rubric, mut ids) = (self.grader.rubric()?, Vec::new());
        for record in self.results.records()? {
            let record = record?;
            let (id, code) = (record.id().to_string(), self.grader.sources(&record.files).digest());
            let is_marked = record
                .mark
                .as_ref()
                .is_some_and(|mark| (&mark.submission, &mark.rubric) == (&code, &rubric));
            let is_current = is_marked && record.entry.problem.is_none() && !again.contains(&id);
            ids.extend(record.entry.problem.is_none().then_some(id));
            let max_score = lab.max_score().into();
            if (is_current, max_score) != (record.is_current, record.max_score) {
                self.results.put(&Record { is_current, max_score, ..record })?;
            }
        }
        Ok(ids)
    }

    /// Marks the counted steps of those that have no current mark, on which the grader failed, or
    /// whose mark skipped a step that this machine can now run.
    pub fn mark(&self, ids: &[String], jobs: usize, keep_builds: bool) -> Result<()> {
        let due = |unavoidable: usize| {
            self.select(ids, |record| {
                let skipped =
                    record.mark.as_ref().map_or(0, |mark| mark.sheet.count(Status::Skipped));
                !record.is_current || record.error.is_some() || skipped > unavoidable
            })
        };
        if due(0)?.is_empty() {
            return Ok(());
        }
        let skipped = self.grader.prove(&self.builds.join(".solution"))?;
        if skipped > 0 {
            println!(
                "This machine cannot run {}, so their points are held. `thalweg doctor` says what to install. Then run this again.",
                count(skipped, "step")
            );
        }
        let ids = due(skipped)?;
        let (done, failure) = (AtomicUsize::new(0), Mutex::new(None));
        parallel::for_each(&ids, jobs, |id| {
            let label =
                || format!("marked {}/{}", done.fetch_add(1, Ordering::Relaxed) + 1, ids.len());
            match self.update(id, label, |record, builds| self.grader.mark(&record.files, builds)) {
                Ok(Some(mark)) if keep_builds && self.grader.needs_timing(&mark) => {}
                Ok(_) => self.forget_build(id),
                Err(error) => *failure.lock().expect("no holder panics") = Some(error),
            }
        });
        failure.into_inner().expect("no holder panics").map_or(Ok(()), Err)
    }

    /// Times those whose marks wait for it, one at a time.
    pub fn time(&self, ids: &[String]) -> Result<()> {
        let is_due = |record: &Record| {
            record.is_current
                && record.mark.as_ref().is_some_and(|mark| self.grader.needs_timing(mark))
        };
        let (ids, mut busy) = (self.select(ids, is_due)?, 0);
        for (number, id) in (1..).zip(&ids) {
            let time = |record: &Record, builds: &Path| {
                self.grader.time(record.mark.as_ref().context("it has no mark")?, builds)
            };
            let mark = self.update(id, || format!("timed {number}/{}", ids.len()), time)?;
            self.forget_build(id);
            let mut timings = mark
                .iter()
                .flat_map(|mark| &mark.sheet.steps)
                .filter_map(|step| step.timing.as_ref());
            busy = if timings.any(|timing| timing.machine_busy) { busy + 1 } else { 0 };
            if busy == BUSY_IN_A_ROW {
                println!(
                    "The machine is busy, so the rest are held. Run this again when it is quiet."
                );
                break;
            }
        }
        Ok(())
    }

    fn select<'a>(
        &self,
        ids: &'a [String],
        is_wanted: impl Fn(&Record) -> bool,
    ) -> Result<Vec<&'a str>> {
        let mut selected = Vec::new();
        for id in ids {
            selected.extend(self.results.get(id)?.filter(&is_wanted).map(|_| id.as_str()));
        }
        Ok(selected)
    }

    /// Files a new mark. If the grader fails, that is filed beside the earlier mark, which stays.
    fn update(
        &self,
        id: &str,
        label: impl FnOnce() -> String,
        grade: impl FnOnce(&Record, &Path) -> Result<Mark>,
    ) -> Result<Option<Mark>> {
        let record =
            self.results.get(id)?.with_context(|| format!("the record of `{id}` has gone"))?;
        let (record, news) = match grade(&record, &self.builds.join(file_name(id))) {
            Ok(mark) => {
                let held = Some(mark.sheet.held)
                    .filter(|&held| held > 0.0)
                    .map(|held| format!(", and {held} held"));
                let news = format!(
                    "{} of {}{}",
                    mark.sheet.score,
                    mark.sheet.max_score,
                    held.unwrap_or_default()
                );
                (Record { mark: Some(mark), is_current: true, error: None, ..record }, news)
            }
            Err(error) => {
                (Record { error: Some(format!("{error:#}")), ..record }, "the grader failed".into())
            }
        };
        self.results.put(&record)?;
        eprintln!("{}  {}: {news}", label(), plain(id).replace('\n', " "));
        Ok(record.mark.filter(|_| record.error.is_none()))
    }

    fn forget_build(&self, id: &str) {
        // It is only a cache, and may never have been made.
        let _ = std::fs::remove_dir_all(self.builds.join(file_name(id)));
    }
}
