//! Code that runs wild ends as a verdict, and leaves the machine as it was.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::course::{Course, eventually, library};

/// The fault of each wild statement.
const WILD: [(&str, &str); 8] = [
    ("hang", "loop { std::hint::black_box(()); }"),
    ("hang", "std::thread::sleep(std::time::Duration::MAX);"),
    ("crash", "unsafe { std::hint::black_box(std::ptr::null_mut::<u8>()).write(1) };"),
    (
        "stack-overflow",
        "fn deep() -> u8 { std::hint::black_box(std::hint::black_box(deep as fn() -> u8)()) } deep();",
    ),
    ("exit", "std::process::exit(0);"),
    ("endless-output", "loop { println!(\"{:>999}\", 1); }"),
    ("out-of-memory", "loop { std::hint::black_box(vec![1_u8; 9999]).leak(); }"),
    ("threads", "std::process::Command::new(\"true\").status().unwrap();"),
];

/// The sheet, and the most memory that the harness or any worker held.
fn test_measured(course: &Course) -> (Value, usize) {
    // The first run compiles, and the compiler's memory is not in question.
    course.run("test 00 --case saxpy:n=0");
    #[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
    let mut harness =
        course.command("test 00 --step small --json").stdout(Stdio::piped()).spawn().unwrap();
    let mut sheet = String::new();
    harness.stdout.take().unwrap().read_to_string(&mut sheet).unwrap();
    // SAFETY: zero is a valid `rusage`, and `wait4` writes only to these locals.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(harness.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(libc::WEXITSTATUS(status), 1, "{sheet}");
    (serde_json::from_str(&sheet).unwrap(), usage.ru_maxrss as usize * 1024)
}

#[test]
fn wild_code_is_named_within_200_mb() {
    for (fault, statement) in WILD {
        let (sheet, memory) = test_measured(&Course::with(&format!("{statement} todo!()")));
        assert_eq!(sheet["steps"][0]["diagnosis"]["fault"], fault, "{statement}");
        assert_eq!(sheet["score"], 0.0);
        assert!(memory < 200_000_000, "{statement} took {memory} bytes");
    }
}

#[test]
fn wild_code_is_named_while_the_library_loads() {
    for (fault, statement) in WILD {
        let course = Course::with("todo!()");
        let constructor = "#[used] #[unsafe(link_section = \".init_array\")] static AT_LOAD: extern \"C\" fn() = wild;";
        course.write_code(&format!(
            "{}{constructor} extern \"C\" fn wild() {{ {statement} }}",
            library("todo!()")
        ));
        let rejection = &course.json("test 00", 1)["rejection"];
        assert_eq!(rejection["fault"], fault, "{statement}");
        assert!(rejection["message"].as_str().unwrap().starts_with("while it loads"));
    }
}

#[test]
fn a_fault_in_one_step_does_not_spoil_the_next() {
    let body = "if x.len() == 9 { std::process::abort() } result.fill(|i| a * x[i] + y[i]); Ok(())";
    let sheet = Course::with(body).json("test 00", 1);
    assert_eq!([&sheet["steps"][0]["status"], &sheet["steps"][1]["status"]], ["failed", "passed"]);
}

#[test]
fn no_worker_outlives_the_harness() {
    let course = Course::with("loop { std::hint::black_box(()); }");
    for signal in [Signal::INT, Signal::KILL] {
        let mut harness = course.command("test 00").stdout(Stdio::null()).spawn().unwrap();
        let stat = |pid: &str| fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let is_worker = |pid: &String| {
            stat(pid).contains("(thalweg) ")
                && stat(pid).split(' ').nth(3) == Some(&harness.id().to_string())
        };
        let workers = eventually("two workers", || {
            let all = fs::read_dir("/proc")
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap());
            Some(Vec::from_iter(all.filter(is_worker))).filter(|workers| workers.len() == 2)
        });
        kill_process(Pid::from_child(&harness), signal).unwrap();
        harness.wait().unwrap();
        let has_ended = |pid: &String| stat(pid).is_empty() || stat(pid).contains(") Z ");
        eventually("the workers end", || workers.iter().all(has_ended).then_some(()));
    }
}
