//! An archive of format version 1, which every later Thalweg must read. Never write it again.

use thalweg_archive::Reader;

pub const FILE: &[u8] = include_bytes!("version-1.thw");

fn field() -> Vec<u8> {
    let value = |at: u16| f32::from(2000 + 7 * (at / 12).pow(2) - (at % 12).pow(3) / 3) / 8.0;
    (0..9 * 12).map(value).flat_map(f32::to_ne_bytes).collect()
}

/// Enough for two chunks.
fn ramp() -> Vec<u8> {
    (0..33_000_u64).flat_map(|at| (3 * at).to_ne_bytes()).collect()
}

const PART: [[i16; 2]; 4] = [[1, -1], [2, -2], [300, -300], [i16::MAX, i16::MIN]];

#[test]
fn it_is_read_as_it_was_written() {
    let reader = Reader::new(FILE).unwrap();
    let list = Vec::from_iter(reader.entries().iter().map(|e| format!("{}: {e}", e.name)));
    let part = "part: [1..2, 2..4, 0..2, 5..6] of i16x2[3, 4, 2, 6]";
    let rest = ["field: f32[9, 12]", "ramp: u64[33000]", part, "empty: u8[0, 3]"];
    assert_eq!(list, [&["step: u64", "Δt: f64", "recipe: text"][..], &rest].concat());
    assert_eq!(reader.scalar::<u64>("step").unwrap(), 1200);
    assert_eq!(reader.scalar::<f64>("Δt").unwrap(), 0.1);
    assert_eq!(reader.text("recipe").unwrap(), "flow: ν = 0.02\n");
    assert_eq!(reader.bytes("field").unwrap(), field());
    assert_eq!(reader.bytes("ramp").unwrap(), ramp());
    assert_eq!(reader.bytes("part").unwrap(), bytemuck::bytes_of(&PART));
    assert_eq!(reader.bytes("empty").unwrap(), []);
}
