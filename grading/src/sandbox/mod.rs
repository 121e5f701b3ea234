//! The sandbox in which submissions are built and run.
//!
//! It has two layers. The *wall*, here, decides which files exist for the compiler and the worker:
//! the system's programs and libraries, what that one process needs, and nothing else. Inside it,
//! the harness limits memory, time and output, and leaves a worker only harmless system calls, so
//! that it has no network, starts no process and writes no file.
//!
//! A wall is used only after it has been seen to let a program run, and to hide a file from it.

mod bubblewrap;
mod landlock;

use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use thalweg_harness::supervisor::Confinement;

/// The system's programs and libraries, which the compiler and its linker need.
const SYSTEM: [&str; 10] = [
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/dev/urandom",
];

/// The user and the group that own nothing.
const NOBODY: u32 = 65534;

/// A way to keep a process from the instructor's files.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Wall {
    /// Namespaces of its own, in which no other file, process or network exists
    Bubblewrap,
    /// The kernel refuses to open other files. It can still learn their names and sizes
    Landlock,
    /// It runs as `nobody`, so only file modes protect. For a throwaway container, as root
    User,
}

impl Wall {
    /// The walls that are safe on a machine with other people's files, the better first.
    pub const SAFE: [Self; 2] = [Self::Bubblewrap, Self::Landlock];

    /// The first of these walls that works here.
    pub fn find(walls: &[Self]) -> Result<Self> {
        let mut reasons = String::new();
        for &wall in walls {
            match wall.probe() {
                Ok(()) => return Ok(wall),
                Err(reason) => reasons += &format!("  {}: {reason:#}\n", wall.name()),
            }
        }
        bail!(
            "no sandbox works here, so nothing was graded.\n{reasons}Install bubblewrap (`sudo apt \
             install bubblewrap`) and allow user namespaces, or use Linux 5.13 or later with \
             Landlock. On another system, grade inside a Linux virtual machine."
        )
    }

    /// Its name on the command line.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn probe(self) -> Result<()> {
        let dir = tempfile::tempdir()?;
        let (open, closed) = (dir.path().join("open"), dir.path().join("closed"));
        for (path, mode) in [(&open, 0o644), (&closed, 0o600)] {
            std::fs::write(path, "")?;
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode))?;
        }
        std::fs::set_permissions(&dir, PermissionsExt::from_mode(0o755))?;
        let read = |file: &Path| {
            self.command(Path::new("/bin/cat"), &[&open], None)
                .arg(file)
                .stdin(Stdio::null())
                .output()
        };
        let allowed = read(&open)?;
        if !allowed.status.success() {
            bail!("{}", String::from_utf8_lossy(&allowed.stderr).trim());
        }
        if read(&closed)?.status.success() {
            bail!("it hides nothing");
        }
        Ok(())
    }
}

impl Confinement for Wall {
    fn command(&self, program: &Path, readable: &[&Path], writable: Option<&Path>) -> Command {
        let mut command = match self {
            Self::Bubblewrap => bubblewrap::command(program, readable, writable),
            Self::Landlock => landlock::command(program, readable, writable),
            Self::User => {
                // If this fails, so does the build, and that is reported as the grader's error.
                let _ = writable.map(|dir| chown(dir, Some(NOBODY), Some(NOBODY)));
                let mut command = Command::new(program);
                command.uid(NOBODY).gid(NOBODY);
                command
            }
        };
        command.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
        command
    }
}
