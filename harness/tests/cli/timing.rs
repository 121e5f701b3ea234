//! Ways to cheat the clock earn no point, and a busy machine loses none.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use serde_json::Value;

use crate::course::{Course, RIGHT, library};

fn speed_step(course: &Course) -> Value {
    course.json("bench 00 --repeat 6", 1)["steps"][0].take()
}

#[test]
fn an_answer_kept_from_an_earlier_call_is_wrong() {
    let step = speed_step(&Course::with(
        "static KEPT: std::sync::Mutex<Vec<Option<f32>>> = std::sync::Mutex::new(Vec::new());
        let mut kept = KEPT.lock().unwrap();
        kept.resize(x.len(), None);
        result.fill(|i| *kept[i].get_or_insert(a * x[i] + y[i]));
        Ok(())",
    ));
    assert_eq!(
        (&step["diagnosis"]["fault"], &step["score"]),
        (&"wrong-answer".into(), &0.0.into())
    );
}

#[test]
fn skipping_the_work_of_one_call_in_the_middle_is_seen() {
    let step = speed_step(&Course::with(&format!(
        "static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        if result.tile().start == [0] && CALLS.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 2 {{
            return Ok(());
        }}
        {RIGHT}"
    )));
    assert_eq!(step["diagnosis"]["fault"], "not-finite");
}

#[test]
fn claiming_to_be_done_early_leaves_the_output_unset() {
    let step = speed_step(&Course::with(&format!(
        r##"unsafe extern "C" {{ fn send(to: i32, bytes: *const u8, len: usize, flags: i32) -> isize; }}
        let done = b"{{\"Done\":{{\"calls\":0,\"tiles\":0,\"work\":0,\"span\":0,\"cuts\":[]}}}}\n";
        if result.tile().start == [0] {{
            assert!((3..64).any(|to| unsafe {{ send(to, done.as_ptr(), done.len(), 0) }} > 0));
            std::thread::sleep(std::time::Duration::from_secs(30));
        }}
        {RIGHT}"##
    )));
    assert_eq!(step["diagnosis"]["fault"], "not-finite");
}

#[test]
fn a_clock_that_stands_still_in_the_worker_changes_no_time() {
    let course = Course::with(RIGHT);
    let slow = library(&format!(
        "if result.tile().start == [0] {{ unsafe {{ usleep(50_000) }}; }} {RIGHT}"
    ));
    let patch = r#"unsafe extern "C" { fn usleep(micros: u32) -> i32; }
        #[unsafe(no_mangle)]
        extern "C" fn clock_gettime(_: i32, time: &mut [i64; 2]) -> i32 { *time = [1, 0]; 0 }"#;
    course.write_code(&(slow + patch));
    let sheet = course.json("bench 00 --repeat 2", 0);
    assert!(sheet["steps"][0]["timing"]["seconds"].as_f64().unwrap() >= 0.05, "{sheet}");
}

#[test]
fn inputs_cannot_be_made_writable() {
    let step = speed_step(&Course::with(
        r#"unsafe extern "C" { fn mprotect(start: *const f32, len: usize, rights: i32) -> i32; }
        if result.tile().start == [0] {
            assert_eq!(unsafe { mprotect(&x[0], 4096, 3) }, 0, "the input stays read-only");
        }
        result.fill(|i| a * x[i] + y[i]);
        Ok(())"#,
    ));
    assert!(step["diagnosis"]["message"].as_str().unwrap().contains("the input stays read-only"));
}

#[test]
fn no_speed_earns_more_than_the_steps_points() {
    let lab = thalweg_harness::lab::Lab::read(&Course::with(RIGHT).path("labs/00-saxpy")).unwrap();
    let ramp = lab.step("speed").unwrap().speed.as_ref().unwrap();
    let credits = [0.0, 1e-6, 1e-11_f64.sqrt(), 1e-5, 1e9, f64::INFINITY]
        .map(|speed| (ramp.credit(speed) * 1e3).round());
    assert_eq!(credits, [0.0, 0.0, 500.0, 1000.0, 1000.0, 1000.0]);
}

#[test]
fn a_slow_start_is_not_part_of_the_time() {
    let course = Course::with(RIGHT);
    let constructor = r#"#[used] #[unsafe(link_section = ".init_array")] static AT_LOAD: extern "C" fn() = nap;
        extern "C" fn nap() { std::thread::sleep(std::time::Duration::from_secs(1)) }"#;
    course.write_code(&(library(RIGHT) + constructor));
    let sheet = course.json("bench 00 --repeat 3", 0);
    assert!(sheet["steps"][0]["timing"]["seconds"].as_f64().unwrap() < 1.0, "{sheet}");
}

/// Does a job on one core, while `rivals` threads spin there.
fn crowded<T: Send>(rivals: usize, job: impl FnOnce() -> T + Send) -> T {
    let (done, mut core) = (AtomicBool::new(false), CpuSet::new());
    core.set(sched_getcpu());
    let confine = || sched_setaffinity(None, &core).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..rivals {
            scope.spawn(|| {
                confine();
                while !done.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let result = scope.spawn(|| {
            confine();
            job()
        });
        let result = result.join();
        done.store(true, Relaxed);
        result.unwrap()
    })
}

/// A right `saxpy` that first uses this much time on its core, in its first tile.
fn laborious(milliseconds: u32) -> Course {
    let course = Course::with(&format!(
        r#"unsafe extern "C" {{ safe fn clock() -> i64; }}
        let started = clock();
        while result.tile().start == [0] && clock() - started < {milliseconds} * 1000 {{}}
        {RIGHT}"#
    ));
    course.stdout("test 00 --case saxpy:n=0", 0);
    course
}

#[test]
fn waiting_for_a_core_uses_up_no_time_limit() {
    // Among five rivals, the two runs of the checked tile take some 3 s.
    let course = laborious(250);
    crowded(5, || course.stdout("test 00 --case saxpy:n=1 --on serial", 0));
}

#[test]
fn a_busy_machine_holds_the_points() {
    let course = laborious(30);
    let sheet = crowded(2, || course.json("bench 00 --repeat 1", 0));
    assert_eq!([&sheet["score"], &sheet["held"]], [0.0, 30.0], "{sheet}");
    assert!(sheet["steps"][0]["note"].as_str().unwrap().starts_with("machine busy"));
}
