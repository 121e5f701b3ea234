//! `thalweg-staff export`: the final marks, in the forms that other systems read.
//!
//! An export sees only the published marks, and each mark's public sheet and feedback.

mod autograder;
pub mod autolab;
mod canvas;
mod fill;
pub mod gradescope;
mod junit;
mod moodle;
mod similarity;
mod single;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use thalweg_harness::course::Course;
use thalweg_harness::events::Verdict;

use crate::gradebook::Gradebook;
use crate::record::{Results, replace};

/// What to export.
#[derive(Subcommand)]
pub enum Kind {
    /// Fill in one column of a gradebook that Canvas exported
    Canvas {
        /// Its files
        #[command(flatten)]
        files: Sheets,
        /// The assignment's column: its title, or the number after that
        #[arg(long, value_name = "TITLE")]
        column: String,
    },
    /// Fill in a grading worksheet that Moodle exported
    Moodle {
        /// Its files
        #[command(flatten)]
        files: Sheets,
        /// The heading of the grades, if that is not found
        #[arg(long, value_name = "HEADING")]
        column: Option<String>,
    },
    /// Write one student's results.json for Gradescope
    Gradescope(OneStudent),
    /// Write the zip from which Gradescope builds an autograder for one lab
    Autograder(autograder::Arguments),
    /// Write one student's feedback and result line for Autolab
    Autolab(OneStudent),
    /// Write the class as JUnit XML, with a suite for each student
    Junit(Files),
    /// Write the folders that JPlag and Dolos compare
    Similarity {
        /// The --out folder of `grade`
        dir: PathBuf,
        /// A new or empty folder
        #[arg(long, value_name = "FOLDER")]
        out: PathBuf,
    },
}

/// The files of an export that fills in a sheet.
#[derive(Args)]
pub struct Sheets {
    /// The --out folder of `grade`
    dir: PathBuf,
    /// The sheet that the course site exported
    #[arg(long, value_name = "FILE")]
    sheet: PathBuf,
    /// Where to write the filled sheet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

/// The files of an export that makes one text.
#[derive(Args)]
pub struct Files {
    /// The --out folder of `grade`
    dir: PathBuf,
    /// Where to write it [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// The arguments of an export for one student.
#[derive(Args)]
pub struct OneStudent {
    #[command(flatten)]
    files: Files,
    /// The student's id or alias
    #[arg(long, value_name = "ID")]
    student: String,
}

/// Runs one export.
pub fn export(kind: &Kind) -> Result<Verdict> {
    match kind {
        Kind::Canvas { files, column } => {
            println!("{}", files.fill(|book| canvas::fill(book, &files.sheet, column))?);
        }
        Kind::Moodle { files, column } => {
            println!("{}", files.fill(|book| moodle::fill(book, &files.sheet, column.as_deref()))?);
        }
        Kind::Gradescope(OneStudent { files, student }) => files.write(|results, book| {
            let (sheet, feedback) = single::final_sheet(results, book, student)?;
            Ok(format!("{:#}\n", gradescope::results(&sheet, &feedback)))
        })?,
        Kind::Autolab(OneStudent { files, student }) => files.write(|results, book| {
            let (sheet, feedback) = single::final_sheet(results, book, student)?;
            autolab::line(&sheet, &feedback)
        })?,
        Kind::Autograder(arguments) => autograder::write(&Course::find()?, arguments)?,
        Kind::Junit(files) => files.write(junit::report)?,
        Kind::Similarity { dir, out } => {
            let results = Results::open(dir)?;
            let lab = Course::find()?.lab(&Gradebook::published(&results)?.lab)?;
            println!("{}", similarity::write(&results, &similarity::starter(&lab)?, out)?);
        }
    }
    Ok(Verdict::Passed)
}

impl Sheets {
    /// Writes the filled sheet, and returns what to tell the instructor.
    fn fill(&self, fill: impl Fn(&Gradebook) -> Result<fill::Filled>) -> Result<String> {
        let book = Gradebook::published(&Results::open(&self.dir)?)?;
        let context = format!("the sheet {}", self.sheet.display());
        let filled = fill(&book).map_err(|error| error.context(context))?;
        replace(&self.out, filled.text.as_bytes())?;
        Ok(filled.report)
    }
}

impl Files {
    fn write(&self, make: impl Fn(&Results, &Gradebook) -> Result<String>) -> Result<()> {
        let results = Results::open(&self.dir)?;
        let text = make(&results, &Gradebook::published(&results)?)?;
        match &self.out {
            Some(path) => replace(path, text.as_bytes()),
            None => Ok(std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes())?),
        }
    }
}
