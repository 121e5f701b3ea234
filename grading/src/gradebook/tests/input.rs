//! Class files and rosters, as people and spreadsheets save them.

use crate::gradebook::Class;
use crate::gradebook::fixtures::*;
use crate::gradebook::table::number;

const CLASS: &str = "written_points = 10\nroster = 'roster.csv'";

fn refusal(class: &str, roster: &[u8]) -> String {
    let folder = Folder::new(&[]);
    folder.write("roster.csv", roster);
    let class = Class::read(&folder.write("class.toml", class));
    format!("{:#}", class.err().expect("it is refused"))
}

#[test]
fn rosters_of_every_dialect_give_the_same_marks() {
    let rosters = [
        "student,written\ns1,7.5\ns2,\n",
        "\u{feff}Student;Written\r\n\r\ns1;7,5\r\n;\r\ns2",
        "Lab 3\n\n written \t student \t\n 7,5 \t S1@example.edu \t\n\ts2\t",
        "sep=;\rstudent;days late;written\r\"s1\";0;\"7.50\"\rs2;;",
        "Student,ID,SIS Login ID,Section,written\n  Points Possible,,,,\nA,11,s1,X,\"7,5\"\n\
         B,s2,,X,\n\"Student, Test\",99,,X,",
    ];
    let folder = Folder::new(&[graded("s1", 80.0)]);
    for roster in rosters {
        folder.write("roster.csv", roster);
        folder.publish(CLASS);
        assert_eq!(folder.grades(), ["s1,graded,87.5,0,110", "s2,missing,0,0,110"], "{roster}");
    }
}

#[test]
fn a_moodle_worksheet_serves_as_a_roster() {
    let folder = Folder::new(&[graded("s1", 80.0)]);
    folder.write(
        "roster.csv",
        "Identificador,Nombre completo,Correo,Estado,Calificación,Calificación máxima,\
         Última modificación (calificación)\n\
         Participante7,First,s1@example.edu,,,100,-\nParticipante8,Second,,,,100,-",
    );
    folder.publish("roster = 'roster.csv'");
    assert_says(folder.read("grades.csv"), &["\n8,Second,missing,0,", "\ns1,First,graded,80,"]);
}

#[test]
fn a_bad_roster_gets_its_line_its_value_and_the_fix() {
    let cases: [(&[u8], &[&str]); 9] = [
        (b"student,written\r\n\r\ns1,good", &["line 3", "`good`", "like 7.5"]),
        (b"student,written\ns1,11", &["line 2", "is 11", "from 0 to 10"]),
        (b"student,written\ns1,7,5", &["line 2", "`5`", "quotes"]),
        (b"student,written\n,7", &["line 2", "`7` has no student"]),
        (b"student\ns1\ns1", &["line 3", "`s1` is on line 2"]),
        (b"student,name\ns1,\"A\ns2,B", &["line 2", "`\"A`", "Close it"]),
        (b"student,written,Written\ns1,1,2", &["line 1", "two columns are `written`"]),
        (b"login,mark\ns1,1", &["`login,mark`", "a column named `student`"]),
        (b"student\ns\xe9", &["line 2", "CSV UTF-8"]),
    ];
    cases.iter().for_each(|(roster, parts)| assert_says(refusal(CLASS, roster), parts));
}

#[test]
fn a_bad_class_file_is_refused() {
    let cases = [
        ("late_penalti = 10", "unknown field `late_penalti`"),
        ("student.s1.writen = 1", "unknown field `writen`"),
        ("late_penalty = 110", "from 0 to 100"),
        ("written_points = nan", "is NaN"),
        ("due = 2027-03-05T23:59:00", "with its offset"),
        ("student.s1.written = 1", "Set `written_points`"),
        ("student.s1.days_late = -1", "student `s1`: `days_late` is -1"),
        ("roster = 'other.csv'", "other.csv"),
    ];
    cases.iter().for_each(|(class, part)| assert_says(refusal(class, b""), &[part]));
}

#[test]
fn a_number_is_read_only_if_it_has_one_meaning() {
    let good = [
        ("7", 7.0),
        ("7,5", 7.5),
        (".5", 0.5),
        ("1E+01", 10.0),
        ("1,000.00", 1e3),
        ("1.000,00", 1e3),
    ];
    good.iter().for_each(|&(cell, value)| assert_eq!(number(cell).unwrap(), value));
    for cell in ["", "-", "1,000", "1.2.3", "1,2.5", "inf", "7/10", "50%"] {
        assert!(number(cell).is_err(), "{cell}");
    }
}
