//! Recall for each label. Accuracy alone rewards a prompt for never giving a rare one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Outcome, Row};
use crate::engine::stats::{SIGNIFICANCE, paired_p};
use crate::engine::text::plain_text;

/// Answers of more kinds than this are not labels.
const MOST_LABELS: usize = 200;
/// Numbers recur by chance, so only a few of them, such as a rating's stars, are taken for labels.
const MOST_NUMBERS: usize = 20;

/// How often the cases that expect a label were given it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recall {
    /// With its task and its field in front, where the cases have those.
    pub(crate) label: String,
    pub(crate) total: usize,
    pub(crate) correct: usize,
    pub(crate) recall: f64,
}

/// A label that one prompt gave, and that another no longer gives or has mostly lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LostLabel {
    pub(crate) label: String,
    pub(crate) total: usize,
    pub(crate) before: usize,
    pub(crate) after: usize,
}

/// One of the few answers that a whole `expect`, or one field of it, can be.
pub(crate) struct Label<'a> {
    pub(crate) name: String,
    pub(crate) field: Option<&'a str>,
    pub(crate) text: String,
    /// The positions of the cases that expect it.
    pub(crate) cases: Vec<usize>,
}

fn folded(value: &Value) -> Option<String> {
    matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_))
        .then(|| plain_text(value).trim().to_lowercase())
}

/// Takes each case's task and `expect`. A field holds labels if its values are few, and most of them recur.
pub(crate) fn labels<'a>(cases: impl Iterator<Item = (Option<&'a str>, &'a Value)>) -> Vec<Label<'a>> {
    type CasesByValue = BTreeMap<String, Vec<usize>>;
    let mut fields: BTreeMap<(Option<&str>, Option<&str>), CasesByValue> = BTreeMap::new();
    for (at, (task, expect)) in cases.enumerate() {
        let named = expect.as_object().into_iter().flatten().map(|(field, value)| (Some(field.as_str()), value));
        for (field, value) in named.chain([(None, expect)]) {
            let values = fields.entry((task, field)).or_default();
            if let Some(text) = folded(value).filter(|_| values.len() <= MOST_LABELS) {
                values.entry(text).or_default().push(at);
            }
        }
    }
    fields.retain(|_, values| {
        let has_words = values.keys().any(|text| text.contains(char::is_alphabetic));
        let lone = values.values().filter(|cases| cases.len() == 1).count();
        (2..=if has_words { MOST_LABELS } else { MOST_NUMBERS }).contains(&values.len())
            && 2 * lone <= values.values().map(Vec::len).sum()
    });
    let mut found = Vec::new();
    for ((task, field), values) in fields {
        let place = [task, field].into_iter().flatten().collect::<Vec<_>>().join(" ");
        for (text, cases) in values {
            let name = if place.is_empty() { text.clone() } else { format!("{place}: {text}") };
            found.push(Label { name, field, text, cases });
        }
    }
    found
}

pub(crate) fn labels_of(rows: &[Row]) -> Vec<Label<'_>> {
    labels(rows.iter().map(|row| (row.task.as_deref(), &row.expect)))
}

impl Label<'_> {
    /// What a row's answer has in the place of this label, spelled as labels are.
    pub(crate) fn given_in(&self, row: &Row) -> Option<String> {
        folded(self.field.map_or(&row.answer, |field| &row.answer[field]))
    }

    fn is_the_answer_of(&self, row: &Row) -> bool {
        self.given_in(row).is_some_and(|given| given == self.text)
    }

    /// A case may fail on one field and still have the right label in another.
    pub(crate) fn is_recalled_in(&self, row: &Row) -> bool {
        row.outcome == Outcome::Pass || self.field.is_some() && self.is_the_answer_of(row)
    }

    fn recalled(&self, rows: &[Row]) -> usize {
        self.cases.iter().filter(|case| self.is_recalled_in(&rows[**case])).count()
    }
}

pub(crate) fn recall(rows: &[Row]) -> Vec<Recall> {
    let of_label = |label: Label| {
        let (total, correct) = (label.cases.len(), label.recalled(rows));
        Recall { label: label.name, total, correct, recall: correct as f64 / total as f64 }
    };
    labels_of(rows).into_iter().map(of_label).collect()
}

/// The labels that `after` never gives though `before` did, or of which it lost half or more by more than luck.
/// Both hold the same cases in the same order.
pub(crate) fn lost(before: &[Row], after: &[Row]) -> Vec<LostLabel> {
    let if_lost = |label: Label| {
        let (then, now) = (label.recalled(before), label.recalled(after));
        let is_abandoned = || now == 0 && !after.iter().any(|row| label.is_the_answer_of(row));
        let loss = |case: &usize| {
            i64::from(label.is_recalled_in(&before[*case])) - i64::from(label.is_recalled_in(&after[*case]))
        };
        let is_beyond_luck = || paired_p(&label.cases.iter().map(loss).collect::<Vec<_>>()) <= SIGNIFICANCE;
        (then > 0 && 2 * now <= then && (is_abandoned() || is_beyond_luck())).then(|| LostLabel {
            total: label.cases.len(),
            label: label.name.clone(),
            before: then,
            after: now,
        })
    };
    labels_of(after).into_iter().filter_map(if_lost).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::case::case;

    fn rows(pairs: &[(usize, Value, Value)]) -> Vec<Row> {
        let row = |expect: &Value, answer: &Value| Row {
            outcome: if expect == answer { Outcome::Pass } else { Outcome::Fail },
            answer: answer.clone(),
            ..Row::of(&case(json!({"id": "a", "input": "x", "expect": expect})), Vec::new())
        };
        pairs.iter().flat_map(|(count, expect, answer)| vec![row(expect, answer); *count]).collect()
    }

    #[test]
    fn a_field_has_its_recall_even_where_the_case_fails_and_free_text_has_none() {
        let answered = |n: usize| {
            let kind = if n < 3 { "a" } else { "b" };
            (1, json!({"kind": kind, "name": format!("n{n}")}), json!({"kind": "a", "name": ""}))
        };
        let found = recall(&rows(&(0..4).map(answered).collect::<Vec<_>>()));
        let tallies: Vec<_> = found.iter().map(|it| (it.label.as_str(), it.correct, it.total)).collect();
        assert_eq!(tallies, [("kind: a", 3, 3), ("kind: b", 0, 1)]);
    }

    #[test]
    fn a_label_is_lost_if_it_is_never_given_or_falls_by_more_than_luck() {
        let run = |rare, kept, false_alarms| {
            let [ok, fraud] = [json!("ok"), json!("fraud")];
            rows(&[
                (kept, fraud.clone(), fraud.clone()),
                (rare - kept, fraud.clone(), ok.clone()),
                (false_alarms, ok.clone(), fraud),
                (9 - false_alarms, ok.clone(), ok),
            ])
        };
        for (rare, kept, false_alarms, is_lost) in
            [(2, 0, 0, true), (2, 0, 1, false), (9, 1, 1, true), (9, 6, 0, false)]
        {
            let found = lost(&run(rare, rare, 1), &run(rare, kept, false_alarms));
            assert_eq!(!found.is_empty(), is_lost, "{kept} of {rare}");
        }
    }
}
