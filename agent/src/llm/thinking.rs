//! Separates a model's answer from thinking that was written into the same text.
//!
//! A server normally does this itself, but leaves the thinking in when it lacks a parser for the model. The hard part is
//! to leave alone an answer that only talks about a thinking tag.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Match, Regex};
use serde::de::IgnoredAny;

/// The tags that open and close thinking, in the model families that have them.
const TAGS: [(&str, &str); 13] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
];

/// Words after which a tag is being named, as in "close it with </think>".
const WORDS_THAT_INTRODUCE_A_TAG: [&str; 24] = [
    "a", "an", "the", "and", "or", "as", "by", "in", "of", "to", "with", "inside", "between", "like", "is", "are",
    "tag", "tags", "token", "use", "uses", "using", "write", "emit",
];

#[expect(clippy::unwrap_used, reason = "the patterns are constants, which the tests here compile")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let tags: Vec<String> = TAGS.iter().flat_map(|(open, close)| [regex::escape(open), regex::escape(close)]).collect();
    pattern(&format!("(?i){}", tags.join("|")))
});
/// Matching Markdown code as a whole steps over the tags that are quoted in it.
static CODE_OR_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?s:```.*?```)|`[^`\n]+`|{}", TAG.as_str())));
/// How a sentence goes on when a tag is its subject, as in "<think> is a tag".
static ABOUT_A_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^ ((tags?|blocks?|tokens?|is an?|is the|is used|opens|closes|marks|starts|begins|ends|means) |and <)")
});
/// gpt-oss writes in channels, of which only `final` is the answer. The second form is what remains when a server drops
/// the special tokens.
static FINAL_CHANNEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"<\|channel\|>final[^<]*(<\|constrain\|>[^<]*)?<\|message\|>|\Aanalysis(?s:.*)assistantfinal")
});
static OPENS_A_CHANNEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A\s*((<\|start\|>assistant)?<\|channel\|>\w|analysis(We|The|User|I) )"));

/// Returns `text` without any thinking in it. Text that has none is returned unchanged, and text that is all thinking
/// becomes empty.
pub fn without_thinking(text: &str) -> Cow<'_, str> {
    split(text).answer
}

pub(crate) struct Split<'a> {
    pub(crate) answer: Cow<'a, str>,
    /// The size of the thinking. An empty pair of tags, which is how some models decline to think, counts as none.
    pub(crate) thinking_bytes: usize,
}

pub(crate) fn split(text: &str) -> Split<'_> {
    // A tag inside JSON is part of one of its strings.
    let found = if is_json_so_far(text) { None } else { split_channels(text).or_else(|| split_tags(text)) };
    found.unwrap_or(Split { answer: text.into(), thinking_bytes: 0 })
}

/// Returns true for JSON, including JSON whose end was cut off.
pub(crate) fn is_json_so_far(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).err().is_none_or(|error| error.is_eof())
}

fn split_channels(text: &str) -> Option<Split<'_>> {
    let is_real = |header: &Match| header.start() == 0 || !is_mentioned(text, header);
    let Some(header) = FINAL_CHANNEL.find_iter(text).filter(is_real).last() else {
        return OPENS_A_CHANNEL.is_match(text).then(|| Split { answer: "".into(), thinking_bytes: text.len() });
    };
    let rest = &text[header.end()..];
    let end = ["<|return|>", "<|end|>"].iter().filter_map(|token| rest.find(token)).min().unwrap_or(rest.len());
    let thinking_bytes = if header.as_str().starts_with('<') { header.start() } else { header.end() };
    Some(Split { answer: rest[..end].trim().into(), thinking_bytes })
}

fn split_tags(text: &str) -> Option<Split<'_>> {
    let (mut answer, mut thinking_bytes) = (String::new(), 0);
    // Text before `kept_from` has been either copied to `answer` or dropped.
    let (mut kept_from, mut position, mut opening_was_mentioned) = (0, 0, false);
    while let Some(tag) = CODE_OR_TAG.find_at(text, position) {
        position = tag.end();
        if tag.as_str().starts_with('`') {
            continue;
        }
        let before = &text[kept_from..tag.start()];
        match TAGS.iter().find(|(open, _)| open.eq_ignore_ascii_case(tag.as_str())) {
            Some(_) if is_mentioned(text, &tag) || text[tag.end()..].is_empty() => opening_was_mentioned = true,
            Some((_, close)) => {
                let rest = &text[tag.end()..];
                // Thinking that is never closed runs to the end of the text.
                let closing = TAG.find_iter(rest).find(|other| close.eq_ignore_ascii_case(other.as_str()));
                position += closing.map_or(rest.len(), |closing| closing.end());
                let thinking = rest[..closing.map_or(rest.len(), |closing| closing.start())].trim();
                let is_a_placeholder = ["", "...", "…"].contains(&thinking);
                if is_a_placeholder && ABOUT_A_TAG.is_match(&text[position..]) {
                    continue;
                }
                answer.push_str(before);
                (kept_from, thinking_bytes) = (position, thinking_bytes + thinking.len());
            }
            None if std::mem::take(&mut opening_was_mentioned) || is_mentioned(text, &tag) => {}
            // Some chat templates open the thinking in the prompt, so that the reply holds only the closing tag.
            None => {
                thinking_bytes += answer.trim().len() + before.trim().len();
                answer.clear();
                kept_from = position;
            }
        }
    }
    (kept_from > 0).then(|| Split { answer: (answer + &text[kept_from..]).trim().to_owned().into(), thinking_bytes })
}

/// Returns true if the words around `tag` are about it: it is quoted, or is a part of their sentence.
fn is_mentioned(text: &str, tag: &Match) -> bool {
    let (before, after) = (&text[..tag.start()], &text[tag.end()..]);
    let is_quoted = before.ends_with(['"', '\'', '“', '‘', '(']) && after.starts_with(['"', '\'', '”', '’', ')']);
    let last_word = before.strip_suffix(' ').and_then(|line| line.trim_end_matches(':').rsplit([' ', '\n']).next());
    let last_word = last_word.filter(|word| word.ends_with(char::is_alphanumeric));
    let is_introduced =
        last_word.is_some_and(|word| WORDS_THAT_INTRODUCE_A_TAG.iter().any(|known| known.eq_ignore_ascii_case(word)));
    let sentence_goes_on = after.starts_with(['.', ',', ';', '?', '!'])
        || after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
    let starts_a_line = before.is_empty() || before.ends_with('\n');
    is_quoted
        || is_introduced
        || (last_word.is_some() && sentence_goes_on)
        || (starts_a_line && ABOUT_A_TAG.is_match(after))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn thinking_is_dropped_however_it_is_marked() {
        for (text, answer) in [
            ("<think>Oslo?</think>Bergen", "Bergen"),
            ("\n<THINKING>Oslo?</thinking>\n\nBergen\n", "Bergen"),
            ("<think>\n\n</think>\n\n{\"a\": 1}", "{\"a\": 1}"),
            ("[THINK]Oslo?[/THINK]Bergen", "Bergen"),
            ("◁think▷Oslo?◁/think▷Bergen", "Bergen"),
            ("<|channel>thought\nOslo?<channel|>Bergen", "Bergen"),
            ("<think>a</think><think>b</think>Bergen", "Bergen"),
            ("<think>I end with `</think>`, so Oslo</think>Bergen", "Bergen"),
            ("<think>Oslo?</think>Use the <think> tag.", "Use the <think> tag."),
            ("Oslo? No.\n</think>\n\nBergen", "Bergen"),
            ("Oslo? No. </think> bergen", "bergen"),
            ("Oslo perhaps</think>", ""),
            ("<think>Oslo, or perhaps", ""),
            ("<think> is it Oslo?", ""),
            ("<think><reasoning>a</reasoning> Oslo", ""),
            ("Bergen <think>Oslo?</think>", "Bergen"),
            ("Bergen\n<think>or Oslo", "Bergen"),
            (
                "<|channel|>analysis<|message|>Oslo?<|end|><|start|>assistant<|channel|>final<|message|>No<|return|>",
                "No",
            ),
            ("Oslo?<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{}", "{}"),
            ("<|channel|>analysis<|message|>Oslo?", ""),
            ("analysisOslo?assistantfinalBergen", "Bergen"),
            ("analysisWe need Oslo", ""),
        ] {
            assert_eq!(without_thinking(text), answer, "{text}");
        }
    }

    #[test]
    fn an_answer_that_mentions_a_tag_is_unchanged() {
        for text in [
            " Bergen\n",
            "<think>",
            "Use the <think> tag.",
            "Close it with </think>",
            "Qwen prints </think> when it is done.",
            "Wrap it in <think>your notes</think> first.",
            "<think> is a tag that Qwen writes.",
            "<think> and </think> enclose it.",
            "<think>...</think> tags hold the reasoning.",
            "It ends at \"</think>\", then answers.",
            "`</think>`",
            "Like so:\n```\n<think>\nx\n</think>\n```",
            r#"{"text": "<think>x</think>y"}"#,
            r#"{"text": "x</think>and the rest was cut"#,
            "The answer follows the <|channel|>final<|message|> header.",
            "analysis of the bill",
        ] {
            assert_eq!(without_thinking(text), text);
        }
    }

    #[test]
    fn an_empty_pair_of_tags_is_not_thinking() {
        assert_eq!(["<think>\n\n</think>a", "<think>abc</think>a"].map(|text| split(text).thinking_bytes), [0, 3]);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_mixture_of_tags_panics_or_grows(text in "(<think>|</think>|◁think▷|`|```|the |₹| |\n){0,20}") {
            prop_assert!(without_thinking(&text).len() <= text.len());
        }
    }
}
