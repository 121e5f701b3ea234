//! The wall of namespaces.

use std::path::Path;
use std::process::Command;

use super::{NOBODY, SYSTEM};

pub(super) fn command(program: &Path, readable: &[&Path], writable: Option<&Path>) -> Command {
    // The command gets a search path of its own, so this one is used now.
    let found = which::which("bwrap");
    let (mut command, nobody) = (Command::new(found.unwrap_or("bwrap".into())), NOBODY.to_string());
    command.args(["--unshare-all", "--unshare-user", "--uid", &nobody, "--gid", &nobody]);
    command.args(["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--proc", "/proc"]);
    for path in SYSTEM {
        let kind = if path.starts_with("/dev/") { "--dev-bind-try" } else { "--ro-bind-try" };
        match std::fs::read_link(path) {
            // A link such as /lib stays one, as PoCL finds its headers by `..` from there.
            Ok(target) => command.arg("--symlink").arg(target).arg(path),
            Err(_) => command.args([kind, path, path]),
        };
    }
    command.args(["--dev-bind", "/dev/null", "/dev/null"]);
    for path in readable {
        command.arg("--ro-bind").args([path, path]);
    }
    if let Some(dir) = writable {
        command.arg("--bind").args([dir, dir]).arg("--chdir").arg(dir);
    }
    command.args(["--remount-ro", "/", "--"]).arg(program);
    command
}
