//! Finding a student by id or alias.

use std::collections::{BTreeSet, HashMap};

use crate::student::Student;

/// The students of a list, by each name that they go by.
#[derive(Default)]
pub struct Directory {
    ids: HashMap<String, usize>,
    /// Ids and aliases, in lower case.
    keys: HashMap<String, BTreeSet<usize>>,
}

/// Whom some names fit.
pub enum Found {
    Nobody,
    /// The student at this place in the list.
    One(usize),
    Several,
}

impl Directory {
    /// Notes the id and aliases of the student at a place in the list.
    pub fn add(&mut self, place: usize, student: &Student) {
        self.ids.entry(student.id.clone()).or_insert(place);
        for key in keys(student) {
            self.keys.entry(key.to_lowercase()).or_default().insert(place);
        }
    }

    /// The student with exactly this id.
    pub fn with_id(&self, id: &str) -> Option<usize> {
        self.ids.get(id).copied()
    }

    /// Whom the names fit. Each is an exact id, or else an id or alias in any case.
    pub fn find<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Found {
        let mut places = BTreeSet::new();
        for name in names.into_iter().map(str::trim) {
            match self.with_id(name) {
                Some(place) => places.extend([place]),
                None => places.extend(self.keys.get(&name.to_lowercase()).into_iter().flatten()),
            }
        }
        match (places.pop_first(), places.is_empty()) {
            (None, _) => Found::Nobody,
            (Some(place), true) => Found::One(place),
            (Some(_), false) => Found::Several,
        }
    }
}

/// A student's id and aliases.
pub fn keys(student: &Student) -> impl Iterator<Item = &str> {
    [&student.id].into_iter().chain(&student.aliases).map(String::as_str)
}
