//! The editor's list of projects. Each lab is a workspace of its own, so each must be listed.

use anyhow::{Context, Result};
use serde_json::Value;

/// The file that holds the list.
pub const SETTINGS: &str = ".vscode/settings.json";

/// The settings, after a change to their list of manifests.
pub fn with_projects(settings: &str, change: impl FnOnce(&mut Vec<String>)) -> Result<String> {
    const KEY: &str = "rust-analyzer.linkedProjects";
    let advice = || format!("{SETTINGS} must be plain JSON, with a list of paths in `{KEY}`");
    let mut settings: Value = serde_json::from_str(settings).with_context(advice)?;
    let list = settings.get_mut(KEY).with_context(advice)?;
    let mut projects = serde_json::from_value(list.take()).with_context(advice)?;
    change(&mut projects);
    *list = projects.into();
    Ok(serde_json::to_string_pretty(&settings)? + "\n")
}
