//! `thalweg run`, on files.

use insta::assert_snapshot;
use thalweg::{Data, Element};

use crate::course::{Course, RIGHT};

pub fn save<T: Element>(course: &Course, file: &str, shape: &[usize], values: &[T]) {
    thalweg_npy::write(&course.path(file), &Data::new(shape, values).unwrap()).unwrap();
}

#[test]
fn files_of_other_number_types_give_the_right_file() {
    let course = Course::with(RIGHT);
    save(&course, "x.npy", &[3000], &Vec::from_iter((0..3000).map(f64::from)));
    save(&course, "y.npy", &[3000], &[7_i64; 3000]);
    for device in ["serial", "cpu"] {
        let answer = course.json(
            &format!("run 00 y=y.npy a=-0.5 x=x.npy --out {device} --on {device} --repeat 3"),
            0,
        );
        assert!(answer["seconds"].as_f64().unwrap() > 0.0);
        let result =
            thalweg_npy::read(&course.path(device).join("result.npy"), f32::TYPE, 1).unwrap();
        assert_eq!(result.values::<f32>(), Vec::from_iter((0..3000).map(|i| 7.0 - i as f32 / 2.0)));
    }
}

#[test]
fn a_failing_function_writes_no_file() {
    let course = Course::with("todo!()");
    save(&course, "x.npy", &[2], &[1.0_f32; 2]);
    assert_eq!(
        course.json("run 00 a=1 x=x.npy y=x.npy --out out", 1)["diagnosis"]["fault"],
        "not-written"
    );
    assert!(!course.path("out/result.npy").exists());
}

#[test]
fn bad_inputs_are_named() {
    let course = Course::with(RIGHT);
    save(&course, "two.npy", &[2], &[1.0_f32; 2]);
    save(&course, "three.npy", &[3], &[1.0_f32; 3]);
    save(&course, "table.npy", &[2, 3], &[1.0_f32; 6]);
    let whole = std::fs::read(course.path("three.npy")).unwrap();
    course.write("short.npy", &whole[..whole.len() - 1]);
    course.write("text.npy", "1, 2, 3");
    let inputs = [
        "a=1 x=two.npy y=three.npy",
        "a=1 x=table.npy y=two.npy",
        "a=1 x=short.npy y=three.npy",
        "a=1 x=text.npy y=three.npy",
        "a=1 x=absent.npy y=three.npy",
        "a=1,5 x=two.npy y=two.npy",
        "a=1e99 x=two.npy y=two.npy",
        "a=1 x=two.npy",
        "a=1 x=two.npy z=two.npy",
        "1 two.npy two.npy",
    ];
    let refusal =
        |inputs| format!("$ {inputs}\n{}", course.refusal(&format!("run 00 {inputs} --out out")));
    assert_snapshot!(inputs.map(refusal).concat());
}
