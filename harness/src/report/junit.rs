//! JUnit XML, which CI systems show as a list of tests.

use std::collections::HashSet;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::engine::eval::{Outcome, Row, Run};
use crate::engine::gate::{Evidence, Verdict};
use crate::engine::text::{clipped, printable};

/// A test for each case, failing when the case does.
pub(crate) fn of_run(run: &Run) -> Report {
    report(run.rows.iter().map(|row| case(row, true)))
}

/// Red only when the gate is: a case that fails without failing the gate is shown as skipped.
pub(crate) fn of_gate(evidence: &Evidence, passed: bool, run: &Run) -> Report {
    let mut status = match evidence.verdict {
        _ if passed => TestCaseStatus::success(),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status.set_message(printable(&format!("{}: {}", evidence.verdict, evidence.reason)));
    let mut verdict = TestCase::new("verdict", status);
    verdict.set_classname("gate");
    let blamed: HashSet<&String> = evidence.broken.iter().filter(|_| evidence.verdict == Verdict::Regressed).collect();
    report([verdict].into_iter().chain(run.rows.iter().map(|row| case(row, blamed.contains(&row.id)))))
}

fn case(row: &Row, counts: bool) -> TestCase {
    let mut status = match row.outcome {
        Outcome::Pass => TestCaseStatus::success(),
        Outcome::Fail if counts => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Fail => TestCaseStatus::skipped(),
        Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let trace: Vec<String> = row.trace.iter().map(|step| clipped(&step.to_string(), 2000)).collect();
    status.set_message(legal(row.reason.as_deref().unwrap_or(""))).set_description(legal(&trace.join("\n")));
    let mut case = TestCase::new(legal(&row.id), status);
    case.set_classname(legal(&format!("{}.{}", row.task.as_deref().unwrap_or("cases"), row.tier)));
    case
}

/// XML has no way at all to write these two.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn report(cases: impl Iterator<Item = TestCase>) -> Report {
    let (mut report, mut suite) = (Report::new("munshi"), TestSuite::new("munshi"));
    suite.add_test_cases(cases);
    report.add_test_suite(suite);
    report
}
