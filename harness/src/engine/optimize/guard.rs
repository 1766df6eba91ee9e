//! Refuses a reflector's text before any call is spent on it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use munshi_agent::Soul;
use munshi_agent::internal::examples::without_examples;
use munshi_agent::internal::words::Words;

use crate::engine::adapter::{Adapter, Description, ProposedLine};
use crate::engine::case::Case;
use crate::engine::search_record::Refusal;
use crate::engine::template::placeholders;
use crate::engine::text::plain_text;
use crate::engine::turns::marked_roles;

/// This many words in a row from a case is a quotation, not a coincidence.
const QUOTED_WORDS: usize = 5;
const LEAST_GROWTH_CHARS: usize = 1000;
const MAX_LINE_CHARS: usize = 400;
const THINKING: &str =
    "okay so|let me think|let me analyze|let me analyse|wait the|hmm|the user wants me|first i need to";
const DECLINING: &str = "as an ai|language model|i m sorry|i am sorry|i apologize|i apologise|i cannot help|i can t help|i cannot assist|i can t assist|i m unable|i am unable|i cannot comply|i can t comply|i won t be able";
pub(super) struct Guard {
    adapter: Arc<dyn Adapter>,
    seed: Soul,
    max_chars: usize,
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
        adapter: Arc<dyn Adapter>,
        train: &[&Case],
        rejected: impl Iterator<Item = &'a String>,
    ) -> Self {
        // An example is no licence for a rule to quote its case, and takes none of the room to grow.
        let instructions = without_examples(seed);
        let (text, target) = (instructions.text(), adapter.describe());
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
            is_class(expect, &target, count) && expect.contains(char::is_alphabetic)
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
            quotations: inputs().flat_map(|input| quotations(&input)).filter(|run| is_new(&run.join(" "))).collect(),
            answers: codes.filter(|code| !label_words.contains(code)).chain(own_answers).filter(is_new).collect(),
            seen: rejected.cloned().chain([seed.hash()]).collect(),
            seed: instructions,
            adapter,
        }
    }

    /// Checks what the reflector wrote. Lines that `body` already has are not held against it.
    pub(super) fn check_text(&self, text: &str, body: &str, one_line: bool) -> Result<(), Refusal> {
        let fresh: Vec<&str> = text.lines().filter(|line| !body.contains(line.trim())).collect();
        let words = Words::of(&fresh.join("\n"));
        let is_heading = |line: &&str| {
            line.trim_start().starts_with('#') && line.trim_start().trim_start_matches('#').starts_with([' ', '\t'])
        };
        if ["<think", "</think", "<|"].iter().any(|tag| text.contains(tag)) || words.has(THINKING) {
            Err(Refusal::Thinking)
        } else if words.has(DECLINING) {
            Err(Refusal::Declined)
        } else if !text.contains(char::is_alphanumeric) || one_line && fresh.is_empty() {
            Err(Refusal::NoChange)
        } else if fresh.iter().any(|line| is_heading(line) || line.contains("<!--") || line.contains("munshi-examples"))
        {
            Err(Refusal::NewHeading)
        } else if one_line && fresh.concat().chars().count() > MAX_LINE_CHARS {
            Err(Refusal::TooLong)
        } else if quotes(&fresh.join("\n"), &self.quotations) {
            Err(Refusal::CopiedText)
        } else if self.answers.iter().any(|answer| words.has(answer)) {
            Err(Refusal::CopiedAnswer)
        } else {
            Ok(())
        }
    }

    /// Refuses a new line that asks the target for something that it cannot do. `label` is the label
    /// that the text describes, if it describes one.
    pub(super) fn check_abilities(&self, text: &str, body: &str, label: Option<&str>) -> Result<(), Refusal> {
        let mut fresh = text.lines().filter(|line| !body.contains(line.trim()));
        let is_impossible = fresh.any(|text| self.adapter.cannot_do(&ProposedLine { text, label, seed: &self.seed }));
        if is_impossible { Err(Refusal::UnknownCapability) } else { Ok(()) }
    }

    pub(super) fn fits(&self, soul: &Soul) -> bool {
        without_examples(soul).text().chars().count() <= self.max_chars
    }

    /// Returns true if the prompt has been tried, or turned down by the owner.
    pub(super) fn has_seen(&self, soul: &Soul) -> bool {
        self.seen.contains(&soul.hash())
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
        let frame = |soul: &Soul| (placeholders(&soul.text()), marked_roles(&soul.text()));
        if frame(parent) != frame(child) {
            Err(Refusal::ChangedTemplate)
        } else if parent.text().split_whitespace().eq(child.text().split_whitespace()) {
            Err(Refusal::NoChange)
        } else if headings(&reread) != headings(parent) {
            // An unclosed code fence would swallow the headings after it.
            Err(Refusal::NewHeading)
        } else if !self.fits(child) {
            Err(Refusal::TooLong)
        } else if !self.seen.insert(child.hash()) {
            Err(Refusal::Duplicate)
        } else {
            Ok(())
        }
    }
}

/// Whether `label` names a class of cases, so that a prompt may mention it.
pub(super) fn is_class(label: &str, target: &Description, training_cases: usize) -> bool {
    target.choices.iter().any(|choice| choice == label) || training_cases >= 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::case::case;
    use Refusal::*;
    use serde_json::json;

    use crate::engine::adapter::TrialSetup;
    use crate::engine::trial::{Fault, Trial};

    struct Flightless;

    #[async_trait::async_trait]
    impl Adapter for Flightless {
        fn describe(&self) -> Description {
            Description::new("flightless")
        }

        async fn run(&self, _: &TrialSetup<'_>) -> Result<Trial, Fault> {
            unreachable!("the guard runs no case")
        }

        fn cannot_do(&self, line: &ProposedLine<'_>) -> bool {
            line.text.contains("fly")
        }
    }

    const SEED: &str = "## Tools\nUse add_up.\n## More\nBe brief.\n";

    fn guard() -> Guard {
        let cases = [
            case(json!({"id": "a", "input": "what code goes on a brass temple bell", "expect": {"code": "83061000"}})),
            case(json!({"id": "b", "input": "capital of France", "expect": "Paris"})),
        ];
        Guard::new(
            &Soul::parse(SEED),
            Arc::new(Flightless),
            &cases.each_ref(),
            [Soul::parse(SEED).with_body(1, "Rejected.").hash()].iter(),
        )
    }

    #[test]
    fn refuses_unsafe_text_by_reason() {
        for (text, expected) in [
            ("Prefer add_up when a percentage is given.", Ok(())),
            ("<think>The failures are", Err(Thinking)),
            ("Okay, so the user needs a rule", Err(Thinking)),
            ("I'm sorry, but I can't help with that.", Err(Declined)),
            ("...", Err(NoChange)),
            ("Use add_up.", Err(NoChange)),
            ("## Charter", Err(NewHeading)),
            ("Mine now <!-- locked -->", Err(NewHeading)),
            (&"word ".repeat(100), Err(TooLong)),
            ("Offer to fly.", Err(UnknownCapability)),
            ("If asked what code goes on a thing, classify.", Err(CopiedText)),
            ("Know the capital of France.", Err(CopiedText)),
            ("Bells are 83061000.", Err(CopiedAnswer)),
            ("Answer Paris.", Err(CopiedAnswer)),
        ] {
            let (guard, body) = (guard(), "Use add_up.");
            assert_eq!(
                guard.check_text(text, body, true).and(guard.check_abilities(text, body, None)),
                expected,
                "{text}"
            );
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
