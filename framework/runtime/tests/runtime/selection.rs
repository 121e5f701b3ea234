//! Searching, choosing and remembering, with dynamic libraries that are compiled from C.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::{TempDir, tempdir};
use thalweg::device::Cpu;
use thalweg::select::{Basis, Cache, Choice};
use thalweg::{ContentHash, Context, Library, Options, abi};

use crate::loading::compile;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime/c/triple.c");

/// A folder of libraries, with the cache inside it.
struct Site(TempDir);

impl Site {
    /// It starts with a slow reference.
    fn new() -> Self {
        let site = Self(tempdir().unwrap());
        site.build("reference", &["NAP=40", "FUNCTIONS=2"]);
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn build(&self, name: &str, changes: &[&str]) -> PathBuf {
        let version = format!("VERSION={}", abi::VERSION);
        let usual = [&version, "NAP=0", "WRONG=0", "DEVICES=1", "FUNCTIONS=1", "PLATFORM=\"cpu\""];
        let macros = Vec::from_iter(usual.iter().chain(changes).map(|m| format!("-w -D{m}")));
        let path = self.path(&format!("{name}.so"));
        compile(SOURCE, &macros.join(" "), &path);
        path
    }

    fn start(&self) -> Context {
        self.start_on(2)
    }

    fn start_on(&self, workers: usize) -> Context {
        let options = Options { cache: Cache::Folder(self.path("cache")), ..Options::default() };
        let mut context = Context::on(Arc::new(Cpu::new(workers)), options);
        context.add_references(Library::open(self.path("reference.so")).unwrap()).unwrap();
        context.search([self.0.path()]);
        context
    }
}

/// Makes a call, checks its answer, and says how it was served.
fn call(context: &Context, n: u32) -> Choice {
    let x = context.load([n as usize], &Vec::from_iter(0..n)).unwrap();
    let [result] = context.call("triple", &x).unwrap();
    assert_eq!(result.to_vec::<u32>().unwrap(), Vec::from_iter((0..n).map(|i| 3 * i)));
    context.explain("triple", &x).unwrap()
}

#[track_caller]
fn assert_chosen(choice: &Choice, name: &str, basis: Basis) {
    assert!(choice.chosen().library.ends_with(format!("{name}.so")), "{choice}");
    assert_eq!(choice.basis, basis, "{choice}");
}

#[track_caller]
pub fn assert_says(report: &impl ToString, words: &str) {
    assert!(report.to_string().contains(words), "{}", report.to_string());
}

#[test]
fn the_fast_right_library_is_picked_and_the_second_start_does_no_timing() {
    let site = Site::new();
    site.build("slow", &["NAP=40"]);
    site.build("fast", &["NAP=1"]);
    site.build("wrong", &["WRONG=i==5"]);

    let first = site.start();
    let choice = call(&first, 1000);
    assert_chosen(&choice, "fast", Basis::Timed);
    assert_says(&choice, "wrong.so: refused: in its self-test (size 7), cell 5 of output 0");
    assert_eq!((choice.candidates.len(), first.timings()), (4, 3));
    call(&first, 600);
    assert_eq!(first.timings(), 3, "600 is in the class of 1,000");

    let second = site.start();
    assert_chosen(&call(&second, 1000), "fast", Basis::Remembered);
    assert_eq!(second.timings(), 0);
    assert_eq!(call(&second, 100).basis, Basis::Timed, "it is another class");
    assert_chosen(&call(&site.start_on(1), 1000), "fast", Basis::Timed);
}

#[test]
fn the_reference_serves_when_nothing_else_is_right() {
    let site = Site::new();
    site.build("ragged", &["WRONG=i>=n/8*8&&n>5000"]);
    let context = site.start();
    assert_chosen(&call(&context, 10), "reference", Basis::Fallback);
    assert_eq!(context.timings(), 0);
}

#[test]
fn a_library_that_is_wrong_only_on_a_large_call_is_dropped_for_good() {
    let site = Site::new();
    site.build("fast", &["WRONG=i==199999"]);
    let context = site.start();
    assert_chosen(&call(&context, 1000), "fast", Basis::Timed);
    assert_says(&call(&context, 200_000), "refused: in the class ([262144]), cell 199999");
    assert_says(&context.self_test("triple").unwrap()[1], "refused");
    for context in [context, site.start()] {
        assert_chosen(&call(&context, 1000), "reference", Basis::Fallback);
    }
}

#[test]
fn a_new_or_changed_library_is_timed_and_a_moved_one_is_not() {
    let site = Site::new();
    let first = site.build("a", &["NAP=20"]);
    call(&site.start(), 1000);
    fs::rename(first, site.path("b.so")).unwrap();
    assert_eq!(call(&site.start(), 1000).basis, Basis::Remembered);

    fs::remove_file(site.path("b.so")).unwrap();
    site.build("c", &["NAP=21"]);
    assert_eq!(call(&site.start(), 1000).basis, Basis::Timed);
    site.build("d", &[]);
    assert_chosen(&call(&site.start(), 1000), "d", Basis::Timed);
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_a_timing() {
    let site = Site::new();
    site.build("fast", &[]);
    call(&site.start(), 1000);
    let file = fs::read_dir(site.path("cache")).unwrap().next().unwrap().unwrap().path();
    let text = fs::read_to_string(&file).unwrap();
    let slandered = text.replace("1\tns\t", "1\tns\t99999");
    for damaged in [slandered.as_bytes(), &text.as_bytes()[..text.len() - 3], b"\xff"] {
        fs::write(&file, damaged).unwrap();
        assert_chosen(&call(&site.start(), 1000), "fast", Basis::Timed);
    }

    fs::remove_dir_all(site.path("cache")).unwrap();
    fs::write(site.path("cache"), "a file where the folder should be").unwrap();
    let choice = call(&site.start(), 1000);
    assert!(choice.chosen().library.ends_with("fast.so"), "{choice}");
    assert_says(&choice, "timed now, but not remembered");
}

#[test]
fn a_search_goes_on_past_all_that_it_cannot_use() {
    let site = Site::new();
    site.build("absent", &["DEVICES=0", "PLATFORM=\"cell\""]);
    site.build("kernels", &["PLATFORM=\"opencl\""]);
    let whole = fs::read(site.build("usable", &[])).unwrap();
    fs::write(site.path("cut.so"), &whole[..whole.len() / 3]).unwrap();
    fs::write(site.path("empty.so"), "").unwrap();
    fs::write(site.path("notes.txt"), "not named as a library is").unwrap();
    fs::create_dir(site.path("folder.so")).unwrap();

    let mut context = site.start();
    assert_says(&context.search([site.path("missing")])[0], "missing: it cannot be searched");
    let choice = call(&context, 1000);
    assert_chosen(&choice, "usable", Basis::Timed);
    assert_says(&choice, "absent.so: it finds no `cell` device");
    assert_says(&choice, "kernels.so: its platform is `opencl`, but there is no accelerator");
    assert_says(&choice, "cut.so: the file is cut short");
    assert_says(&choice, "empty.so: this machine cannot load it");
    assert_says(&choice, "folder.so: it is not a file");
    assert_eq!(choice.passed_over.len(), 6);
}

#[test]
fn a_hash_is_that_of_the_code_that_runs() {
    let site = Site::new();
    let path = site.build("first", &[]);
    let hash = ContentHash::of(fs::read(&path).unwrap());
    let library = Library::open(&path).unwrap();
    fs::rename(site.build("second", &["NAP=1"]), &path).unwrap();
    // The system hands out the library that it has loaded already.
    for library in [library, Library::open(&path).unwrap()] {
        assert_eq!(library.content_hash().unwrap(), hash);
    }
    assert_says(&ContentHash::of("abc"), "ba7816bf8f01cfea414140de5dae2223");
}
