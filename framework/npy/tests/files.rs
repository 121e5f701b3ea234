//! Files that are built byte by byte, as NumPy's description of the format has them.

use std::fs;
use std::path::Path;

use tempfile::{NamedTempFile, tempdir};
use thalweg::abi::Block;
use thalweg::{Data, Element, Shape, Type};
use thalweg_npy::{BoxReader, BoxWriter};

fn with_header(version: u8, header: &str, values: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), values].concat()
}

fn in_order(fortran: &str, descr: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    with_header(1, &header, values)
}

fn npy(descr: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    in_order("False", &format!("'{descr}'"), shape, values)
}

/// The little-endian bytes of some numbers.
macro_rules! bytes {
    ($($value:expr),+) => { &[$($value.to_le_bytes()),+].concat() };
}

fn read(bytes: &[u8], element: Type, rank: usize) -> Result<Data, String> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    thalweg_npy::read(file.path(), element, rank).map_err(|error| {
        let named = format!("{}: ", file.path().display());
        error.to_string().strip_prefix(&named).expect("an error names its file").into()
    })
}

fn values<T: Element>(bytes: &[u8]) -> Vec<T> {
    read(bytes, T::TYPE, 1).unwrap().values().to_vec()
}

#[track_caller]
fn refused<T: Element>(bytes: &[u8], rank: usize, reason: &str) {
    let message = read(bytes, T::TYPE, rank).unwrap_err();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn every_type_and_rank_comes_back() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("x.npy");
    let shapes: [&[usize]; 5] = [&[5], &[2, 0], &[2, 3], &[3, 1, 2], &[2, 3, 4, 5]];
    for (kind, bits) in b"uif".iter().flat_map(|&kind| [8, 16, 32, 64].map(|bits| (kind, bits))) {
        let elements = [1, 2, 4].map(|width| Type { kind, bits, width });
        for (element, shape) in elements.iter().flat_map(|&e| shapes.map(|shape| (e, shape))) {
            if element.is_valid() {
                let mut data = Data::zeros(element, shape).unwrap();
                data.bytes_mut().iter_mut().enumerate().for_each(|(i, byte)| *byte = i as u8);
                thalweg_npy::write(&path, &data).unwrap();
                assert_eq!(thalweg_npy::read(&path, element, shape.len()).unwrap(), data);
            }
        }
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "no temporary file is left");
}

#[test]
fn a_vector_is_written_as_a_last_axis() {
    let file = NamedTempFile::new().unwrap();
    thalweg_npy::write(file.path(), &Data::new([1], &[[1_u8, 2, 3, 4]]).unwrap()).unwrap();
    let header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 4), }";
    let expected = with_header(1, &format!("{header:<117}\n"), &[1, 2, 3, 4]);
    assert_eq!(fs::read(file.path()).unwrap(), expected);
}

#[test]
fn headers_of_every_version_and_spelling() {
    let terse = r#"{"shape":(2L,),"fortran_order":False,"descr":">i2"}"#;
    let spaced = "{ 'fortran_order' : True , 'descr' : '>i2' , 'shape' : ( 2 , ) }   \n";
    for (version, header) in [(1, terse), (2, spaced), (3, terse)] {
        let file = with_header(version, header, &[1, 2, 255, 254, 99]);
        assert_eq!(values::<i16>(&file), [258, -2]);
        assert_eq!(values::<f32>(&file), [258.0, -2.0]);
    }
}

#[test]
fn fortran_order_becomes_row_major() {
    let [l, m, n, width] = [35, 3, 37, 2];
    let mut stored = vec![0_u32; l * m * n * width];
    for position in 0..stored.len() {
        let index = [position / width / n / m, position / width / n % m, position / width % n];
        stored[index[0] + l * (index[1] + m * (index[2] + n * (position % width)))] =
            position as u32;
    }
    let bytes = Vec::from_iter(stored.iter().flat_map(|value| value.to_be_bytes()));
    let file = in_order("True", "'>u4'", "(35, 3, 37, 2)", &bytes);
    for (element, rank) in [(u32::TYPE, 4), (<[u32; 2]>::TYPE, 3)] {
        let data = read(&file, element, rank).unwrap();
        assert!(data.values::<u32>().iter().copied().eq(0..stored.len() as u32));
    }
}

#[test]
fn complex_numbers_stay_in_pairs() {
    let parts = bytes![1_f64, -1_f64, 2_f64, -2_f64, 3_f64, -3_f64, 4_f64, -4_f64];
    let file = in_order("True", "'<c16'", "(2, 2)", parts);
    let expected = [1_f32, 3.0, 2.0, 4.0].map(|x| [x, -x]);
    assert_eq!(read(&file, <[f32; 2]>::TYPE, 2).unwrap(), Data::new([2, 2], &expected).unwrap());
    refused::<f64>(&file, 2, "complex numbers, but f64 is needed");
}

#[test]
fn values_that_fit_are_converted() {
    let doubles = npy("<f8", "(3,)", bytes![0.1_f64, f64::NEG_INFINITY, 1e-300_f64]);
    assert_eq!(values::<f32>(&doubles), [0.1, f32::NEG_INFINITY, 0.0]);
    let halves = npy("<f2", "(4,)", bytes![0xc100_u16, 0x7bff_u16, 1_u16, 0x7c00_u16]);
    assert_eq!(values::<f32>(&halves), [-2.5, 65504.0, 2_f32.powi(-24), f32::INFINITY]);
    assert_eq!(values::<f64>(&npy("|b1", "(2,)", &[1, 0])), [1.0, 0.0]);
    assert_eq!(values::<i8>(&npy("<i8", "(2,)", bytes![-128_i64, 127_i64])), [-128, 127]);
    assert_eq!(values::<u64>(&npy("<f4", "(1,)", bytes![2_f32.powi(63)])), [1 << 63]);
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    let integers = bytes![1_i32, 300_i32, 2_i32, -3_i32];
    refused::<u8>(&npy("<i4", "(2, 2)", integers), 2, "at [0, 1] is 300, which u8 cannot hold");
    refused::<u8>(&in_order("True", "'<i4'", "(2, 2)", integers), 2, "at [1, 0] is 300");
    refused::<u64>(&npy("<i4", "(4,)", integers), 1, "at [3] is -3");
    refused::<i32>(&npy("<f4", "(1,)", bytes![1.1_f32]), 1, "is 1.1, which");
    refused::<i32>(&npy("<f4", "(1,)", bytes![f32::NAN]), 1, "is NaN");
    refused::<i64>(&npy("<f8", "(1,)", bytes![2_f64.powi(63)]), 1, "i64 cannot hold");
    refused::<f32>(&npy("<f8", "(1,)", bytes![1e39_f64]), 1, "is 1e39");
    let long = [vec![0; 20_000], vec![200]].concat();
    refused::<i8>(&npy("|u1", "(20001,)", &long), 1, "at [20000] is 200");
}

#[test]
fn a_wrong_shape_is_explained() {
    let file = npy("|u1", "(2, 3)", &[0; 6]);
    refused::<u8>(&file, 1, "the shape (2, 3), but an array of the shape (n,)");
    refused::<[u8; 4]>(&file, 1, "the shape (n, 4)");
    refused::<u8>(&npy("|u1", "()", &[0]), 2, "the shape (), but an array of the shape (m, n)");
}

#[test]
fn other_contents_are_explained() {
    let files = [
        (npy("<U3", "(1,)", &[0; 12]), "strings"),
        (npy("|O", "(1,)", b"\x80\x04"), "pickled"),
        (npy("<M8[s]", "(1,)", &[0; 8]), "dates"),
        (in_order("False", "[('shape', '<f4')]", "(1,)", &[0; 4]), "structured"),
        (npy("<f4", "(-1,)", &[]), "no valid `shape`"),
        (npy("<f4", "(1000000000000,)", &[0; 4]), "only 4 bytes follow"),
        (npy("<f4", "(4294967296, 4294967296)", &[]), "only 0 bytes follow"),
        (with_header(4, "{}", &[]), "version 4"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".to_vec(), "inside its header"),
        (b"PK\x03\x04....".to_vec(), ".npz"),
        (b"\x80\x04\x95....".to_vec(), "pickle"),
        (b"1.0, 2.0\n".to_vec(), "text"),
        (vec![0; 100], "not a .npy file"),
        (vec![], "empty"),
    ];
    files.iter().for_each(|(file, reason)| refused::<f32>(file, 1, reason));
}

#[test]
fn a_file_that_ends_anywhere_early_is_refused() {
    let file = npy("<i2", "(2,)", &[0; 4]);
    (6..file.len()).for_each(|end| refused::<i16>(&file[..end], 1, "cut short"));
}

#[test]
fn bad_paths_are_explained() {
    let folder = tempdir().unwrap();
    let read = |path: &Path| thalweg_npy::read(path, f32::TYPE, 1).unwrap_err().to_string();
    let missing = folder.path().join("missing/x.npy");
    assert!(read(folder.path()).contains("it is a folder"));
    assert!(read(&missing).contains("x.npy: No such file"));
    let error = thalweg_npy::write(&missing, &Data::new([1], &[1_u8]).unwrap()).unwrap_err();
    assert!(
        error.to_string().contains("x.npy: it cannot be written: there is no folder"),
        "{error}"
    );
}

/// Every box of an array of three axes that has a cell.
fn boxes(shape: [usize; 3]) -> impl Iterator<Item = Block> {
    let all = Block::whole([shape[0], shape[1], shape[2], 1]);
    let block = |start, last: [usize; 4]| Block { start, end: last.map(|index| index + 1) };
    let boxes = all.cells().flat_map(move |start| all.cells().map(move |last| block(start, last)));
    boxes.filter(|block| !block.is_empty())
}

#[test]
fn a_box_holds_what_the_whole_array_holds_there() {
    let numbers = Vec::from_iter((0..48_i16).flat_map(i16::to_be_bytes));
    for order in ["False", "True"] {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, in_order(order, "'>i2'", "(3, 2, 4, 2)", &numbers)).unwrap();
        let whole = thalweg_npy::read(file.path(), <[f32; 2]>::TYPE, 3).unwrap();
        let reader = BoxReader::open(file.path(), <[f32; 2]>::TYPE, 3).unwrap();
        for block in boxes([3, 2, 4]) {
            let cell = |at| whole.values::<[f32; 2]>()[whole.shape().block().position(at)];
            let expected = Vec::from_iter(block.cells().map(cell));
            assert_eq!(reader.read(block).unwrap().values::<[f32; 2]>(), expected, "{block:?}");
        }
    }
}

#[test]
fn a_bad_value_in_a_box_is_named_by_its_place_in_the_file() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, npy("<i2", "(2, 3)", bytes![0_i16, 1_i16, 2_i16, 3_i16, 4_i16, -5_i16]))
        .unwrap();
    let reader = BoxReader::open(file.path(), u8::TYPE, 2).unwrap();
    let error = reader.read(Block { start: [1, 1, 0, 0], end: [2, 3, 1, 1] }).unwrap_err();
    assert!(error.to_string().contains("the value at [1, 2] is -5"), "{error}");
}

#[test]
fn a_written_box_changes_only_its_own_cells() {
    let (file, shape) = (NamedTempFile::new().unwrap(), Shape::new(&[3, 2, 4]).unwrap());
    let value = |at| [shape.block().position(at) as u8, 9];
    for block in boxes([3, 2, 4]) {
        BoxWriter::create(file.path(), <[u8; 2]>::TYPE, shape).unwrap();
        let writer = BoxWriter::open(file.path(), <[u8; 2]>::TYPE, shape).unwrap();
        writer.write(block, &Vec::from_iter(block.cells().flat_map(value))).unwrap();
        let cell = |at| if block.contains(at) { value(at) } else { [0; 2] };
        let found = thalweg_npy::read(file.path(), <[u8; 2]>::TYPE, 3).unwrap();
        assert_eq!(found.values::<[u8; 2]>(), Vec::from_iter(shape.block().cells().map(cell)));
    }
}
