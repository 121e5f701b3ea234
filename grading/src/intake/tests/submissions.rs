//! The many ways in which students send the same work.

use super::*;

fn both_files() -> Result<Files, Problem> {
    Ok(Files::from([("src/lib.rs".into(), LIB.into()), ("answers.md".into(), ANSWERS.into())]))
}

#[test]
fn the_files_are_found_wherever_they_lie_and_however_they_are_renamed() {
    for (code, answers) in [
        ("src/lib.rs", "answers.md"),
        ("mon devoir é/作业/src/lib.rs", "mon devoir e\u{301}/answers.md"),
        ("03-gemm (1)/src/lib.rs", "03-gemm (1)/answers.md"),
        ("01-ann/03-gemm/src/lib.rs", "answers.md"),
        ("lib-1.rs", "answers-12.md"),
        ("lib (1)-2.rs", "answers - Copy.md"),
        ("Lib.rs", "ANSWERS.MD"),
        ("lib.rs.txt", "answers.md-1.txt"),
        ("lib-3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a9b.rs", "answers.md.md"),
    ] {
        let tree = [(code, LIB), (answers, ANSWERS), ("mylib.rs", OTHER), ("lib.rs.bak", OTHER)];
        assert_eq!(submit(&tree), both_files(), "{code}");
    }
}

#[test]
fn archives_are_opened() {
    let tree = [("03-gemm/src/lib.rs", LIB), ("./03-gemm/answers.md", ANSWERS)];
    for (name, archive) in [
        ("03-gemm.zip", zip(&tree)),
        ("work.tar.gz", tar_gz(&tree, &[])),
        ("work.tar-1.gz", tar_gz(&tree, &[])),
        ("twice.ZIP", zip(&[("inner.tgz", &tar_gz(&tree, &[]))])),
        ("windows.zip", zip(&[("work\\src\\lib.rs", LIB), ("work\\answers.md", ANSWERS)])),
    ] {
        assert_eq!(submit(&[(name, &archive)]), both_files(), "{name}");
    }
}

#[test]
fn the_whole_course_gives_this_labs_files() {
    let tree = [
        ("thalweg/labs/03-gemm/src/lib.rs", LIB),
        ("thalweg/labs/03-gemm/answers.md", ANSWERS),
        ("thalweg/labs/03-gemm/src/._lib.rs", OTHER),
        ("thalweg/labs/03-gemm/target/package/src/lib.rs", OTHER),
        ("thalweg/labs/00-saxpy/src/lib.rs", OTHER),
        ("thalweg/labs/example/answers.md", OTHER),
        ("thalweg/framework/runtime/src/lib.rs", OTHER),
        ("thalweg/harness/src/lib.rs", OTHER),
        ("thalweg/.git/lib.rs", OTHER),
        ("__MACOSX/thalweg/lib.rs", OTHER),
    ];
    assert_eq!(submit(&tree), both_files());
    assert_eq!(submit(&[("all.tar.gz", &tar_gz(&tree, &[]))]), both_files());
    assert!(matches!(submit(&tree[2..]), Err(Problem::Missing(_))));
}

#[test]
fn line_ends_and_byte_order_marks_make_no_difference() {
    let windows = format!("\u{feff}{}", str::from_utf8(LIB).unwrap().replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let copies = [("a/lib.rs", windows.as_bytes()), ("b/lib.rs", &utf16), ("c/lib.rs", LIB)];
    assert_eq!(submit(&copies), Ok(only_code(LIB)));
}

#[test]
fn two_different_files_are_ambiguous() {
    let says = "ann/lib-1.rs and ann/src/lib.rs are different, and either could be src/lib.rs";
    assert_eq!(
        submit(&[("src/lib.rs", LIB), ("lib-1.rs", OTHER)]),
        Err(Problem::Ambiguous(says.into()))
    );
}

#[test]
fn two_entries_of_one_name_are_ambiguous_if_they_differ() {
    let twice = |second| {
        let mut bytes = zip(&[("lib.rs", LIB), ("lib.rz", second)]);
        while let Some(at) = bytes.windows(6).position(|name| name == b"lib.rz") {
            bytes[at + 5] = b's';
        }
        submit(&[("work.zip", &bytes)])
    };
    assert!(matches!(twice(OTHER), Err(Problem::Ambiguous(_))));
    assert_eq!(twice(LIB), Ok(only_code(LIB)));
}

#[test]
fn another_labs_file_is_not_taken() {
    let saxpy = b"//! Lab 00: a first function.\n";
    let says = "it has no src/lib.rs for 03-gemm. It holds ann/00-saxpy/src/lib.rs, \
                ann/lib.rs (its first line names another lab), ann/work.7z, ann/answers.md";
    let tree =
        [("00-saxpy/src/lib.rs", LIB), ("lib.rs", saxpy), ("work.7z", b""), ("answers.md", b"")];
    assert_eq!(submit(&tree), Err(Problem::Missing(says.into())));
}

#[test]
fn a_first_line_left_from_another_lab_does_no_harm() {
    for (path, code) in
        [("03-gemm/src/lib.rs", "//! Lab 00\n"), ("lib.rs", "//! Lab 00\nfn gemm() {}\n")]
    {
        assert_eq!(submit(&[(path, code.as_bytes())]), Ok(only_code(code.as_bytes())));
    }
}

#[test]
fn editable_files_of_one_name_are_told_apart_by_their_folders() {
    let editable = ["src/lib.rs", "src/cpu/mod.rs", "src/gpu/mod.rs"].map(String::from);
    let class = folder(&[("ann/lib.rs", b"0"), ("ann/cpu/mod.rs", b"1"), ("ann/gpu/mod.rs", b"2")]);
    let mut texts = Vec::new();
    read(class.path(), "03-gemm", &editable, &mut |_, files| {
        texts = editable.iter().flat_map(|path| files[path].bytes()).collect();
        Ok(())
    })
    .unwrap();
    assert_eq!(texts, b"012");
}
