//! Who is in the class, and which submission counts for each.
//!
//! Nothing is guessed. A name that fits nobody, or several, becomes a warning.

use super::class::{Class, Terms};
use super::directory::{Directory, Found, keys};
use super::roster::{Listing, Roster};
use super::submission::Submission;
use crate::student::Student;

/// One student.
#[derive(Default)]
pub struct Person {
    pub student: Student,
    pub terms: Terms,
    /// The place of the submission that counts.
    pub submission: Option<usize>,
    /// What the instructor should look at.
    pub attention: Vec<String>,
    partner: Option<usize>,
    is_on_roster: bool,
}

/// The class.
#[derive(Default)]
pub struct People {
    pub all: Vec<Person>,
    /// What the class file or the roster says that could not be used.
    pub warnings: Vec<String>,
    directory: Directory,
}

impl People {
    /// Joins the owners of the submissions, the roster, and the students of the class file.
    pub fn gather(submissions: &[Submission], class: &Class) -> Self {
        let mut people = Self { all: Vec::with_capacity(submissions.len()), ..Self::default() };
        people.add_owners(submissions);
        if let Some(roster) = &class.roster {
            people.add_roster(roster);
        }
        // With no roster, a partner who handed nothing in is known from nowhere else.
        for name in class.students.values().filter_map(|terms| terms.partner.as_deref()) {
            if class.roster.is_none() && matches!(people.directory.find([name]), Found::Nobody) {
                let place = people.add(&Student { id: name.trim().into(), ..Student::default() });
                people.flag(place, "is known only as a partner: check the id".into());
            }
        }
        for (name, terms) in &class.students {
            if let Some(place) = people.find(name, "a student in the class file") {
                people.set(place, terms);
            }
        }
        (0..people.all.len()).for_each(|place| people.pair(place));
        (0..people.all.len()).for_each(|place| people.share(place, submissions));
        people
    }

    fn add_owners(&mut self, submissions: &[Submission]) {
        for (index, submission) in submissions.iter().enumerate() {
            for student in &submission.entry.students {
                let known = self.directory.with_id(&student.id);
                let place = known.unwrap_or_else(|| self.add(student));
                match self.code(place, submissions) {
                    None => self.all[place].submission = Some(index),
                    Some(first) if first == index || submission.is_missing() => {}
                    Some(first) => {
                        let counted = if submission.id() == student.id { index } else { first };
                        let id = submissions[counted].id();
                        self.all[place].submission = Some(counted);
                        self.flag(place, format!("is in two submissions: that of {id} counts"));
                    }
                }
            }
        }
    }

    fn add_roster(&mut self, roster: &Roster) {
        let unused = |heading| format!("The roster's column `{heading}` is not used.");
        self.warnings.extend(roster.unused.iter().map(unused));
        for Listing { line, student, terms } in &roster.listings {
            let place = match self.directory.find(keys(student)) {
                Found::Nobody => self.add(student),
                Found::One(place) if !self.all[place].is_on_roster => place,
                Found::One(_) | Found::Several => {
                    self.warnings.push(format!(
                        "Line {line} of the roster is not used: `{}` fits several students, or \
                         one on an earlier line.",
                        student.id
                    ));
                    continue;
                }
            };
            self.directory.add(place, student);
            let person = &mut self.all[place];
            let is_new = |key: &&str| keys(&person.student).all(|known| known != *key);
            let aliases = Vec::from_iter(keys(student).filter(is_new).map(String::from));
            person.student.aliases.extend(aliases);
            if !student.name.is_empty() {
                person.student.name.clone_from(&student.name);
            }
            (person.is_on_roster, person.terms) = (true, terms.clone());
        }
        for person in self.all.iter_mut().filter(|person| !person.is_on_roster) {
            person.attention.push("is not on the roster".into());
        }
    }

    fn set(&mut self, place: usize, terms: &Terms) {
        if self.all[place].terms.update(terms) {
            self.flag(place, "has two values for one key: the class file's counts".into());
        }
    }

    /// Makes a pair. It is enough that one names the other.
    fn pair(&mut self, place: usize) {
        let Some(name) = self.all[place].terms.partner.clone() else { return };
        let role = format!("the partner of {}", self.all[place].student.id);
        let Some(other) = self.find(&name, &role) else { return };
        let is_free = |one: usize, mate| self.all[one].partner.is_none_or(|taken| taken == mate);
        if place != other && is_free(place, other) && is_free(other, place) {
            (self.all[place].partner, self.all[other].partner) = (Some(other), Some(place));
        } else {
            let rule = "a pair is two students, and each is in one pair";
            self.warnings.push(format!("`{name}`, {role}, is not used: {rule}."));
        }
    }

    /// Gives a student without code the partner's. If both handed code in, each keeps their own.
    fn share(&mut self, place: usize, submissions: &[Submission]) {
        let Some(partner) = self.all[place].partner else { return };
        match (self.code(place, submissions), self.code(partner, submissions)) {
            (None, Some(theirs)) => self.all[place].submission = Some(theirs),
            (Some(own), Some(theirs)) if own != theirs => {
                self.flag(place, "both partners handed in code: each keeps their own".into());
            }
            _ => {}
        }
    }

    /// A student's terms. One not given is taken from those who share the submission, if they agree.
    pub fn terms(&self, person: &Person) -> Terms {
        let shares =
            |other: &&Person| other.submission.is_some_and(|it| Some(it) == person.submission);
        let value = |of: fn(&Terms) -> Option<f64>| {
            let mut given = self.all.iter().filter(shares).filter_map(|other| of(&other.terms));
            of(&person.terms).or(given.next().filter(|&first| given.all(|next| next == first)))
        };
        Terms {
            partner: None,
            extension: value(|terms| terms.extension),
            days_late: value(|terms| terms.days_late),
            written: value(|terms| terms.written),
        }
    }

    /// The student's submission, if it holds code.
    fn code(&self, place: usize, submissions: &[Submission]) -> Option<usize> {
        self.all[place].submission.filter(|&index| !submissions[index].is_missing())
    }

    fn find(&mut self, name: &str, role: &str) -> Option<usize> {
        let whom = match self.directory.find([name]) {
            Found::One(place) => return Some(place),
            Found::Nobody => "nobody",
            Found::Several => "several students",
        };
        self.warnings.push(format!("`{name}`, {role}, fits {whom}. Use an id from grades.csv."));
        None
    }

    fn add(&mut self, student: &Student) -> usize {
        self.directory.add(self.all.len(), student);
        self.all.push(Person { student: student.clone(), ..Person::default() });
        self.all.len() - 1
    }

    fn flag(&mut self, place: usize, reason: String) {
        self.all[place].attention.push(reason);
    }
}
