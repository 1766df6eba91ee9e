//! JUnit XML, which CI systems show as a list of tests.

use std::collections::HashSet;

use munshi_agent::Step;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::verdict::stopped_early;
use super::visible::visible;
use crate::engine::eval::{Outcome, Row, Run};
use crate::engine::gate::{Evidence, Verdict};
use crate::engine::text::clipped;

/// Some readers of JUnit refuse a file with a very long text in it.
const TEXT_CHARS: usize = 2000;

/// A test for each case, failing when the case does.
pub(crate) fn of_run(run: &Run) -> Report {
    report(run.rows.iter().map(|row| case(row, true)))
}

/// Red only when the gate is: a case that fails without failing the gate is shown as skipped.
pub(crate) fn of_gate(evidence: &Evidence, passed: bool, run: &Run) -> Report {
    let status = match evidence.verdict {
        _ if passed => TestCaseStatus::success(),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let verdict = test("gate", "verdict", status, &format!("{}: {}", evidence.verdict, evidence.reason), &[]);
    let blamed: HashSet<&String> = evidence.broken.iter().filter(|_| evidence.verdict == Verdict::Regressed).collect();
    let not_run =
        stopped_early(evidence).map(|note| test("gate", "cases not run", TestCaseStatus::skipped(), &note, &[]));
    report([verdict].into_iter().chain(not_run).chain(run.rows.iter().map(|row| case(row, blamed.contains(&row.id)))))
}

fn case(row: &Row, counts: bool) -> TestCase {
    let status = match row.outcome {
        Outcome::Pass => TestCaseStatus::success(),
        Outcome::Fail if counts => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Fail => TestCaseStatus::skipped(),
        Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let class = format!("{}.{}", row.task.as_deref().unwrap_or("cases"), row.tier);
    test(&class, &row.id, status, row.reason.as_deref().unwrap_or(""), &row.trace)
}

/// All text enters the file here, because XML has no way to write some characters, even escaped.
fn test(class: &str, name: &str, mut status: TestCaseStatus, message: &str, trace: &[Step]) -> TestCase {
    status.set_message(visible(&clipped(message, TEXT_CHARS)));
    if !trace.is_empty() {
        let steps: Vec<String> = trace.iter().map(|step| clipped(&step.to_string(), TEXT_CHARS)).collect();
        status.set_description(visible(&steps.join("\n")));
    }
    let mut test = TestCase::new(visible(name), status);
    test.set_classname(visible(class));
    test
}

fn report(cases: impl Iterator<Item = TestCase>) -> Report {
    let (mut report, mut suite) = (Report::new("munshi"), TestSuite::new("munshi"));
    suite.add_test_cases(cases);
    report.add_test_suite(suite);
    report
}
