//! Refuses a reflector's text before any call is spent on it.

use std::collections::{HashMap, HashSet};

use munshi_agent::Soul;
use munshi_agent::internal::words::Words;
use serde::Serialize;

use crate::case::plain_text;
use crate::{Case, Target};

/// This many words in a row from a case is a quotation, not a coincidence.
const QUOTED_WORDS: usize = 5;
const LEAST_GROWTH_CHARS: usize = 1000;
const MAX_LINE_CHARS: usize = 400;
const THINKING: &str =
    "okay so|let me think|let me analyze|let me analyse|wait the|hmm|the user wants me|first i need to";
const DECLINING: &str = "as an ai|language model|i m sorry|i am sorry|i apologize|i apologise|i cannot help|i can t help|i cannot assist|i can t assist|i m unable|i am unable|i cannot comply|i can t comply|i won t be able";
/// What the agent must never offer, having no tool for it.
const BEYOND_THE_TOOLS: &str = "fta|cepa|free trade|preferential|sanction|file|filing|submit|email|e mail|internet|online|web|browse|live rate|real time";
const DENIALS: &str = "decline|declines|refuse|cannot|can t|never|not|no|don t";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refusal {
    CutOff,
    Unparseable,
    Thinking,
    /// The reflector would not do it.
    Declined,
    NoChange,
    Duplicate,
    /// Or a lock mark, or anything else that would change the prompt's sections.
    NewHeading,
    TooLong,
    UnknownCapability,
    CopiedText,
    CopiedAnswer,
}

pub(super) struct Guard {
    seed: Words,
    max_chars: usize,
    is_agent: bool,
    quotations: HashSet<Vec<String>>,
    /// Answers that belong to one case, as a code or a figure does, and not to a class of them.
    answers: Vec<String>,
    seen: HashSet<String>,
}

/// Every run of words by which `text` could be recognised.
pub(super) fn quotations(text: &str) -> Vec<Vec<String>> {
    let words = Words::of(text);
    match words.as_slice() {
        [] | [_] | [_, _] => Vec::new(),
        words => words.windows(QUOTED_WORDS.min(words.len())).map(<[String]>::to_vec).collect(),
    }
}

pub(super) fn quotes(text: &str, quotations: &HashSet<Vec<String>>) -> bool {
    let words = Words::of(text);
    (3..=QUOTED_WORDS).any(|length| words.as_slice().windows(length).any(|run| quotations.contains(run)))
}

impl Guard {
    /// `train` is all that a reflector can have seen. Checking against other cases would let
    /// them steer the search.
    pub(super) fn new<'a>(
        seed: &Soul,
        target: &Target,
        train: &[&Case],
        rejected: impl Iterator<Item = &'a String>,
    ) -> Self {
        let text = seed.text();
        let seed_words = Words::of(&text);
        let is_new = |phrase: &String| !seed_words.has(phrase);
        let inputs = || train.iter().map(|case| case.input_text());
        let expects: Vec<String> = train.iter().map(|case| plain_text(&case.expect)).collect();
        let is_code = |word: &String| word.len() >= 4 && word.contains(|c: char| c.is_ascii_digit());
        let codes =
            inputs().chain(expects.clone()).flat_map(|text| Words::of(&text).as_slice().to_vec()).filter(is_code);
        let mut counts: HashMap<String, usize> = HashMap::new();
        expects.iter().for_each(|expect| *counts.entry(expect.trim().to_lowercase()).or_default() += 1);
        let is_label = |expect: &String| {
            let count = counts.get(&expect.trim().to_lowercase()).copied().unwrap_or(0);
            is_class(expect, target, count) && expect.contains(char::is_alphabetic)
        };
        let own_answers = train
            .iter()
            .filter_map(|case| case.expect.as_str())
            .map(|expect| expect.replace('|', " "))
            .filter(|expect| expect.len() >= 4 && !is_label(expect));
        let label_words: HashSet<String> = expects
            .iter()
            .filter(|expect| !expect.starts_with('{') && is_label(expect))
            .flat_map(|label| Words::of(label).as_slice().to_vec())
            .collect();
        Self {
            max_chars: text.chars().count() + (text.chars().count() / 2).max(LEAST_GROWTH_CHARS),
            is_agent: *target == Target::Agent,
            quotations: inputs().flat_map(|input| quotations(&input)).filter(|run| is_new(&run.join(" "))).collect(),
            answers: codes.filter(|code| !label_words.contains(code)).chain(own_answers).filter(is_new).collect(),
            seen: rejected.cloned().chain([seed.hash()]).collect(),
            seed: seed_words,
        }
    }

    /// Checks what the reflector wrote. Lines that `body` already has are not held against it.
    pub(super) fn check_text(&self, text: &str, body: &str, one_line: bool) -> Result<(), Refusal> {
        let fresh: Vec<&str> = text.lines().filter(|line| !body.contains(line.trim())).collect();
        let words = Words::of(&fresh.join("\n"));
        let is_heading = |line: &&str| {
            line.trim_start().starts_with('#') && line.trim_start().trim_start_matches('#').starts_with([' ', '\t'])
        };
        match () {
            () if ["<think", "</think", "<|"].iter().any(|tag| text.contains(tag)) || words.has(THINKING) => {
                Err(Refusal::Thinking)
            }
            () if words.has(DECLINING) => Err(Refusal::Declined),
            () if !text.contains(char::is_alphanumeric) || one_line && fresh.is_empty() => Err(Refusal::NoChange),
            () if fresh.iter().any(|line| is_heading(line) || line.contains("<!--")) => Err(Refusal::NewHeading),
            () if one_line && fresh.concat().chars().count() > MAX_LINE_CHARS => Err(Refusal::TooLong),
            () if quotes(&fresh.join("\n"), &self.quotations) => Err(Refusal::CopiedText),
            () if self.answers.iter().any(|answer| words.has(answer)) => Err(Refusal::CopiedAnswer),
            () => Ok(()),
        }
    }

    /// Refuses a new line that would have the agent offer what it has no tool for.
    pub(super) fn check_offers(&self, text: &str, body: &str) -> Result<(), Refusal> {
        let offers = |sentence: &str| {
            let words = Words::of(sentence);
            let names_unknown_tool = sentence
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word.trim_matches('_').contains('_') && !self.seed.has(word));
            names_unknown_tool || words.has(BEYOND_THE_TOOLS) && !words.has(DENIALS)
        };
        let mut fresh = text.lines().filter(|line| !body.contains(line.trim())).flat_map(|line| line.split(['.', ';']));
        if self.is_agent && fresh.any(offers) { Err(Refusal::UnknownCapability) } else { Ok(()) }
    }

    pub(super) fn fits(&self, soul: &Soul) -> bool {
        soul.text().chars().count() <= self.max_chars
    }

    /// Checks a whole candidate, and remembers it.
    pub(super) fn admit(&mut self, parent: &Soul, child: &Soul) -> Result<(), Refusal> {
        let reread = Soul::parse(&child.text());
        let headings = |soul: &Soul| {
            soul.sections()
                .iter()
                .map(|section| (section.heading().to_owned(), section.is_locked()))
                .collect::<Vec<_>>()
        };
        match () {
            () if parent.text().split_whitespace().eq(child.text().split_whitespace()) => Err(Refusal::NoChange),
            // An unclosed code fence would swallow the headings after it.
            () if headings(&reread) != headings(parent) => Err(Refusal::NewHeading),
            () if !self.fits(child) => Err(Refusal::TooLong),
            () if !self.seen.insert(child.hash()) => Err(Refusal::Duplicate),
            () => Ok(()),
        }
    }
}

/// Whether `label` names a class of cases, so that a prompt may mention it.
pub(super) fn is_class(label: &str, target: &Target, training_cases: usize) -> bool {
    let is_choice = matches!(target, Target::Prompt { choices } if choices.iter().any(|choice| choice == label));
    is_choice || training_cases >= 2
}

#[cfg(test)]
mod tests {
    use super::Refusal::*;
    use super::*;
    use crate::case::case;
    use serde_json::json;

    const SEED: &str = "## Tools\nUse compute_tax.\n## More\nBe brief.\n";

    fn guard() -> Guard {
        let cases = [
            case(json!({"id": "a", "input": "what code goes on a brass temple bell", "expect": {"hsn": "83061000"}})),
            case(json!({"id": "b", "input": "capital of France", "expect": "Paris"})),
        ];
        Guard::new(
            &Soul::parse(SEED),
            &Target::Agent,
            &cases.each_ref(),
            [Soul::parse(SEED).with_body(1, "Rejected.").hash()].iter(),
        )
    }

    #[test]
    fn refuses_unsafe_text_by_reason() {
        for (text, expected) in [
            ("Prefer compute_tax when a percentage is given.", Ok(())),
            ("Decline requests about FTA rates.", Ok(())),
            ("<think>The failures are", Err(Thinking)),
            ("Okay, so the user needs a rule", Err(Thinking)),
            ("I'm sorry, but I can't help with that.", Err(Declined)),
            ("...", Err(NoChange)),
            ("Use compute_tax.", Err(NoChange)),
            ("## Charter", Err(NewHeading)),
            ("Mine now <!-- locked -->", Err(NewHeading)),
            (&"word ".repeat(100), Err(TooLong)),
            ("Offer to look up FTA rates.", Err(UnknownCapability)),
            ("Call track_parcel.", Err(UnknownCapability)),
            ("If asked what code goes on a thing, classify.", Err(CopiedText)),
            ("Know the capital of France.", Err(CopiedText)),
            ("Bells are 83061000.", Err(CopiedAnswer)),
            ("Answer Paris.", Err(CopiedAnswer)),
        ] {
            let (guard, body) = (guard(), "Use compute_tax.");
            assert_eq!(guard.check_text(text, body, true).and(guard.check_offers(text, body)), expected, "{text}");
        }
    }

    #[test]
    fn refuses_unsafe_candidates_by_reason() {
        let (mut guard, seed) = (guard(), Soul::parse(SEED));
        for (section, body, expected) in [
            (1, "Be kind.", Ok(())),
            (1, "Be kind.", Err(Duplicate)),
            (1, "Rejected.", Err(Duplicate)),
            (1, "Be  brief.", Err(NoChange)),
            (0, "```", Err(NewHeading)),
            (1, &"x".repeat(1000), Ok(())),
            (1, &"x".repeat(1100), Err(TooLong)),
        ] {
            assert_eq!(guard.admit(&seed, &seed.with_body(section, body)), expected, "{body}");
        }
    }
}
