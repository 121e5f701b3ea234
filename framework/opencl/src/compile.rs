//! Compiles a program, and makes its errors point at the author's file.

use std::ffi::CString;

use ocl::core::{self, ProgramBuildInfo, ProgramBuildInfoResult};
use thalweg::{Cause, Error, Failure, Location, Program, Result};

use crate::{Facts, refused};

/// Version 1.2 is the one that every device has. The second option keeps the parameters' names.
const OPTIONS: &str = "-cl-std=CL1.2 -cl-kernel-arg-info";

/// Compiles a program for a device.
pub(crate) fn compile(
    context: &core::Context,
    device: &Facts,
    Program { file, source, constants }: &Program,
) -> Result<core::Program> {
    // The source goes in as it is, so that every compiler counts its lines as the author does.
    let defines = constants.iter().map(|(name, value)| format!(" -D{name}={value}"));
    let [text, options] =
        [format!("{source}\n"), format!("{OPTIONS}{}", String::from_iter(defines))].map(|text| {
            CString::new(text).map_err(|_| Error::Usage(format!("{file} holds a NUL")))
        });
    let program = core::create_program_with_source(context, &[text?]).map_err(refused)?;
    let id = device.ids.1;
    let Err(error) = core::build_program(&program, Some(&[id]), &options?, None, None) else {
        return Ok(program);
    };
    let log = match core::get_program_build_info(&program, id, ProgramBuildInfo::BuildLog) {
        Ok(ProgramBuildInfoResult::BuildLog(log)) if !log.trim().is_empty() => log,
        _ => return Err(refused(error)),
    };
    if !device.has_f64 && log.contains("cl_khr_fp64") {
        return Err(device.lacks_f64(file));
    }
    let (message, location) = match first_error(&log) {
        Some((alias, line)) => {
            (log.replace(alias, file), Some(Location { file: file.clone(), line }))
        }
        None => (log, None),
    };
    Err(Failure { location, ..Failure::new(file, Cause::KernelBuild, message.trim().into()) }
        .into())
}

/// The compiler's own name for the source, and the line of its first error. Compilers order the
/// words differently, but all write `NAME:LINE:COLUMN`.
fn first_error(log: &str) -> Option<(&str, u32)> {
    let mut words =
        log.lines().filter(|line| line.contains("error")).flat_map(|line| line.split(' '));
    words.find_map(|word| {
        let (alias, rest) = word.split_once(':').filter(|(alias, _)| !alias.is_empty())?;
        Some((alias, rest.split(':').next()?.parse().ok()?))
    })
}

impl Facts {
    pub(crate) fn lacks_f64(&self, user: &str) -> Error {
        Error::Device(format!(
            "{user} uses f64, but {} has floats of 32 bits only. Use f32, or another device",
            self.name
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_is_not_taken_for_the_error() {
        let before = "warning: k.cl:2:1: unused\nerror: k.cl:7:3: expected ';'";
        let after = "k.cl:2:1: warning: unused\nk.cl:7:3: error: expected ';'";
        assert_eq!([before, after].map(first_error), [Some(("k.cl", 7)); 2]);
    }
}
