//! `thalweg watch`: tests a lab after each save.
//!
//! It compares the files' contents with those that it last tested, ten times a second. So it cannot
//! miss a save, whether that comes during a test, by a rename, or through a shared folder that sends
//! no notices.

use std::fs;
use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Result;

use super::options::{Choice, Common, lab_or_current};
use super::{judge, print, print_json};
use crate::course::{Course, shown};
use crate::events::Verdict;
use crate::report::{DIM, plain};
use crate::runner::Scope;

const PAUSE: Duration = Duration::from_millis(100);

pub fn watch(course: &Course, lab: Option<&str>, common: &Common, json: bool) -> Result<Verdict> {
    let lab = lab_or_current(course, lab)?;
    common.submission(&lab)?;
    let dir = common.from.as_ref().unwrap_or(&lab.dir);
    let code = lab
        .manifest
        .editable
        .iter()
        .filter(|file| !file.ends_with(".md"))
        .map(|file| dir.join(file));
    let files = common.lib.clone().map_or_else(|| Vec::from_iter(code), |library| vec![library]);
    let look = || Vec::from_iter(files.iter().map(|file| fs::read(file).ok()));

    let mut tested = None;
    loop {
        let contents = look();
        std::thread::sleep(PAUSE);
        // Contents that are still changing belong to a save that is not over.
        if tested.as_ref() == Some(&contents) || look() != contents {
            continue;
        }
        if std::io::stdout().is_terminal() && !json {
            print!("\x1b[2J\x1b[H");
        }
        match judge::sheet(course, &lab, Scope::Test, &Choice::default(), common, json) {
            Ok(sheet) if json => print_json(&sheet),
            Ok(_) => {}
            Err(error) => eprintln!("error: {}", plain(&format!("{error:#}"))),
        }
        if !json {
            print(&format!(
                "\n{DIM}Watching {}. Press Ctrl-C to stop.{DIM:#}",
                shown(&files[0]).display()
            ));
        }
        // After a save during the test, it is unknown which contents were tested.
        tested = Some(contents).filter(|before| *before == look());
    }
}
