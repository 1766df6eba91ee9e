//! Takes the examples out of a whole prompt, and puts others in.

use std::borrow::Cow;

use super::examples::{BLOCK_NAME, Examples, read_block, without_block};
use super::soul::{Role, Section, Soul};

pub fn has_examples(soul: &Soul) -> bool {
    soul.sections().iter().any(|section| section.body().contains(BLOCK_NAME))
}

/// A section's text without its block of examples.
pub fn instructions_in(section: &Section) -> Cow<'_, str> {
    without_block(section.body())
}

/// A block that cannot be read holds none. [`mistaken_examples`] reports it.
pub fn examples_in(section: &Section) -> Examples {
    Examples::in_text(section.body())
}

/// The prompt with each block of examples replaced by what `replacement` makes of it.
pub fn replacing_examples(soul: &Soul, mut replacement: impl FnMut(Examples) -> String) -> Soul {
    let blocks = soul.sections().iter().enumerate().filter_map(|(at, it)| Some((at, read_block(it.body()).ok()??)));
    blocks.fold(soul.clone(), |soul, (at, (instructions, examples))| {
        soul.with_body(at, &format!("{instructions}\n\n{}", replacement(examples)))
    })
}

pub fn without_examples(soul: &Soul) -> Soul {
    replacing_examples(soul, |_| String::new())
}

/// The prompt with one section's examples replaced.
pub fn with_examples(soul: &Soul, section: usize, examples: &Examples) -> Soul {
    let instructions = soul.sections().get(section).map(instructions_in).unwrap_or_default();
    soul.with_body(section, &format!("{instructions}\n\n{examples}"))
}

/// Whether the agent would weigh the examples under this heading with the model's choices, if they were marked as hints.
pub fn takes_hints(heading: &str) -> bool {
    heading.eq_ignore_ascii_case(Role::ToolChoice.heading())
}

/// Finds the first line of a block of examples that cannot be read. Returns it, counted from 1, and what is wrong.
pub fn mistaken_examples(soul: &Soul) -> Option<(usize, String)> {
    let mut first_line = 1;
    for section in soul.sections() {
        let text = section.text();
        match read_block(&text) {
            Err((line, problem)) => return Some((first_line + line, problem)),
            Ok(Some((_, examples))) if examples.hints && !takes_hints(section.heading()) => {
                let (line, heading) =
                    (text.lines().position(|it| it.contains(BLOCK_NAME))?, Role::ToolChoice.heading());
                let problem =
                    format!("only Munshi's agent takes hints, under \"## {heading}\"; write nearest=N instead");
                return Some((first_line + line, problem));
            }
            Ok(_) => {}
        }
        first_line += text.matches('\n').count();
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::llm::examples::Example;
    use crate::llm::soul::mistaken_lock;

    #[test]
    fn a_mistake_in_a_block_is_reported_with_its_line() {
        let good = r#"{"input": "a", "reply": "b"}"#;
        for (block, line, problem) in [
            (format!("```munshi-examples\n{good}\n{{\"input\": \"a\"}}\n```"), 7, "missing field `reply`"),
            (format!("```munshi-examples nearst=2\n{good}\n```"), 5, "nearst=2"),
            (format!("```munshi-examples fixed=0\n{good}\n```"), 5, "would show no example"),
            (format!("```munshi-examples hints\n{good}\n```"), 5, "only Munshi's agent takes hints"),
            (format!("```munshi-examples\n{good}"), 5, "is not closed"),
            ("```munshi-examples\n```\n```munshi-examples\n```".into(), 7, "only one"),
        ] {
            let found = mistaken_examples(&Soul::parse(&format!("Title\n\n## Sorting\nSort.\n{block}\n"))).unwrap();
            assert!(found.0 == line && found.1.contains(problem), "{found:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_text_in_an_example_can_change_the_prompt_around_it(
            text in r"(## A|```|<!-- locked -->|<!-- user -->|< - lock|&lt;!-- lock|\{\{x\}\}|\{% if x|[a₹\\ ]|\n|\r){0,12}",
        ) {
            let seed = Soul::parse("## One\nSort.\n\n## Two\nBe brief.\n");
            let examples = Examples { list: [&text, "b"].map(|it| Example { input: it.into(), ..Example::default() }).to_vec(), fixed: 1, nearest: 1, hints: false };
            let soul = Soul::parse(&with_examples(&seed, 0, &examples).text());
            prop_assert_eq!(examples_in(&soul.sections()[0]), examples);
            prop_assert_eq!(without_examples(&soul), seed);
            let has_markup = ["<!--", "{{", "{%"].iter().any(|it| soul.text().contains(it));
            prop_assert!(mistaken_lock(&soul).is_none() && !has_markup);
        }
    }
}
