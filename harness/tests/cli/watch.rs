//! `thalweg watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::course::{Course, RIGHT, library};

#[test]
fn every_save_is_tested_even_one_made_during_a_hang() {
    let course = Course::with("todo!()");
    let mut watcher = course.command("watch 00 --json").stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut faults = lines.map(|line| {
        serde_json::from_str::<Value>(&line.unwrap()).unwrap()["steps"][0]["diagnosis"]["fault"]
            .take()
    });
    let first = faults.next();

    course.write_code(&library("loop { std::hint::black_box(()); }"));
    std::thread::sleep(std::time::Duration::from_secs(1));
    // This is how many editors save.
    course.write("new.rs", library(RIGHT));
    std::fs::rename(course.path("new.rs"), course.path("labs/00-saxpy/src/lib.rs")).unwrap();
    let last = faults.take(2).find(|fault| fault != "hang");
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert_eq!([first, last], [Some("not-written".into()), Some(Value::Null)]);
}
