//! Each form of file gives the right matrix, or a message with the line.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use thalweg_mtx::{Csr, Error, Reader};

const PLAIN: &str = "%%MatrixMarket matrix coordinate real general\n% a comment\n3 2 3\n\
                     3 1 150\n1 2 -0.5\n1 1 2\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Csr, Error> {
    Reader::new("a.mtx", bytes.as_ref())?.read()
}

/// The matrix of a file, whose lines are parted by `|`, as dense rows.
#[track_caller]
fn rows(text: &str) -> Vec<Vec<f64>> {
    let Csr { shape, starts, columns, values } = read(file(text)).unwrap();
    let row = |&[from, to]: &[usize; 2]| {
        let mut cells = vec![0.0; shape[1]];
        (from..to).for_each(|at| cells[columns[at] as usize] = values[at]);
        cells
    };
    starts.array_windows().map(row).collect()
}

fn file(text: &str) -> String {
    format!("%%MatrixMarket matrix {}\n", text.replace('|', "\n"))
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn entries_are_sorted_and_empty_rows_are_kept() {
    let (starts, columns, values) = (vec![0, 2, 2, 3], vec![0, 1, 0], vec![2.0, -0.5, 150.0]);
    assert_eq!(read(PLAIN).unwrap(), Csr { shape: [3, 2], starts, columns, values });
    assert_eq!(read(file("coordinate real general|0 0 0")).unwrap().starts, [0]);
    assert_eq!(read(file("coordinate real general|2 5 0")).unwrap().starts, [0, 0, 0]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let texts = [
        PLAIN.to_uppercase(),
        PLAIN.to_lowercase(),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\n \n\n"),
        PLAIN.replace(' ', " \t "),
        PLAIN.replace("1 2 -", "% among the data\n  1 2 -"),
        PLAIN.replace("150", "1.5D+02").replace("-0.5", "-.5").replace("1 2\n", "1 +2.\n"),
        PLAIN.trim_end().into(),
        format!("\u{feff}{PLAIN}"),
    ];
    let latin_1 = [PLAIN.as_bytes(), b"% caf\xe9\n"].concat();
    let (start, end) = PLAIN.split_at(60);
    let others = [latin_1, gzip(PLAIN), [gzip(start), gzip(end)].concat()];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        assert_eq!(read(&bytes).unwrap(), read(PLAIN).unwrap(), "{}", bytes.escape_ascii());
    }
}

#[test]
fn every_kind_of_matrix() {
    for (text, expected) in [
        ("coordinate real symmetric|2 2 2|1 1 4|2 1 3", [[4, 3], [3, 0]]),
        ("coordinate integer skew-symmetric|2 2 1|2 1 3", [[0, -3], [3, 0]]),
        ("coordinate pattern general|2 2 2|1 2|2 2", [[0, 1], [0, 1]]),
        ("coordinate pattern symmetric|2 2 2|2 1|2 2", [[0, 1], [1, 1]]),
        ("coordinate real general|2 2 3|1 2 5|2 1 1|1 2 -7", [[0, -2], [1, 0]]),
        ("array unsigned-integer general|2 2|1|2|0|4", [[1, 0], [2, 4]]),
        ("array real symmetric|2 2|1|2|3", [[1, 2], [2, 3]]),
        ("array real skew-symmetric|2 2|5", [[0, -5], [5, 0]]),
    ] {
        assert_eq!(rows(text), expected.map(|row| row.map(f64::from)), "{text}");
    }
    assert_eq!(rows("array real general|1 3|1|2|3"), [[1.0, 2.0, 3.0]]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, line, words) in [
        ("coordinate complex general|1 1 1|1 1 1 0", 1, "complex numbers"),
        ("coordinate real hermitian|1 1 0", 1, "`hermitian`"),
        ("coordinate real|1 1 0", 1, "must begin with"),
        ("array pattern general|1 1", 1, "`pattern`"),
        ("coordinate pattern skew-symmetric|1 1 0", 1, "`pattern`"),
        ("coordinate real general\r1 1 0", 1, "CR alone"),
        ("coordinate real general|% only this", 2, "before its size line"),
        ("coordinate real general|2 2", 2, "ROWS COLUMNS ENTRIES"),
        ("coordinate real general|-2 2 0", 2, "`-2` is not a whole number"),
        ("coordinate real symmetric|2 3 0", 2, "not 2 by 3"),
        ("coordinate real general|99999999999999999999999 1 0", 2, "rows, past the limit"),
        ("coordinate real general|1 1 9999999999", 2, "entries, past the limit"),
        ("array real general|200000000 200000000", 2, "entries, past the limit"),
        ("coordinate real general|9 9 2000000000|1 1 1", 3, "after 1 of its 2000000000"),
        ("coordinate real general|2 2 1|1 1 1||2 2 2", 5, "one more"),
        ("coordinate real general|2 2 1|0 1 1", 3, "no row `0`"),
        ("coordinate real general|2 2 1|1 3 1", 3, "columns are 1 to 2"),
        ("coordinate real general|2 2 1|1 1", 3, "ROW COLUMN VALUE"),
        ("coordinate pattern general|2 2 1|1 1 7", 3, "`ROW COLUMN`"),
        ("coordinate real symmetric|2 2 1|1 2 1", 3, "above the diagonal"),
        ("coordinate real skew-symmetric|2 2 1|2 2 1", 3, "on the diagonal"),
        ("coordinate real general|2 2 1|1 1 1.5-102", 3, "not a number"),
        ("coordinate real general|2 2 1|1 1 1,5", 3, "not a number"),
        ("coordinate real general|2 2 1|1 1 1e999", 3, "too large"),
        ("coordinate integer general|2 2 1|1 1 1.5", 3, "not whole"),
    ] {
        let message = read(file(text)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("a.mtx, line {line}: ")), "{text}: {message}");
        assert!(message.contains(words), "{text}: {message}");
    }
}

#[test]
fn other_files_are_told_for_what_they_are() {
    let mut damaged = gzip(PLAIN);
    *damaged.iter_mut().nth_back(6).unwrap() ^= 1;
    for (bytes, words) in [
        (vec![], "empty"),
        (b"\xff\xfe%\0".to_vec(), "UTF-16"),
        (b"\x93NUMPY".to_vec(), ".npy"),
        (gzip([&[0; 257][..], b"ustar\0"].concat()), "tar archive"),
        (gzip(PLAIN)[..40].to_vec(), "cut short"),
        (damaged, "damaged"),
        (vec![b'7'; 2 << 20], "longer than 1 MiB"),
    ] {
        let message = read(bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_path_may_be_a_file_but_not_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mtx.gz");
    std::fs::write(&path, gzip(PLAIN)).unwrap();
    assert_eq!(Reader::open(&path).unwrap().shape(), [3, 2]);
    assert!(Reader::open(folder.path()).err().unwrap().to_string().contains("a folder"));
}
