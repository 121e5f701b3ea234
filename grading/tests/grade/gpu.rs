//! GPU steps, graded inside the sandbox.

use thalweg_grading::sandbox::Wall;
use thalweg_opencl::oclgrind;

use crate::term::{GRADE, SOLUTION, Term, has_wall, is_met, marked, printed};

const KERNELS: &str = include_str!("../../solutions/00-saxpy/src/kernels.cl");

/// A course whose lab has GPU steps, or `None` on a machine that cannot run them.
fn term() -> Option<Term> {
    let tools = thalweg_opencl::devices().map_err(|missing| missing.to_string());
    let tools = tools.and(oclgrind::find().ok_or(oclgrind::CURE.into()));
    let term = Term::new().filter(|_| is_met(tools))?;
    term.write("labs/00-saxpy/lab.toml", include_str!("../../../harness/tests/cli/gpu.toml"));
    term.write("grading/solutions/00-saxpy/src/lib.rs", SOLUTION);
    term.write("grading/solutions/00-saxpy/src/kernels.cl", KERNELS);
    Some(term)
}

fn submit(term: &Term, student: &str, kernels: &str) {
    term.submit(student, SOLUTION);
    term.write(&format!("class/{student}/src/kernels.cl"), kernels);
}

/// Both walls must give these same marks.
fn kernels_are_graded_inside(wall: Wall) {
    let Some(term) = term().filter(|_| has_wall(&[wall])) else { return };
    submit(&term, "right", KERNELS);
    submit(&term, "no-guard", &KERNELS.replace("if (i < n)", ""));
    let strided = "i = n % 256 ? i : i % 256 * (n / 256) + i / 256; if (i < n)";
    submit(&term, "uncoalesced", &KERNELS.replace("if (i < n)", strided));
    term.submit("no-kernels", SOLUTION);
    term.write("instructor/model.cl", KERNELS);
    submit(&term, "includes", &format!("#include {:?}\n", term.path("instructor/model.cl")));
    // This one shows that `#include` itself works, of a file that the sandbox lets it read.
    submit(&term, "includes-what-it-may", &format!("#include \"/dev/null\"\n{KERNELS}"));

    term.run(&format!("{GRADE} --sandbox {}", wall.name()), 0);
    let expected = [
        "includes graded 10 0",
        "includes-what-it-may graded 100 0",
        "no-guard graded 40 0",
        "no-kernels graded 10 0",
        "right graded 100 0",
        "uncoalesced graded 80 0",
    ];
    assert_eq!(term.grades("marks"), expected);
    let causes = [
        ("includes", "model.cl"),
        ("no-guard", "labs/00-saxpy/src/kernels.cl:9"),
        ("no-kernels", "has no `kernel void saxpy_gpu(...)`"),
    ];
    for (student, cause) in causes {
        let feedback = term.read(&format!("marks/feedback/{student}.txt"));
        assert!(feedback.contains(cause), "{feedback}");
    }
}

#[test]
fn kernels_are_graded_inside_bubblewrap() {
    kernels_are_graded_inside(Wall::Bubblewrap);
}

#[test]
fn kernels_are_graded_inside_landlock() {
    kernels_are_graded_inside(Wall::Landlock);
}

#[test]
fn a_mark_with_a_skipped_step_is_made_anew_once_that_can_run() {
    let Some(term) = term().filter(|_| has_wall(&[Wall::Landlock])) else { return };
    submit(&term, "right", KERNELS);
    // Landlock needs no program on the `PATH`, so an empty one hides only Oclgrind.
    let grade = format!("{GRADE} --sandbox landlock");
    let without_oclgrind = || {
        let mut command = term.command(&grade);
        printed(command.env("PATH", term.path("empty")).env_remove("THALWEG_NO_SKIPS"), 0)
    };
    let first = without_oclgrind();
    assert!(first.contains("cannot run 1 step"), "{first}");
    assert_eq!(term.grades("marks"), ["right held 80 20"]);
    assert_eq!(marked(&without_oclgrind()), [""; 0]);

    assert_eq!(marked(&term.run(&grade, 0)), ["right"]);
    assert_eq!(term.grades("marks"), ["right graded 100 0"]);
}
