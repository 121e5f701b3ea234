//! The class as JUnit XML: a suite for each student, and a case for each step.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use thalweg_harness::events::{Sheet, Status};

use crate::gradebook::Gradebook;
use crate::gradebook::feedback::feedback;
use crate::gradebook::row::{Standing, label};
use crate::gradebook::text::markup;
use crate::record::Results;

/// The report. A student without a mark has one case, `submission`, that says why.
pub fn report(results: &Results, book: &Gradebook) -> Result<String> {
    let mut report = Report::new(markup(&book.lab));
    for row in &book.rows {
        let record = row.read_record(results)?;
        let mut suite = TestSuite::new(markup(&label(&row.student)));
        suite.set_system_out(markup(&feedback(row, record.as_ref())));
        suite.add_property(("status", row.status.to_string().as_str()));
        if let Some(score) = row.final_score() {
            suite.add_property(("score", score.to_string().as_str()));
        }
        suite.add_property(("max_score", row.max_score.to_string().as_str()));

        let mut cases = match record.and_then(|record| record.mark) {
            Some(mark) if row.current().is_some() => steps(&mark.public),
            _ => vec![case("submission", unmarked(row.status), &row.status.to_string())],
        };
        for case in &mut cases {
            case.set_classname(markup(&row.student.id));
        }
        suite.add_test_cases(cases);
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

fn steps(sheet: &Sheet) -> Vec<TestCase> {
    let rejection = sheet.rejection.iter().map(|it| case("build", failure(), it.fault.title()));
    let steps = sheet.steps.iter().map(|step| {
        let status = match step.status {
            Status::Passed => TestCaseStatus::success(),
            Status::Short | Status::Failed => failure(),
            Status::Blocked | Status::Held | Status::Skipped => TestCaseStatus::skipped(),
        };
        case(&step.name, status, &step.note)
    });
    rejection.chain(steps).collect()
}

fn unmarked(status: Standing) -> TestCaseStatus {
    match status {
        Standing::Missing => failure(),
        Standing::Pending => TestCaseStatus::skipped(),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    }
}

fn failure() -> TestCaseStatus {
    TestCaseStatus::non_success(NonSuccessKind::Failure)
}

fn case(name: &str, mut status: TestCaseStatus, message: &str) -> TestCase {
    status.set_message(markup(message)).set_description(markup(message));
    TestCase::new(markup(name), status)
}
