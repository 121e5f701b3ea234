//! Builds and runs the SimGrid program beside this file.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Compiles the peer into a folder. `None` if SimGrid is not installed.
pub fn build(folder: &Path) -> Option<PathBuf> {
    let flags = Command::new("pkg-config").args(["--cflags", "--libs", "simgrid"]).output().ok();
    let flags = String::from_utf8(flags.filter(|flags| flags.status.success())?.stdout).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/simgrid/peer.cpp");
    let (program, mut compiler) = (folder.join("peer"), Command::new("c++"));
    compiler.args(["-std=c++17", "-O1", source, "-o"]).arg(&program).args(flags.split_whitespace());
    assert!(compiler.status().expect("there is no `c++`").success(), "the peer does not compile");
    Some(program)
}

/// Runs a program, and returns the two numbers that it prints: virtual seconds, and peak KiB.
pub fn run(program: &Path, arguments: &str) -> [f64; 2] {
    let output = Command::new(program).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    Vec::from_iter(text.split_whitespace().map(|word| word.parse().unwrap())).try_into().unwrap()
}
