//! The instructor's side of Thalweg. Nothing in this folder ever reaches students.

mod parallel;
pub mod record;
pub mod staff_files;
pub mod student;
pub mod verify;
