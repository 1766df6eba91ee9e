//! Finds the cases that are not separate evidence: copies of one another, and holdout cases that the
//! author of a prompt could have seen.

mod near;
mod quoted;

use std::collections::{BTreeMap, HashMap, HashSet};

use munshi_agent::internal::fingerprint;

pub(crate) use quoted::Quoting;

use super::case::{Case, Split};
use super::eval::Row;
use super::template::{placeholders, used_columns};
use super::text::plain_text;
use super::wording;

/// A set of cases, sorted by what they ask. Cases and inputs are referred to by their position.
pub(crate) struct Overlap<'a> {
    pub(crate) cases: &'a [Case],
    /// The distinct inputs, each without its case, spacing and punctuation.
    inputs: Vec<String>,
    /// For each case, which of `inputs` it has.
    input_of: Vec<usize>,
    /// The cases that share a group or an input, which a test counts as one piece of evidence.
    pieces: Sets,
}

/// Positions, joined into sets.
#[derive(Clone)]
struct Sets(Vec<usize>);

impl Sets {
    fn apart(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The first position in the set of `member`.
    fn first(&self, mut member: usize) -> usize {
        while self.0[member] != member {
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let firsts = [self.first(one), self.first(other)];
        let first = firsts[0].min(firsts[1]);
        for member in [firsts[0], firsts[1], one, other] {
            self.0[member] = first;
        }
    }
}

impl<'a> Overlap<'a> {
    pub(crate) fn of(cases: &'a [Case]) -> Self {
        Self::under(cases, "")
    }

    /// A case's earlier messages, and the extra columns that `prompt` uses, count as part of its input.
    pub(crate) fn under(cases: &'a [Case], prompt: &str) -> Self {
        let used = placeholders(prompt);
        let key = |case: &Case| {
            let earlier = case.earlier.iter().map(|message| wording::key(&message.as_str().into()));
            let parts = earlier.chain(used_columns(case, &used).chain([&case.input]).map(wording::key));
            parts.collect::<Vec<_>>().join("\n")
        };
        Self { cases, ..Self::of_inputs(cases.iter().map(|case| (key(case), &case.group))) }
    }

    /// For the rows of a stored run, whose cases may be gone. It can count their evidence, but has no `cases`.
    pub(crate) fn of_rows(rows: &[Row]) -> Self {
        Self::of_inputs(rows.iter().map(|row| (wording::key(&row.input), row.group.as_ref().unwrap_or(&row.id))))
    }

    /// Takes the wording and the group of each case.
    fn of_inputs<'g>(cases: impl ExactSizeIterator<Item = (String, &'g String)>) -> Self {
        let (mut inputs, mut input_of, mut pieces) = (Vec::new(), Vec::new(), Sets::apart(cases.len()));
        let (mut first_with_input, mut first_in_group) = (HashMap::new(), HashMap::new());
        for (at, (wording, group)) in cases.enumerate() {
            let (first, input) = *first_with_input.entry(wording).or_insert_with_key(|key| {
                inputs.push(key.clone());
                (at, inputs.len() - 1)
            });
            input_of.push(input);
            pieces.join(first, at);
            pieces.join(*first_in_group.entry(group).or_insert(at), at);
        }
        Self { cases: &[], inputs, input_of, pieces }
    }

    pub(crate) fn ids(&self, cases: &[usize]) -> Vec<String> {
        cases.iter().map(|case| self.cases[*case].id.clone()).collect()
    }

    pub(crate) fn ids_of_sets(&self, sets: &[Vec<usize>]) -> Vec<Vec<String>> {
        sets.iter().map(|set| self.ids(set)).collect()
    }

    pub(crate) fn holdout(&self) -> impl Iterator<Item = usize> {
        (0..self.cases.len()).filter(|case| self.cases[*case].split == Split::Holdout)
    }

    /// A short hash of a case's input, by which a holdout is known again however its cases are renamed or
    /// relabelled. The ledger holds these, so the recipe must not change.
    pub(crate) fn input_hash(&self, case: usize) -> u64 {
        u64::from_str_radix(&fingerprint(&self.inputs[self.input_of[case]])[..12], 16).unwrap_or_default()
    }

    /// Turns the gains on single cases into the gains of separate pieces of evidence. The copies of an
    /// input gain or lose 1 between them, so that copying a case changes no test.
    pub(crate) fn gains_by_piece(&self, gains: impl IntoIterator<Item = (usize, i64)>) -> Vec<i64> {
        let mut by_input: BTreeMap<(usize, usize), i64> = BTreeMap::new();
        for (case, gain) in gains {
            *by_input.entry((self.pieces.first(case), self.input_of[case])).or_default() += gain;
        }
        let mut by_piece: BTreeMap<usize, i64> = BTreeMap::new();
        by_input.into_iter().for_each(|((piece, _), gain)| *by_piece.entry(piece).or_default() += gain.signum());
        by_piece.into_values().collect()
    }

    /// `cases`, sorted into their pieces of evidence.
    pub(crate) fn pieces_among(&self, cases: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut pieces: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        cases.into_iter().for_each(|case| pieces.entry(self.pieces.first(case)).or_default().push(case));
        pieces.into_values().collect()
    }

    pub(crate) fn count_pieces(&self, cases: impl IntoIterator<Item = usize>) -> usize {
        cases.into_iter().map(|case| self.pieces.first(case)).collect::<HashSet<_>>().len()
    }

    /// The sets of two or more among `cases` that have the same input.
    pub(crate) fn copies(&self, cases: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        sets_by(cases, |case| self.input_of[case])
    }

    /// The holdout cases whose input is also in train or val.
    pub(crate) fn leaked(&self) -> Vec<usize> {
        let outside = (0..self.cases.len()).filter(|case| self.cases[*case].split != Split::Holdout);
        let seen: HashSet<usize> = outside.map(|case| self.input_of[case]).collect();
        self.holdout().filter(|case| seen.contains(&self.input_of[*case])).collect()
    }

    /// The sets of cases that ask the same thing in the same setting and expect different answers.
    pub(crate) fn conflicts(&self) -> Vec<Vec<usize>> {
        // Two cases may well put different checks to one input, so only plain labels can conflict.
        let is_plain = |case: &usize| self.cases[*case].checks.is_empty();
        let differ = |set: &Vec<usize>| {
            set.iter().all(is_plain) && set.iter().any(|case| self.label(*case) != self.label(set[0]))
        };
        let in_one_setting = |copies: Vec<usize>| sets_by(copies, |case| self.cases[case].setting_hash());
        self.copies(0..self.cases.len()).into_iter().flat_map(in_one_setting).filter(differ).collect()
    }

    fn label(&self, case: usize) -> String {
        let Case { expect, checks, .. } = &self.cases[case];
        plain_text(expect).trim().to_lowercase() + &serde_json::to_string(checks).unwrap_or_default()
    }

    /// The sets of cases that expect one answer to inputs that are nearly the same, unless their groups
    /// already make them one piece of evidence.
    pub(crate) fn near_copies(&self) -> Vec<Vec<usize>> {
        let texts = (0..self.cases.len()).map(|case| (self.label(case), self.inputs[self.input_of[case]].as_str()));
        let alike = near::alike(texts);
        let mut sets = sets_by(0..self.cases.len(), |case| alike.first(case));
        sets.retain(|set| self.count_pieces(set.iter().copied()) > 1);
        sets
    }

    /// The same cases, with each of `sets` counted as one piece of evidence.
    pub(crate) fn joining(&self, sets: &[Vec<usize>]) -> Self {
        let mut pieces = self.pieces.clone();
        sets.iter().for_each(|set| set.iter().for_each(|case| pieces.join(set[0], *case)));
        Self { cases: self.cases, inputs: self.inputs.clone(), input_of: self.input_of.clone(), pieces }
    }
}

/// The sets of two or more among `cases` that have the same key, in the order of their first cases.
fn sets_by<K: Ord>(cases: impl IntoIterator<Item = usize>, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut sets: BTreeMap<K, Vec<usize>> = BTreeMap::new();
    cases.into_iter().for_each(|case| sets.entry(key(case)).or_default().push(case));
    let mut sets: Vec<Vec<usize>> = sets.into_values().filter(|set| set.len() > 1).collect();
    sets.sort();
    sets
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::engine::case::case;

    /// Holdout cases that expect `y`, unless their fields say otherwise.
    pub(crate) fn cases(rows: &[Value]) -> Vec<Case> {
        let filled = |(id, row): (usize, &Value)| {
            let mut fields = json!({"id": id, "split": "holdout", "expect": "y"});
            row.as_object().unwrap().iter().for_each(|(key, value)| fields[key] = value.clone());
            case(fields)
        };
        rows.iter().enumerate().map(filled).collect()
    }

    #[test]
    fn copies_and_groups_chain_into_one_piece_of_evidence() {
        let cases = cases(&[
            json!({"input": "Reset my PIN"}),
            json!({"input": "reset my pin!", "group": "g"}),
            json!({"input": "lost card", "group": "g"}),
            json!({"input": "other"}),
        ]);
        assert_eq!(Overlap::of(&cases).gains_by_piece((0..4).map(|case| (case, 1))), [2, 1]);
    }

    #[test]
    fn an_inputs_hash_is_fixed_for_good() {
        assert_eq!(Overlap::of(&cases(&[json!({"input": "A, b c."})])).input_hash(0), 0xba78_16bf_8f01);
    }

    #[test]
    fn finds_leaks_and_two_labels() {
        let cases = cases(&[
            json!({"input": "a b", "split": "val", "expect": "Y "}),
            json!({"input": "A  B."}),
            json!({"input": "c"}),
            json!({"input": "c?", "expect": "n"}),
            json!({"input": "c", "expect": "other", "as_of": "2020-01-01"}),
        ]);
        let overlap = Overlap::of(&cases);
        assert_eq!((overlap.leaked(), overlap.conflicts()), (vec![1], vec![vec![2, 3]]));
    }

    #[test]
    fn near_copies_share_a_label_and_no_group() {
        let cases = cases(&[
            json!({"input": "How do I reset my card's PIN?"}),
            json!({"input": "how do I reset my cards pin please"}),
            json!({"input": "How do I not reset my card's PIN?", "expect": "n"}),
            json!({"input": "Where is the nearest branch?", "group": "g"}),
            json!({"input": "Where is the nearest branch now?", "group": "g"}),
            json!({"input": "message 11"}),
            json!({"input": "message 12"}),
        ]);
        assert_eq!(Overlap::of(&cases).near_copies(), [[0, 1]]);
    }
}
