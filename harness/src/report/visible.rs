//! Spells out the characters that would act on whatever shows a text, or hide in it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Control characters other than a tab or a line feed, those that reorder text, other line breaks, spaces of no
/// width, and the two that XML forbids. The joiners are not here, since Indian scripts and emoji need them.
#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[[\p{Cc}--\t\n]\p{Bidi_Control}\u{2028}\u{2029}\u{200b}\u{2060}\u{feff}\u{fffe}\u{ffff}]").unwrap()
});

/// The text with each hidden character written as Rust writes it, such as `\u{1b}`.
pub(super) fn visible(text: &str) -> String {
    respelled(text, |c| c.escape_default().to_string())
}

/// The text with each hidden character replaced by its `spelling`, for a format that has escapes of its own.
pub(super) fn respelled(text: &str, spelling: impl Fn(char) -> String) -> String {
    // Nearly all text is plain, and a table may have millions of cells.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return text.into();
    }
    HIDDEN.replace_all(text, |found: &Captures| found[0].chars().map(&spelling).collect::<String>()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out_and_writing_is_left_alone() {
        assert_eq!(
            visible("\u{1b}\r\u{9b}\u{202e}\u{200f}\u{2028}\u{ffff}"),
            r"\u{1b}\r\u{9b}\u{202e}\u{200f}\u{2028}\u{ffff}"
        );
        let writing = "क्\u{200d}ष\tدو\n👩\u{200d}💻";
        assert_eq!(visible(writing), writing);
    }
}
