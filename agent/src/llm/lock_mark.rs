//! The mark that locks a section of a prompt, and the mistakes that people make in writing it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Words that may stand beside "lock" in a comment without changing what it means, as in "keep this section locked".
const FILLER_WORDS: [&str; 8] = ["this", "the", "it", "section", "is", "keep", "please", "now"];
/// Real words that are one letter away from "locked".
const OTHER_WORDS: [&str; 4] = ["blocked", "looked", "locker", "clocked"];

#[expect(clippy::unwrap_used, reason = "the patterns are constants, which the tests here compile")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

/// Any spacing, case or remark is allowed, since a mark that was missed would silently unlock its section.
static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<!--\s*locked\b.*?-->"));
static BARE_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<!--\s*locked\s*-->"));
static SWITCHED_OFF: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<!--\s*locked\s*[:=]\s*(false|no|off|0)\s*-->"));
/// Anything that was meant as a comment. Whichever group matches holds its words.
static ATTEMPTED_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx)
          (?:<|&lt;) \s* (?: \\?!\s*[-–—]* | [-–—]+ ) \s* ([^<>\n]*) >?  # An HTML comment, perhaps mistyped or escaped.
        | ^[!\x20\t-]* (\w+) \x20* -+>\x20*$                             # One that lacks its opening.
        | ^(?:\#\#.*|\[//\]:\x20\#)? \x20* [(\[{<] \x20*((?i)locked)\x20* /?[)\]}>] \x20*$  # Other brackets.
        | ^\x20* /[/*] \x20* (\w+) \x20* (?:\*/)? \x20*$                 # A comment from another language.
        ",
    )
});

pub(super) fn is_in(text: &str) -> bool {
    MARK.is_match(text)
}

/// A mark with a remark is left in, as any other comment is. Taking it out would change the requests of a prompt that
/// has one, and with them its cached replies and baselines.
pub(super) fn without_bare_marks(text: &str) -> Cow<'_, str> {
    BARE_MARK.replace_all(text, "")
}

/// Finds something in one section's text that reads as a lock mark but would not do what its writer meant.
pub(super) fn mistyped(section: &str) -> Option<Range<usize>> {
    if is_in(section) {
        return SWITCHED_OFF.find(section).map(|mark| mark.range());
    }
    ATTEMPTED_COMMENT.captures_iter(section).find_map(|comment| {
        let words = comment.iter().skip(1).flatten().next()?;
        asks_for_a_lock(&words.as_str().to_lowercase()).then_some(comment.get(0)?.range())
    })
}

/// Finds a mark that sits on top of the next section's heading, and so locks the section before the one that was meant.
pub(super) fn above_next_heading(section: &str) -> Option<Range<usize>> {
    let mark = MARK.find(section)?;
    let (before, after) = (&section[..mark.start()], &section[mark.end()..]);
    let locks_nothing = before.trim().is_empty() && after.trim().is_empty();
    let touches_only_the_heading = before.ends_with("\n\n") && after.trim_matches(' ') == "\n";
    (locks_nothing || touches_only_the_heading).then_some(mark.range())
}

fn asks_for_a_lock(comment: &str) -> bool {
    let means_locked = |word: &str| {
        ["lock", "locks", "locking"].contains(&word)
            || (strsim::osa_distance(word, "locked") <= 1 && !OTHER_WORDS.contains(&word))
    };
    comment.split([':', ',', ';', '.', '(', '=', '-', '–', '—', '&']).any(|phrase| {
        let words = phrase.split(|letter: char| !letter.is_alphabetic());
        let words: Vec<&str> = words.filter(|word| !word.is_empty() && !FILLER_WORDS.contains(word)).collect();
        match words[..] {
            ["locked", ..] => true,
            [word] | [word, "by", ..] => means_locked(word),
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::llm::soul::{Role, Soul, mistaken_lock};

    fn with_mark(mark: &str) -> Soul {
        Soul::parse(&format!("# Title\n\n## Charter\n{mark}\nBe true.\n\n## Style\nBe brief.\n"))
    }

    #[test]
    fn a_mark_with_a_remark_locks() {
        for mark in [
            "<!-- locked: do not edit -->",
            "<!-- LOCKED by Asha (legal) -->",
            "<!--locked, see a -> b-->",
            "<!-- locked\n  since March\n-->",
            "<!-- locked --> <!-- lock -->",
        ] {
            let soul = with_mark(mark);
            assert!(soul.sections()[1].is_locked() && mistaken_lock(&soul).is_none(), "{mark}");
        }
    }

    #[test]
    fn a_mark_that_is_nearly_right_is_reported_with_its_line() {
        for mark in [
            "<!-- lock -->",
            "<!-- lokced: do not edit -->",
            "<!-- locked ->",
            "<!-- locked by Asha",
            "<!- locked -->",
            "<-- locked -->",
            "<!— locked —>",
            "<!--- locked --->",
            "!-- locked -->",
            "&lt;!-- locked --&gt;",
            "<!-- this section is locked -->",
            "<!-- do not edit: locked -->",
            "<!-- locked: false -->",
            "[//]: # (locked)",
            "[LOCKED]",
            "/* locked */",
            "## Rules (locked)",
        ] {
            let (line, problem) = mistaken_lock(&with_mark(mark)).unwrap_or_else(|| panic!("{mark}"));
            assert!(line == 4 && problem.contains("<!-- locked -->"), "{mark}: {line} {problem}");
        }
    }

    #[test]
    fn a_mark_above_its_heading_is_reported() {
        let line = |text| mistaken_lock(&Soul::parse(text)).map(|(line, _)| line);
        assert_eq!(line("<!-- locked -->\n\n## A\nx\n"), Some(1));
        assert_eq!(line("## A\nx\n\n<!-- locked -->\n## B\ny\n"), Some(4));
        assert_eq!(line("## A\nx\n\n<!-- locked -->\n\n## B\ny\n"), None);
        assert_eq!(line("## A\nx\n\n<!-- locked -->\n"), None);
    }

    #[test]
    fn other_uses_of_the_word_are_left_alone() {
        for text in [
            "<!-- not locked -->",
            "<!-- unlocked -->",
            "<!-- blocked -->",
            "<!-- lock screen questions go here -->",
            "<!-- cards get locked after three tries -->",
            "- locked",
            "If the account is locked, say so.",
            "## Locked accounts",
        ] {
            let soul = with_mark(text);
            assert!(!soul.sections()[1].is_locked() && mistaken_lock(&soul).is_none(), "{text}");
        }
    }

    #[test]
    fn only_a_bare_mark_is_kept_from_the_model() {
        let is_sent = |mark| with_mark(mark).system_for(Role::Answering).contains(mark);
        assert!(!is_sent("<!-- locked -->") && is_sent("<!-- locked: by Asha -->"));
    }
}
