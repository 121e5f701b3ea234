//! Compiles a program, and makes its errors point at the author's file.

use std::ffi::CString;

use ocl::core::{self, ProgramBuildInfo, ProgramBuildInfoResult};
use thalweg::{Cause, Error, Failure, Location, Program, Result};

use crate::{Facts, refused};

/// Version 1.2 is the one that every device has. The second option keeps the parameters' names.
const OPTIONS: &std::ffi::CStr = c"-cl-std=CL1.2 -cl-kernel-arg-info";

/// Compiles a program for a device.
pub(crate) fn compile(
    context: &core::Context,
    device: &Facts,
    Program { file, source, constants }: &Program,
) -> Result<core::Program> {
    let defines = constants.iter().map(|(name, value)| format!("#define {name} ({value})\n"));
    let text = format!("{}#line 1 {file:?}\n{source}\n", String::from_iter(defines));
    let text = CString::new(text).map_err(|_| Error::Usage(format!("{file} holds a NUL")))?;
    let program = core::create_program_with_source(context, &[text]).map_err(refused)?;
    let id = device.ids.1;
    let Err(error) = core::build_program(&program, Some(&[id]), &OPTIONS.into(), None, None) else {
        return Ok(program);
    };
    let log = match core::get_program_build_info(&program, id, ProgramBuildInfo::BuildLog) {
        Ok(ProgramBuildInfoResult::BuildLog(log)) if !log.trim().is_empty() => log,
        _ => return Err(refused(error)),
    };
    if !device.has_f64 && log.contains("cl_khr_fp64") {
        return Err(device.lacks_f64(file));
    }
    let location = first_error_line(&log, file).map(|line| Location { file: file.clone(), line });
    Err(Failure { location, ..Failure::new(file, Cause::KernelBuild, log.trim().into()) }.into())
}

/// Compilers order the words differently, but all write `FILE:LINE:` on the line of an error.
fn first_error_line(log: &str, file: &str) -> Option<u32> {
    let line_number = |line: &str| {
        let (_, after) = line.split_once(&format!("{file}:"))?;
        after.split(':').next()?.parse().ok()
    };
    log.lines().filter(|line| line.contains("error")).find_map(line_number)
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
        assert_eq!([before, after].map(|log| first_error_line(log, "k.cl")), [Some(7); 2]);
    }
}
