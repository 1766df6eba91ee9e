//! Writes text so that Markdown, and GitHub's additions to it, show it as it is.

use std::sync::LazyLock;

use regex::Regex;

use super::visible::visible;

/// What GitHub turns into a link, a mention or an emoji even when it is escaped. Only a code span stops that.
/// No match holds a backtick, a backslash or a bar, any of which could end the span or a table's cell.
#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static LINKED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi) (?: (?: [a-z]+:// | www\. ) [^\s`|\\]* [^\s`|\\.,:;)]
        | [a-z0-9._+-]* @ [a-z0-9_-]+ (?: [./] [a-z0-9_-]+ )* | \# [0-9]+ | : [a-z+] [a-z0-9_+-]* : )+";
    Regex::new(pattern).unwrap()
});

/// The text as one line of a paragraph, a heading or a table's cell.
pub(super) fn inline(text: &str) -> String {
    let line = visible(text).replace(['\n', '\t'], " ");
    // Leading spaces would start a code block.
    let line = line.trim();
    let (mut out, mut written_to) = (String::new(), 0);
    for linked in LINKED.find_iter(line) {
        out += &escaped(&line[written_to..linked.start()]);
        out += &format!("`{}`", linked.as_str());
        written_to = linked.end();
    }
    out + &escaped(&line[written_to..])
}

/// The text as a paragraph, whose first characters could also start a list, a quotation or a rule.
pub(super) fn paragraph(text: &str) -> String {
    let mut line = inline(text);
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = rest.strip_prefix(['.', ')']).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    if is_numbered || line.starts_with(['-', '+', '>']) {
        line.insert(line.len() - rest.len(), '\\');
    }
    line
}

/// The text as a code block. It is indented, since it might hold any fence that could be put round it.
pub(super) fn code_block(text: &str) -> String {
    visible(text).lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        let is_inside_word =
            || text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric);
        match c {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            // There it means nothing, and a label such as `card_arrival` stays easy to search for.
            '_' if is_inside_word() => out.push(c),
            '\\' | '`' | '*' | '_' | '~' | '$' | '[' | '|' | '#' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    /// The text that a reader sees, and how many paragraphs and cells hold it. Any other markup is an error.
    fn rendered(markdown: &str) -> Result<(String, usize), String> {
        let github =
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH | Options::ENABLE_GFM;
        let (mut text, mut blocks) = (String::new(), 0);
        for event in Parser::new_ext(markdown, github) {
            match event {
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::Start(Tag::Paragraph | Tag::TableCell) => blocks += 1,
                Event::Start(Tag::Table(_) | Tag::TableHead) | Event::End(_) => {}
                markup => return Err(format!("{markup:?} in {markdown}")),
            }
        }
        Ok((text, blocks))
    }

    #[test]
    fn links_mentions_and_emoji_become_code() {
        assert_eq!(
            inline("@team, a@b.in, #12, :tada: or http://a.in/x_y, in card_arrival"),
            "`@team`, `a@b.in`, `#12`, `:tada:` or `http://a.in/x_y`, in card_arrival"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_parser_finds_the_text_and_no_markup(text in r"[ \t]{0,5}[!-~]([ -~\n\x1b]|[-_*~`$1. ]|www\.|http://|@a|&lt;){0,12}") {
            let shown = Ok((visible(&text).replace('\n', " ").trim().to_owned(), 1));
            prop_assert_eq!(&rendered(&paragraph(&text)), &shown);
            prop_assert_eq!(&rendered(&format!("| {} |\n|---|", inline(&text))), &shown);
        }
    }
}
