//! What many labelled examples suggest for a new input. It needs no model, and costs the prompt no token.
//!
//! It is a logistic regression on words, pairs of words and pieces of words. That errs on other inputs than a small
//! model does, so the two together are right more often than either is.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::nearest::{features, words_of};
use crate::support::fingerprint::fingerprint;

/// Fewer examples than this say nothing of a label, so a hint neither favours nor opposes it.
const FEWEST_EXAMPLES: usize = 5;
const PASSES: usize = 10;
const STEP: f64 = 4.0;

/// The probability of each label of which there are enough examples.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hint(BTreeMap<String, f64>);

/// A text as the numbers of its features, each with its weight.
type Vector = Vec<(usize, f64)>;

impl Hint {
    /// `labelled` holds each example's input and its label. Their order does not matter.
    pub(crate) fn learnt_from(mut labelled: Vec<(String, String)>, input: &str) -> Self {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        labelled.iter().for_each(|(_, label)| *counts.entry(label.clone()).or_default() += 1);
        let labels: Vec<String> = counts.into_iter().filter(|it| it.1 >= FEWEST_EXAMPLES).map(|it| it.0).collect();
        if labels.len() < 2 {
            return Self::default();
        }
        labelled.retain(|(_, label)| labels.contains(label));
        // Learning leans toward the examples that come last, so no label's may all come together.
        labelled.sort_by_cached_key(|(text, label)| fingerprint(format!("{text}{label}")));
        let texts: Vec<BTreeSet<String>> = labelled.iter().map(|(text, _)| features_with_pairs(text)).collect();
        let vocabulary = Vocabulary::of(&texts);
        let vectors: Vec<Vector> = texts.iter().map(|text| vocabulary.vector(text)).collect();

        let mut weights = vec![vec![0.0; labels.len()]; vocabulary.0.len()];
        for (vector, (_, right)) in (0..PASSES).flat_map(|_| vectors.iter().zip(&labelled)) {
            let chances = probabilities(vector, &weights, labels.len());
            let errors = Vec::from_iter(labels.iter().zip(chances).map(|(it, chance)| f64::from(it == right) - chance));
            for (feature, value) in vector {
                weights[*feature].iter_mut().zip(&errors).for_each(|(weight, error)| *weight += STEP * value * error);
            }
        }
        let chances = probabilities(&vocabulary.vector(&features_with_pairs(input)), &weights, labels.len());
        Self(labels.into_iter().zip(chances).collect())
    }

    /// `None` if there were too few examples of it.
    pub(crate) fn of(&self, label: &str) -> Option<f64> {
        self.0.get(label).copied()
    }

    /// The same hint, except that `label` is twice as likely as any other. The sum is then above 1.
    pub(crate) fn favouring(mut self, label: &str) -> Self {
        let highest = self.0.values().copied().fold(0.0, f64::max);
        self.0.entry(label.into()).and_modify(|chance| *chance = 2.0 * highest);
        self
    }
}

/// Pairs tell "GST extra" from "no extra GST".
fn features_with_pairs(text: &str) -> BTreeSet<String> {
    let mut found = features(text);
    found.extend(words_of(text).windows(2).map(|pair| pair.join("|")));
    found
}

/// Each feature's number, and its weight, which is higher the rarer it is.
struct Vocabulary<'a>(HashMap<&'a str, (usize, f64)>);

impl<'a> Vocabulary<'a> {
    fn of(texts: &'a [BTreeSet<String>]) -> Self {
        let mut holders: HashMap<&str, (usize, f64)> = HashMap::new();
        for feature in texts.iter().flatten() {
            let next_number = holders.len();
            holders.entry(feature).or_insert((next_number, 0.0)).1 += 1.0;
        }
        holders.values_mut().for_each(|(_, count)| *count = ((texts.len() + 1) as f64 / *count).ln().sqrt());
        Self(holders)
    }

    /// Its length is 1, so that a long text weighs no more than a short one.
    fn vector(&self, text: &BTreeSet<String>) -> Vector {
        let known: Vector = text.iter().filter_map(|feature| self.0.get(feature.as_str()).copied()).collect();
        let length = known.iter().map(|(_, value)| value * value).sum::<f64>().sqrt();
        known.into_iter().map(|(feature, value)| (feature, value / length)).collect()
    }
}

fn probabilities(vector: &Vector, weights: &[Vec<f64>], labels: usize) -> Vec<f64> {
    let mut scores = vec![0.0; labels];
    for (feature, value) in vector {
        scores.iter_mut().zip(&weights[*feature]).for_each(|(score, weight)| *score += value * weight);
    }
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    scores.iter_mut().for_each(|score| *score = (*score - highest).exp());
    let sum: f64 = scores.iter().sum();
    scores.into_iter().map(|score| score / sum).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labelled() -> Vec<(String, String)> {
        let goods = ["lamp", "rug", "vase", "bell", "दीया"];
        let each = |good| [(format!("where is my {good} parcel"), "post"), (format!("{good} ka refund do"), "money")];
        let all = goods.into_iter().flat_map(each).chain([("hello there".into(), "chat")]);
        all.map(|(text, label)| (text, label.into())).collect()
    }

    #[test]
    fn favours_the_label_whose_examples_are_worded_alike() {
        let of_post = |input| Hint::learnt_from(labelled(), input).of("post").unwrap();
        assert!(of_post("Two parcels are late") > 0.8 && of_post("refunds for the rug?") < 0.2);
        assert_eq!([of_post(""), of_post("我的")], [0.5, 0.5]);
    }

    #[test]
    fn says_nothing_of_a_label_with_few_examples_or_no_rival() {
        assert_eq!(Hint::learnt_from(labelled(), "hello there").of("chat"), None);
        let one_label = labelled().into_iter().filter(|(_, label)| label != "money").collect();
        assert_eq!(Hint::learnt_from(one_label, "my parcel").of("post"), None);
    }

    #[test]
    fn the_order_of_the_examples_does_not_matter() {
        let reversed = labelled().into_iter().rev().collect();
        assert_eq!(Hint::learnt_from(reversed, "bell refund").0, Hint::learnt_from(labelled(), "bell refund").0);
    }
}
