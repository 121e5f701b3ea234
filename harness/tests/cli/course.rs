//! A throwaway course with one lab, and ways to run the harness in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use thalweg_harness::build::Toolchain;

/// The body of a right `saxpy`.
pub const RIGHT: &str = "result.fill(|i| a * x[i] + y[i]);\n    Ok(())";

/// The real course, whose build of the framework all tests share.
static REAL: LazyLock<thalweg_harness::course::Course> = LazyLock::new(|| {
    let course = thalweg_harness::course::Course::find().unwrap();
    Toolchain::prepare(&course, || {}).unwrap();
    course
});

pub struct Course(TempDir);

/// How a command ended.
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

/// A library whose `saxpy` has this body.
pub fn library(body: &str) -> String {
    format!(
        "use thalweg_function::prelude::*;

#[function]
#[tile(result = [1024])]
#[footprint(x = tile, y = tile)]
fn saxpy(a: f32, x: In<f32, 1>, y: In<f32, 1>, mut result: Out<f32, 1>) -> Status {{
    {body}
}}
"
    )
}

/// Waits for something that another process is about to do.
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "never saw {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Course {
    /// A course in which the student has written this body for `saxpy`.
    pub fn with(body: &str) -> Self {
        let course = Self(tempfile::tempdir().unwrap());
        for shared in ["framework", "Cargo.lock"] {
            std::os::unix::fs::symlink(REAL.root.join(shared), course.path(shared)).unwrap();
        }
        course.write("labs/00-saxpy/lab.toml", include_str!("lab.toml"));
        course.write_code(&library(body));
        course
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), contents).unwrap();
    }

    pub fn write_code(&self, code: &str) {
        self.write("labs/00-saxpy/src/lib.rs", code);
    }

    /// Builds a dynamic library from C.
    pub fn compile_c(&self, library: &str, code: &str) {
        self.write("library.c", code);
        let mut compiler = Command::new("cc");
        compiler.args(["-g", "-shared", "-fPIC", "library.c", "-o", library]);
        assert!(compiler.current_dir(self.path("")).status().unwrap().success());
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_thalweg"));
        command.args(arguments.split_whitespace()).current_dir(self.path(""));
        command.env("CARGO_TARGET_DIR", REAL.cache().parent().unwrap());
        command.env_remove("CARGO_PKG_NAME").env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// The standard output of a command that must end with this status.
    #[track_caller]
    pub fn stdout(&self, arguments: &str, status: i32) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, status, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_str(&self.stdout(&format!("{arguments} --json"), status)).unwrap()
    }

    /// The message of a command that must be refused.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 2, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stderr
    }
}
