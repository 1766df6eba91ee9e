//! Chooses the examples of a prompt that one case may be shown, and puts them in the form that its target takes.

use std::sync::Arc;

use munshi_agent::Soul;
use munshi_agent::internal::examples::{
    Example, Examples, examples_in, has_examples, replacing_examples, without_examples,
};

use super::case::Case;
use super::template::{Variables, is_among, placeholders};
use super::wording;

/// How a target is given a prompt's examples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ExampleForm {
    /// Written out in the prompt, where their block stood.
    Text,
    /// Apart from the prompt, for the adapter to make turns of.
    Turns,
    /// Still in their blocks, since the target chooses among them for each of its steps.
    Blocks,
}

/// A prompt as it is for one case.
pub(crate) struct Shown {
    pub(crate) prompt: Arc<Soul>,
    pub(crate) examples: Vec<Example>,
}

impl Shown {
    /// For a trial, which must not be shown its own answer.
    pub(crate) fn to(case: &Case, soul: &Arc<Soul>, form: ExampleForm) -> Self {
        Self::among(case, soul, form, |all| all.without(gives_away(case)))
    }

    /// For a question that is asked in earnest, and may be shown any example.
    pub(crate) fn in_use(case: &Case, soul: &Arc<Soul>, form: ExampleForm) -> Self {
        Self::among(case, soul, form, |all| all)
    }

    fn among(case: &Case, soul: &Arc<Soul>, form: ExampleForm, allowed: impl Fn(Examples) -> Examples) -> Self {
        if !has_examples(soul) {
            return Self { prompt: soul.clone(), examples: Vec::new() };
        }
        let (question, mut examples) = (question_of(case, &without_examples(soul)).question(), Vec::new());
        let prompt = replacing_examples(soul, |all| {
            let allowed = allowed(all);
            let shown = allowed.shown_for(&question);
            examples.extend(shown.iter().copied().cloned());
            match form {
                ExampleForm::Text => as_text(shown),
                ExampleForm::Turns => String::new(),
                ExampleForm::Blocks => allowed.to_string(),
            }
        });
        Self { prompt: Arc::new(prompt), examples }
    }
}

/// An example of what `case` asks under these instructions, with no reply yet.
pub(crate) fn question_of(case: &Case, instructions: &Soul) -> Example {
    let used = placeholders(&instructions.text());
    Example {
        input: case.input_as_written().into_owned(),
        vars: case.vars.clone().into_iter().filter(|(name, _)| is_among(name, &used)).collect(),
        case: Some(case.id.clone()),
        group: (case.group != case.id).then(|| case.group.clone()),
        own_words: (case.conventions.is_the_owners)(case),
        ..Example::default()
    }
}

/// Tells whether an example is of this case, of its group, or a copy of its input.
pub(crate) fn gives_away(case: &Case) -> impl Fn(&Example) -> bool {
    let wording = wording::key(&case.input_as_written());
    move |example| {
        let mut names = example.case.iter().chain(&example.group);
        names.any(|name| *name == case.id || *name == case.group) || wording::key(&example.input) == wording
    }
}

/// For each case, where the first fixed example that it may not see stands. Cases with the same place are shown the
/// same examples, so running them together lets a server keep those in its cache.
pub(crate) fn places_left_out(soul: &Soul, cases: &[&Case]) -> Vec<Option<usize>> {
    let blocks = soul.sections().iter().map(examples_in);
    let fixed: Vec<Example> = blocks.flat_map(|all| all.list.into_iter().take(all.fixed)).collect();
    let place = |case: &&Case| if fixed.is_empty() { None } else { fixed.iter().position(gives_away(case)) };
    cases.iter().map(place).collect()
}

/// A prompt as one text, with its variables filled from `case` and then `examples` added, so that none of theirs is.
pub(crate) fn filled_with(
    examples: &[Example],
    (prompt, is_template, case): (&str, bool, &Case),
) -> Result<String, String> {
    let filled = if is_template { Variables::of(case).fill(prompt)?.text } else { prompt.into() };
    let is_asked =
        |name: &String| name == "input" || case.input.get(name).is_some() || case.input_name.as_ref() == Some(name);
    let holds_the_question = placeholders(prompt).iter().any(is_asked);
    Ok(match as_text(examples) {
        none if none.is_empty() => filled,
        // The examples must not come between a question and its answer.
        examples if is_template && holds_the_question => format!("{examples}\n{filled}"),
        examples => format!("{}\n\n{examples}", filled.trim_end()),
    })
}

fn as_text<'a>(examples: impl IntoIterator<Item = &'a Example>) -> String {
    let texts: Vec<String> = examples.into_iter().map(Example::as_text).collect();
    if texts.is_empty() { String::new() } else { format!("Examples:\n\n{}", texts.join("\n")) }
}

/// A prompt with all its examples written out, so that no escape hides a case that it quotes.
pub(crate) fn spelt_out(prompt: &str) -> String {
    replacing_examples(&Soul::parse(prompt), |all| as_text(&all.list)).text()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::case::case;

    #[test]
    fn a_case_is_never_shown_itself_its_group_or_a_copy_of_its_input() {
        let soul = Arc::new(Soul::parse(
            r#"Sort.
```munshi-examples
{"input": "first", "reply": "x", "case": "a"}
{"input": "second\n## line", "reply": {"n": 2}, "case": "b", "group": "g"}
{"input": "Third one?", "reply": "z"}
```
"#,
        ));
        let shown = |fields| Shown::to(&case(fields), &soul, ExampleForm::Text);
        for (fields, left_out) in [
            (json!({"id": "a", "input": "reworded", "expect": "x"}), "first"),
            (json!({"id": "c", "group": "g", "input": "other", "expect": "x"}), "second"),
            (json!({"id": "d", "input": "third  one", "expect": "x"}), "Third"),
        ] {
            let Shown { prompt, examples } = shown(fields);
            assert!(examples.len() == 2 && !prompt.text().contains(left_out), "{left_out}");
        }
        assert_eq!(
            shown(json!({"id": "a", "input": "third one", "expect": "x"})).prompt.text(),
            "Sort.\n\nExamples:\n\nInput: second\n    ## line\nReply: {\"n\":2}\n"
        );
    }
}
