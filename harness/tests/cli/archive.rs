//! `thalweg archive`, run in an empty folder that is no course.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use thalweg::{Data, Element};
use thalweg_archive::{Entry, Reader};
use thalweg_function::abi::Block;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const NASTY: &str = "../\x1b[2J\nx";

struct Folder(TempDir);

impl Folder {
    /// A folder with `all.thw`, which has an entry of every sort.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        thalweg_archive::save(&folder.path("all.thw"), |writer| {
            writer.scalar("step", 7_u64)?;
            writer.scalar("wind", [0.5_f32, -1.0])?;
            writer.text("recipe", "π = 3\n")?;
            writer.array("bodies", <[u8; 4]>::TYPE, &[2], &[1, 2, 3, 4, 5, 6, 7, 8])?;
            writer.array(NASTY, i16::TYPE, &[0, 3], &[])?;
            let block = Block { start: [2, 0, 0, 0], end: [3, 3, 1, 1] };
            writer.entry(
                &Entry { block, ..Entry::new("part", u8::TYPE, &[4, 3]) },
                block,
                &[7, 8, 9],
            )
        })
        .unwrap();
        folder
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    /// What a command prints, on standard error if it must be refused.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_thalweg"));
        command.arg("archive").args(arguments.split(' ')).current_dir(self.path("")).env_clear();
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap()
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, reason: &str) {
        let message = self.run(arguments, 2);
        assert!(message.contains(reason), "{message}");
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"), 0)).unwrap()
    }
}

#[test]
fn a_list_shows_each_entry_on_one_plain_line() {
    let folder = Folder::new();
    let list = folder.run("list all.thw", 0);
    assert_eq!((list.lines().count(), list.contains('\x1b')), (8, false), "{list}");
    for shown in [r"../\u{1b}[2J\nx", "u8x4[2]", "[2..3, 0..3] of u8[4, 3]", "f32x2 ", "text"] {
        assert!(list.contains(shown), "{list}");
    }
    let entries = &folder.json("list all.thw")["entries"];
    assert_eq!(entries[4]["name"], NASTY);
    let stored = Reader::open(&folder.path("all.thw")).unwrap().stored_bytes("part").unwrap();
    let part = json!({ "name": "part", "kind": "array", "element": "u8", "width": 1, "bytes": 3,
        "shape": [4, 3], "start": [2, 0], "end": [3, 3], "stored_bytes": stored });
    assert_eq!(entries[5], part);
}

#[test]
fn everything_survives_a_trip_through_an_npz() {
    let folder = Folder::new();
    for (flag, method) in
        [("", CompressionMethod::Stored), (" --compress", CompressionMethod::Deflated)]
    {
        folder.run(&format!("unpack all.thw --out all.npz{flag}"), 0);
        let mut zip = ZipArchive::new(File::open(folder.path("all.npz")).unwrap()).unwrap();
        assert_eq!(zip.by_name("bodies.npy").unwrap().compression(), method);
        folder.run("pack all.npz --out again.thw", 0);
        assert_eq!(folder.bytes("again.thw"), folder.bytes("all.thw"));
    }
}

#[test]
fn unpacked_files_stay_in_their_folder() {
    let folder = Folder::new();
    let files =
        ["step.npy", "wind.npy", "recipe.txt", "bodies.npy", "%2E.%2F%1B%5B2J%0Ax.npy", "part.npy"];
    assert_eq!(
        folder.json("unpack all.thw --out out")["files"],
        json!(files.map(|f| format!("out/{f}")))
    );
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), files.len());
    assert_eq!(folder.bytes("out/recipe.txt"), "π = 3\n".as_bytes());
    let part = thalweg_npy::read(&folder.path("out/part.npy"), u8::TYPE, 2).unwrap();
    assert_eq!(part, Data::new([1, 3], &[7_u8, 8, 9]).unwrap());
}

#[test]
fn an_npy_keeps_its_type_and_may_be_taken_as_vectors() {
    let folder = Folder::new();
    let data = Data::new([3], &[[1.0_f32, 2.0], [3.0, 4.0], [5.0, 6.0]]).unwrap();
    thalweg_npy::write(&folder.path("v.npy"), &data).unwrap();
    for (flag, holds) in [("", "f32[3, 2]"), (" --vector v", "f32x2[3]")] {
        folder.run(&format!("pack v.npy --out v.thw{flag}"), 0);
        let reader = Reader::open(&folder.path("v.thw")).unwrap();
        assert_eq!(reader.entry("v").unwrap().to_string(), holds);
        folder.run("unpack v.thw --out back.npy", 0);
        assert_eq!(folder.bytes("back.npy"), folder.bytes("v.npy"));
    }
    folder.refuses("pack v.npy --out v.thw --vector w", "names no array");
    folder.refuses("pack v.npy v.npy --out v.thw", "two entries are named \"v\"");
    folder.refuses("unpack all.thw --out all.npy", "holds one array");
}

#[test]
fn an_input_is_never_written_over() {
    let folder = Folder::new();
    let before = folder.bytes("all.thw");
    fs::hard_link(folder.path("all.thw"), folder.path("step.npy")).unwrap();
    std::os::unix::fs::symlink("all.thw", folder.path("link.npz")).unwrap();
    folder.refuses("unpack step.npy --out .", "is an input");
    folder.refuses("unpack all.thw --out link.npz", "is an input");
    folder.refuses("pack link.npz --out ./all.thw", "is an input");
    folder.refuses("pack --out step.npy other.npy", "name of a NumPy file");
    assert_eq!([folder.bytes("all.thw"), folder.bytes("step.npy")], [before.clone(), before]);
}

#[test]
fn a_damaged_archive_is_named_and_leaves_no_files() {
    let folder = Folder::new();
    assert!(folder.run("check all.thw", 0).ends_with("Every checksum holds.\n"));
    let mut bytes = folder.bytes("all.thw");
    fs::write(folder.path("short.thw"), &bytes[..bytes.len() - 1]).unwrap();
    folder.refuses("list short.thw", "short.thw: it is cut short");
    bytes[20] ^= 1;
    fs::write(folder.path("bad.thw"), bytes).unwrap();
    folder.refuses("check bad.thw", "bad.thw: it is damaged: chunk 0 of \"step\"");
    folder.refuses("unpack bad.thw --out out", "fails its checksum");
    assert!(!folder.path("out").exists());
    folder.refuses("list .", "a folder");
}

#[test]
fn a_damaged_npz_is_refused_and_the_earlier_archive_is_kept() {
    let folder = Folder::new();
    let before = folder.bytes("all.thw");
    let npz = |shape: usize| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        zip.start_file("x.npy", options).unwrap();
        thalweg_npy::write_to(&mut zip, u8::TYPE, &[shape], &[]).unwrap();
        zip.write_all(b"~~~~").unwrap();
        zip.finish().unwrap().into_inner()
    };
    let mut flipped = npz(4);
    let at = flipped.windows(4).position(|bytes| bytes == b"~~~~").unwrap();
    flipped[at] ^= 1;
    for (bytes, reason) in [
        (flipped, "checksum"),
        (npz(1 << 40), "\"x.npy\": it is cut short"),
        (npz(4)[..100].to_vec(), "x.npz: it is cut short"),
    ] {
        fs::write(folder.path("x.npz"), bytes).unwrap();
        folder.refuses("pack x.npz --out all.thw", reason);
        assert_eq!(folder.bytes("all.thw"), before);
    }
}
