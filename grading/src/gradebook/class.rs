//! The class file: all that the instructor decides about one lab's marks.
//!
//! Whatever can be checked without the submissions is checked as it is read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de};

use super::roster::Roster;
use super::table::read_text;

/// The class file and its roster. The default has no due time, no written points and no roster.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Class {
    #[serde(deserialize_with = "time")]
    pub(super) due: Option<Timestamp>,
    /// The percentage of the earned points that each started day costs.
    pub(super) late_penalty: f64,
    /// What the written answers are worth.
    pub(super) written_points: f64,
    #[serde(rename = "roster")]
    roster_path: Option<PathBuf>,
    #[serde(rename = "student")]
    pub(super) students: BTreeMap<String, Terms>,
    #[serde(skip)]
    pub(super) roster: Option<Roster>,
}

/// What the instructor says of one student.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// With whom the student works.
    pub partner: Option<String>,
    /// The days by which the student's due time is put off.
    pub extension: Option<f64>,
    /// The days from the class's due time to the submission. It overrides the download's time.
    pub days_late: Option<f64>,
    /// The mark for the written answers.
    pub written: Option<f64>,
}

impl Class {
    /// Reads and checks a class file, and the roster that it names.
    pub fn read(path: &Path) -> Result<Self> {
        let mut class =
            Self::parse(path).with_context(|| format!("the class file {}", path.display()))?;
        if let Some(name) = &class.roster_path {
            let path = path.parent().unwrap_or(path).join(name);
            let roster = Roster::read(&path, class.written_points);
            class.roster = Some(roster.with_context(|| format!("the roster {}", path.display()))?);
        }
        Ok(class)
    }

    fn parse(path: &Path) -> Result<Self> {
        let class: Self = toml::from_str(&read_text(path, "UTF-8")?)?;
        within("late_penalty", Some(class.late_penalty), 100.0)?;
        within("written_points", Some(class.written_points), 10_000.0)?;
        for (id, terms) in &class.students {
            terms.check(class.written_points).with_context(|| format!("student `{id}`"))?;
        }
        Ok(class)
    }
}

impl Terms {
    pub(super) fn check(&self, written_points: f64) -> Result<()> {
        ensure!(
            self.written.is_none() || written_points > 0.0,
            "there is a written mark, but no points for it. Set `written_points` in the class file"
        );
        within("written", self.written, written_points)?;
        within("extension", self.extension, 366.0)?;
        within("days_late", self.days_late, 366.0)
    }

    /// Takes each value that `other` gives. Returns whether that changed one given before.
    pub(super) fn update(&mut self, other: &Self) -> bool {
        fn take<T: Clone + PartialEq>(old: &mut Option<T>, new: &Option<T>) -> bool {
            new.as_ref().is_some_and(|new| old.replace(new.clone()).is_some_and(|old| old != *new))
        }
        take(&mut self.partner, &other.partner)
            | take(&mut self.extension, &other.extension)
            | take(&mut self.days_late, &other.days_late)
            | take(&mut self.written, &other.written)
    }
}

fn within(key: &str, value: Option<f64>, most: f64) -> Result<()> {
    let value = value.unwrap_or(0.0);
    ensure!((0.0..=most).contains(&value), "`{key}` is {value}. Give a number from 0 to {most}");
    Ok(())
}

/// A TOML time, with or without quotes. Its offset is not guessed.
fn time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    let text = match toml::Value::deserialize(from)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(time) => time.to_string(),
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(|_| {
        de::Error::custom(format!(
            "`{text}` is not a time with its offset. Write one like 2027-03-05T23:59:59-05:00"
        ))
    })
}
