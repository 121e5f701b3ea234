//! The setting of a run's knobs: given, remembered or the default. It is recorded with the result.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use thalweg::tune::Setting;

use crate::diagnosis::Judged;
use crate::knobs;
use crate::lab::Target;
use crate::runner::Settings;
use crate::supervisor::{Launcher, Worker};
use crate::task::Task;

/// The file beside the outputs that holds the setting.
const RECORD: &str = "knobs.txt";

#[derive(Args)]
pub struct KnobOptions {
    /// Set the function's knobs, or with `default` leave them all, whatever `tune` has found
    #[arg(long, value_name = "NAME=N,...|default")]
    knobs: Option<String>,
}

/// A setting, and where it is from.
pub struct Turned {
    pub setting: Setting,
    origin: &'static str,
}

impl KnobOptions {
    /// Whether it asks for anything but the defaults.
    pub fn is_set(&self) -> bool {
        self.knobs.as_ref().is_some_and(|text| text != "default")
    }

    /// Gives a task its setting, if its function has knobs. What `tune` has found holds only for
    /// this machine's cores.
    pub fn apply(
        &self,
        launcher: &Launcher,
        task: &mut Task,
        settings: &Settings,
    ) -> Judged<Option<Turned>> {
        let target = settings.target.unwrap_or_default();
        let function = target.version_of(task.subject.name());
        let knobs = knobs::declared(&mut Worker::start(launcher, 1)?, &function)?;
        let (setting, origin) = match self.knobs.as_deref() {
            None if knobs.is_empty() || target != Target::Cpu => (None, ""),
            None => {
                let notebook = knobs::notebook(launcher, task, knobs::cores(settings))?;
                (notebook.recall(&knobs), "remembered from `tune`")
            }
            Some("default") => (None, ""),
            Some(text) => (Some(Setting::parse(&knobs, text).context("in --knobs")?), "as given"),
        };
        let default = || Turned { setting: Setting::default_of(&knobs), origin: "the default" };
        let turned = setting.map_or_else(default, |setting| Turned { setting, origin });
        knobs::turn(task, &turned.setting)?;
        Ok(Some(turned).filter(|_| !knobs.is_empty()))
    }
}

impl Turned {
    /// Writes the setting beside the outputs, and returns a line that says so.
    pub fn record(&self, out: &Path) -> Result<String> {
        let (Self { setting, origin }, file) = (self, out.join(RECORD));
        fs::write(&file, format!("{setting}\n")).with_context(|| file.display().to_string())?;
        let file = file.display();
        Ok(format!("  wrote {file}: {origin}. To repeat this run, add --knobs {setting}"))
    }
}
