//! Finds the holdout cases that a prompt quotes.

use std::collections::HashMap;

use serde_json::Value;

use super::Overlap;
use super::wording::Squeezed;

/// A passage this long, without its spaces, is in a prompt by no coincidence.
const TELLING_CHARS: usize = 12;
/// A single sentence of a longer text must be longer still, since stock phrases recur.
const TELLING_SENTENCE_CHARS: usize = 30;

/// The prompt on trial, and the one that it would replace.
#[derive(Clone, Copy)]
pub(crate) struct Quoting<'a> {
    pub(crate) variant: &'a str,
    pub(crate) current: &'a str,
}

impl Overlap<'_> {
    /// The holdout cases of which the variant holds the whole input, or a field or sentence that no other
    /// input has. An input of a word or two counts only if the variant adds it, since any prompt has such words.
    pub(crate) fn quoted(&self, prompts: Quoting<'_>) -> Vec<usize> {
        let [variant, current] = [prompts.variant, prompts.current].map(Squeezed::of);
        // For each passage in the variant, the one input that has it, or `None` if several do.
        let mut owners: HashMap<String, Option<usize>> = HashMap::new();
        for (case, input) in self.cases.iter().zip(&self.input_of) {
            for passage in passages(&case.input).into_iter().filter(|passage| holds(&variant, passage) > 0) {
                let owner = owners.entry(passage).or_insert(Some(*input));
                *owner = owner.filter(|owner| owner == input);
            }
        }
        let mut is_quoted = vec![false; self.inputs.len()];
        owners.into_values().flatten().for_each(|input| is_quoted[input] = true);
        let is_wholly_quoted = |input: &str| {
            let times = holds(&variant, input);
            times > 0 && (input.chars().count() >= TELLING_CHARS || times > holds(&current, input))
        };
        let inputs = self.holdout().map(|case| (case, self.input_of[case]));
        inputs.filter(|(_, at)| is_quoted[*at] || is_wholly_quoted(&self.inputs[*at])).map(|(case, _)| case).collect()
    }
}

/// A dash that starts a passage may be a minus sign or a list's bullet, so it is left out of the search.
fn holds(prompt: &Squeezed, passage: &str) -> usize {
    Some(passage.trim_start_matches('-')).filter(|passage| !passage.is_empty()).map_or(0, |it| prompt.count(it))
}

/// The parts of an input by which it could be recognised: each text in it, and each of their sentences.
fn passages(input: &Value) -> Vec<String> {
    let long_enough = |text: &str, least| Some(Squeezed::of(text).text).filter(|it| it.chars().count() >= least);
    match input {
        Value::Array(items) => items.iter().flat_map(passages).collect(),
        Value::Object(fields) => fields.values().flat_map(passages).collect(),
        Value::String(text) => {
            let sentences = text.split(['\n', '?', '!', '।', '。']).flat_map(|line| line.split(". "));
            let sentences = sentences.filter_map(|sentence| long_enough(sentence, TELLING_SENTENCE_CHARS));
            sentences.chain(long_enough(text, TELLING_CHARS)).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::overlap::tests::cases;

    #[test]
    fn finds_a_case_by_its_whole_input_or_a_part_that_is_its_own() {
        let shared = "Answer from the notes below and nothing else";
        let cases = cases(&[
            json!({"input": "Where is parcel 1?"}),
            json!({"input": "refund"}),
            json!({"input": {"rule": shared, "question": "Who built the old bridge?"}}),
            json!({"input": {"rule": shared, "question": "Who painted the hall?"}}),
            json!({"input": "Hello. The lamp that you sent arrived with a cracked base. Thanks"}),
            json!({"input": "我的卡丢了怎么办"}),
        ]);
        for (variant, quoted) in [
            ("WHERE is parcel #1 -> shipping", &[0][..]),
            ("Where is parcel 12?", &[]),
            ("A refund goes to accounts.", &[]),
            ("A refund goes to accounts. refund -> y", &[1]),
            (shared, &[]),
            ("Q: who built the old bridge", &[2]),
            ("- the lamp that you sent arrived with a cracked base…", &[4]),
            ("例如我的卡丢了怎么办是挂失", &[5]),
        ] {
            let prompts = Quoting { variant, current: "A refund goes to accounts." };
            assert_eq!(Overlap::of(&cases).quoted(prompts), quoted, "{variant}");
        }
    }
}
