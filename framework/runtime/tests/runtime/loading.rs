//! Dynamic libraries, which these tests compile from C, and files that are not libraries.

use std::path::Path;
use std::process::Command;

use tempfile::tempdir;
use thalweg::{Error, Library, abi};

use crate::setups::contexts;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime/c/squares.c");

/// Builds a dynamic library from a file of C.
pub fn compile(source: &str, macros: &str, path: &Path) {
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", source]).args(macros.split(' ')).arg("-o").arg(path);
    assert!(cc.status().unwrap().success());
}

fn compile_and_open(entry: &str, version: u32, devices: u32) -> thalweg::Result<Library> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("libsquares.so");
    let macros = format!("-DENTRY={entry} -DVERSION={version} -DDEVICES={devices}");
    compile(SOURCE, &macros, &path);
    Library::open(path)
}

#[track_caller]
fn assert_unusable(library: thalweg::Result<Library>, words: &str) {
    let Err(error @ Error::Library { .. }) = library else { panic!("it was not refused") };
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_library_in_c_runs() -> thalweg::Result<()> {
    let library = compile_and_open("thalweg_library", abi::VERSION, 1)?;
    assert_eq!(library.functions()[0].to_string(), "squares() -> result: u32[10]");
    for mut context in contexts(&[], Some(1)) {
        context.add(library.clone());
        let [squares] = context.call("squares", ())?;
        assert_eq!(squares.to_vec::<u32>()?, Vec::from_iter((0..10).map(|i| i * i)));
    }
    Ok(())
}

#[test]
fn an_unusable_library_is_explained() {
    let (entry, version) = ("thalweg_library", abi::VERSION);
    assert_unusable(compile_and_open("other", version, 1), "it is not a Thalweg library");
    assert_unusable(compile_and_open(entry, 99, 1), "it was built for version 99");
    assert_unusable(compile_and_open(entry, version, 0), "it finds no `cpu` device");
}

#[test]
fn a_file_that_is_no_library_is_explained() {
    assert_unusable(
        Library::open(Path::new(SOURCE).with_extension("so")),
        "squares.so: No such file",
    );
    assert_unusable(Library::open(SOURCE), "squares.c: this machine cannot load it");
}

#[test]
fn two_functions_may_not_share_a_name() {
    let twice = [crate::signatures::frame::FUNCTION; 2];
    assert_unusable(Library::linked("twice", &twice), "two functions named `frame`");
}
