//! Counts which label was given for which.

use std::collections::BTreeMap;

use super::eval::labels::{Label, labels_of};
use super::eval::{Outcome, Row};

/// What a case was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Given {
    /// By its position among the table's labels.
    Label(usize),
    /// A wrong answer that is no other label.
    Other,
    /// The set-up failed.
    Error,
}

/// The table of one task's answers, or of one field of them.
pub(crate) struct ConfusionTable {
    /// The task and the field, where the cases have those.
    pub(crate) place: String,
    pub(crate) labels: Vec<String>,
    /// For each of `labels`, what the cases that expect it were given.
    pub(crate) counts: Vec<BTreeMap<Given, usize>>,
}

pub(crate) fn confusion(rows: &[Row]) -> Vec<ConfusionTable> {
    let place = |label: &Label| {
        let task = label.cases.first().and_then(|case| rows[*case].task.as_deref());
        [task, label.field].into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let table = |labels: &[Label]| {
        let tally = |(own, label): (usize, &Label)| {
            let mut counts = BTreeMap::new();
            label.cases.iter().for_each(|case| *counts.entry(given(&rows[*case], own, labels)).or_default() += 1);
            counts
        };
        ConfusionTable {
            place: place(&labels[0]),
            labels: labels.iter().map(|label| label.text.clone()).collect(),
            counts: labels.iter().enumerate().map(tally).collect(),
        }
    };
    labels_of(rows).chunk_by(|one, next| place(one) == place(next)).map(table).collect()
}

/// The diagonal is the label's recall, so a pass counts for the label however the answer was worded.
fn given(row: &Row, expected: usize, labels: &[Label]) -> Given {
    if labels[expected].is_recalled_in(row) {
        return Given::Label(expected);
    } else if row.outcome == Outcome::Error {
        return Given::Error;
    }
    let text = labels[expected].given_in(row);
    let named = labels.iter().position(|label| Some(&label.text) == text.as_ref());
    named.filter(|label| *label != expected).map_or(Given::Other, Given::Label)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::case::case;

    #[test]
    fn each_case_is_counted_once_under_what_it_was_given() {
        let row = |(expect, answer, outcome): (&str, &str, Outcome)| Row {
            outcome,
            answer: answer.into(),
            ..Row::of(&case(json!({"id": "a", "input": "x", "expect": expect})), Vec::new())
        };
        let rows = [
            ("cat", "A cat.", Outcome::Pass),
            ("cat", " DOG", Outcome::Fail),
            ("dog", "no idea", Outcome::Fail),
            ("dog", "", Outcome::Error),
        ];
        let tables = confusion(&rows.map(row));
        assert_eq!(tables[0].labels, ["cat", "dog"]);
        let expected = [[(Given::Label(0), 1), (Given::Label(1), 1)], [(Given::Other, 1), (Given::Error, 1)]];
        assert_eq!(tables[0].counts, expected.map(BTreeMap::from));
    }
}
