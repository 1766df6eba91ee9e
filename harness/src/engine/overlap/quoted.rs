//! Finds the holdout cases that a prompt quotes.

use std::collections::HashMap;

use serde_json::Value;

use super::Overlap;
use crate::engine::examples::spelt_out;
use crate::engine::wording::Squeezed;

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
    /// The holdout cases of which the variant holds the whole input, or what no other input has of it: a field, a long
    /// sentence, or all that is left without the wording that inputs share. An input of a word or two counts only if
    /// the variant adds it, since any prompt has such words.
    pub(crate) fn quoted(&self, prompts: Quoting<'_>) -> Vec<usize> {
        let [variant, current] = [prompts.variant, prompts.current].map(|it| Squeezed::of(&spelt_out(it)));
        let passages: Vec<Vec<Passage>> = self.cases.iter().map(|case| passages(&case.input)).collect();
        // For each passage, the one input that has it, or `None` if several do.
        let mut owners: HashMap<&str, Option<usize>> = HashMap::new();
        for (passages, input) in passages.iter().zip(&self.input_of) {
            for passage in passages {
                let owner = owners.entry(&passage.text).or_insert(Some(*input));
                *owner = owner.filter(|owner| owner == input);
            }
        }
        let is_partly_quoted = |case: usize| {
            let own = || passages[case].iter().filter(|passage| owners[passage.text.as_str()].is_some());
            let (is_held, clauses) =
                (|passage: &Passage| holds(&variant, &passage.text) > 0, || own().filter(|it| !it.is_whole));
            own().filter(|passage| passage.is_telling()).any(is_held)
                || clauses().map(Passage::length).sum::<usize>() >= TELLING_CHARS && clauses().all(is_held)
        };
        let frame = shared_frame(&self.inputs);
        let is_quoted_unframed = |input: &str| {
            let core = input.get(frame.0..input.len().saturating_sub(frame.1)).filter(|_| frame != (0, 0));
            core.is_some_and(|core| core.chars().count() >= TELLING_CHARS && variant.text.contains(core))
        };
        let is_wholly_quoted = |input: &str| {
            let times = holds(&variant, input);
            times > 0 && (input.chars().count() >= TELLING_CHARS || times > holds(&current, input))
        };
        let is_quoted = |case: &usize| {
            let input = &self.inputs[self.input_of[*case]];
            is_wholly_quoted(input) || is_partly_quoted(*case) || is_quoted_unframed(input)
        };
        self.holdout().filter(is_quoted).collect()
    }
}

/// How many bytes all the inputs share at their starts, and at their ends.
fn shared_frame(inputs: &[String]) -> (usize, usize) {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(c, _)| c.len_utf8()).sum()
    }
    let pairs = || inputs.iter().zip(inputs.iter().skip(1));
    let start = pairs().map(|(one, other)| shared(one.chars(), other.chars())).min();
    let end = pairs().map(|(one, other)| shared(one.chars().rev(), other.chars().rev())).min();
    start.zip(end).unwrap_or_default()
}

/// A dash that starts a passage may be a minus sign or a list's bullet, so it is left out of the search.
fn holds(prompt: &Squeezed, passage: &str) -> usize {
    Some(passage.trim_start_matches('-')).filter(|passage| !passage.is_empty()).map_or(0, |it| prompt.count(it))
}

/// A part of an input by which it could be recognised, squeezed.
struct Passage {
    text: String,
    /// True for a whole text, and false for one of its sentences or clauses.
    is_whole: bool,
}

impl Passage {
    fn length(&self) -> usize {
        self.text.chars().count()
    }

    fn is_telling(&self) -> bool {
        self.length() >= if self.is_whole { TELLING_CHARS } else { TELLING_SENTENCE_CHARS }
    }
}

fn passages(input: &Value) -> Vec<Passage> {
    match input {
        Value::Array(items) => items.iter().flat_map(passages).collect(),
        Value::Object(fields) => fields.values().flat_map(passages).collect(),
        Value::String(text) => {
            let clauses =
                text.split(['\n', '?', '!', '।', '。']).flat_map(|line| line.split(". ")).flat_map(|it| it.split(": "));
            let parts = clauses.map(|clause| (clause, false)).chain([(text.as_str(), true)]);
            let squeezed = parts.map(|(text, is_whole)| Passage { text: Squeezed::of(text).text, is_whole });
            squeezed.filter(|passage| !passage.text.is_empty()).collect()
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

    #[test]
    fn finds_a_case_without_the_wording_that_inputs_share() {
        for (frame, other) in [("Ticket: {}\nLabel:", "Hello"), ("Please sort {} for me", "Please sort this for me")] {
            let inputs = ["my card is missing", "the app will not open"].map(|text| frame.replace("{}", text));
            let cases = cases(&[&inputs[0], &inputs[1], other].map(|input| json!({"input": input})));
            let prompts = Quoting { variant: "Ticket: please sort.\n- My card is missing -> y", current: "" };
            assert_eq!(Overlap::of(&cases).quoted(prompts), [0], "{frame}");
        }
    }
}
