//! The compiler, and the crate that every lab links, built once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::digest;

/// What a lab is compiled with. Builds only read it, so they can share it safely.
#[derive(Serialize, Deserialize)]
pub struct Toolchain {
    /// The folder of the Rust installation.
    pub sysroot: PathBuf,
    /// A folder with `thalweg_function` and its dependencies, and nothing else.
    pub crates: PathBuf,
    pub(super) function_crate: PathBuf,
    /// When the compiler was installed. An update of Rust changes this.
    pub(super) installed: SystemTime,
}

impl Toolchain {
    /// Finds the built crates. If there are none, it calls `slow` and has cargo build them.
    pub fn prepare(course: &Course, slow: impl FnOnce()) -> Result<Self> {
        let mut contents = vec![fs::read(course.root.join("Cargo.lock")).unwrap_or_default()];
        for part in ["framework/function/src", "framework/macros/src"] {
            read_all(&course.root.join(part), &mut contents)
                .context("the course's framework/ is incomplete")?;
        }
        let dir = course.cache().join(format!("crates-{}", &digest(contents)[..16]));
        fs::create_dir_all(&dir).with_context(|| dir.display().to_string())?;
        let lock = File::create(dir.join("lock"))?;
        lock.lock()?;

        let record = dir.join("toolchain.json");
        let known =
            fs::read(&record).ok().and_then(|text| serde_json::from_slice::<Self>(&text).ok());
        let is_current = |known: &Self| {
            known.crates == dir && installed(&known.sysroot).ok() == Some(known.installed)
        };
        if let Some(known) = known.filter(is_current) {
            return Ok(known);
        }
        slow();
        let toolchain = Self::gather(course, dir)?;
        fs::write(record, serde_json::to_vec(&toolchain)?)?;
        Ok(toolchain)
    }

    fn gather(course: &Course, crates: PathBuf) -> Result<Self> {
        #[derive(Deserialize)]
        struct Artifact {
            filenames: Vec<PathBuf>,
        }
        let sysroot = PathBuf::from(output(course, "rustc", &["--print", "sysroot"])?.trim_end());
        let messages = output(
            course,
            "cargo",
            &["build", "--package=thalweg-function", "--message-format=json-render-diagnostics"],
        )?;
        let artifacts =
            messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
        let mut function_crate = None;
        for file in artifacts.flat_map(|artifact| artifact.filenames) {
            // Cargo reports the last crate's archive under a name that its next build may take
            // over. The metadata file lies beside the archive's lasting name.
            let file = match file.extension().and_then(|extension| extension.to_str()) {
                Some("rmeta") => file.with_extension("rlib"),
                Some(std::env::consts::DLL_EXTENSION) => file,
                _ => continue,
            };
            let copy = crates.join(file.file_name().context("cargo named no file")?);
            fs::copy(&file, &copy).with_context(|| file.display().to_string())?;
            if copy.to_string_lossy().contains("libthalweg_function-") {
                function_crate = Some(copy);
            }
        }
        let function_crate = function_crate.context("cargo did not build thalweg-function")?;
        Ok(Self { installed: installed(&sysroot)?, sysroot, crates, function_crate })
    }

    /// The arguments by which `rustc` or `clippy-driver` compiles the lab in its working folder.
    pub fn arguments(&self) -> [String; 5] {
        [
            "src/lib.rs".into(),
            "--crate-name=lab".into(),
            "--edition=2024".into(),
            format!("-Ldependency={}", self.crates.display()),
            format!("--extern=thalweg_function={}", self.function_crate.display()),
        ]
    }
}

fn installed(sysroot: &Path) -> std::io::Result<SystemTime> {
    sysroot.join("bin/rustc").metadata()?.modified()
}

fn read_all(dir: &Path, contents: &mut Vec<Vec<u8>>) -> std::io::Result<()> {
    let mut paths =
        fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() { read_all(&path, contents)? } else { contents.push(fs::read(path)?) }
    }
    Ok(())
}

fn output(course: &Course, program: &str, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(&course.root)
        .env("CARGO_TARGET_DIR", course.cache().join(".."));
    let output = command.output().with_context(|| {
        format!("`{program}` did not start. Install Rust from https://rustup.rs")
    })?;
    ensure!(
        output.status.success(),
        "`{program}` failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
