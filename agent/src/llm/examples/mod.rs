//! Examples in a prompt: inputs with their right replies, which a small model follows better than it follows rules.
//!
//! A section holds its examples in a fenced block, one to a line. The block is never sent as it stands. The examples
//! that suit a request are taken out of it, and shown as earlier turns or as text.

mod block;
mod hint;
mod nearest;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) use block::{NAME as BLOCK_NAME, read as read_block};
pub(crate) use hint::Hint;
pub use nearest::Likeness;

use crate::support::words::plain_text;

/// A server re-reads a prompt from the first place where it differs from the last one. Up to this size that is cheap.
const CHEAP_TO_REREAD_BYTES: usize = 1500;
/// Past that size, the fixed examples are left out in this many runs, so that there are only so many prompts to read.
const RUNS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub input: Value,
    /// The other columns of its case that the prompt uses.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
    /// What was done on the way to the reply, in a run that passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    pub reply: Value,
    /// The id of the training case that it came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// That case's group, if it is not its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// True if it holds what the owner herself typed or filed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_words: bool,
}

/// One section's examples, and which of them a request is shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Examples {
    pub list: Vec<Example>,
    /// So many from the top of the list are always shown.
    pub fixed: usize,
    /// So many of the whole list are shown after those, chosen for being most like the input.
    pub nearest: usize,
    /// Whether the whole list, shown or not, is weighed with the model's choices.
    pub hints: bool,
}

impl Example {
    /// Its variables and its input.
    pub fn question(&self) -> String {
        let vars = self.vars.iter().map(|(name, value)| format!("{name}: {}\n", plain_text(value)));
        vars.chain([plain_text(&self.input)]).collect()
    }

    /// For a target that takes its prompt as one text. Later lines are indented, so that none can pass for a heading.
    pub fn as_text(&self) -> String {
        let steps = self.steps.iter().map(|step| ("Step", step.clone()));
        let parts = [("Input", self.question())].into_iter().chain(steps).chain([("Reply", plain_text(&self.reply))]);
        parts.map(|(name, text)| format!("{name}: {}\n", text.trim().replace('\n', "\n    "))).collect()
    }
}

impl Examples {
    /// Examples that are all always shown.
    pub fn fixed(list: Vec<Example>) -> Self {
        Self { fixed: list.len(), list, ..Self::default() }
    }

    pub(super) fn in_text(text: &str) -> Self {
        read_block(text).ok().flatten().map(|(_, examples)| examples).unwrap_or_default()
    }

    /// The fixed ones come first, so that a server can keep them in its cache. The most like `input` comes last.
    pub fn shown_for(&self, input: &str) -> Vec<&Example> {
        let mut shown: Vec<&Example> = self.list.iter().take(self.fixed).collect();
        if self.nearest > 0 {
            let likest = Likeness::among(self.list.iter().map(Example::question)).to(input);
            shown.extend(likest.into_iter().take(self.nearest).rev().map(|at| &self.list[at]));
        }
        shown
    }

    /// Leaves out the examples that would give a case its own answer. In a long list their neighbours stop being fixed
    /// too, since otherwise each training case would have the server read the whole prompt again.
    pub fn without(&self, gives_it_away: impl Fn(&Example) -> bool) -> Self {
        let (fixed, rest) = self.list.split_at(self.fixed.min(self.list.len()));
        let bytes: usize = fixed.iter().map(|example| example.as_text().len()).sum();
        let run = if bytes > CHEAP_TO_REREAD_BYTES { fixed.len().div_ceil(RUNS) } else { 1 };
        let (spoilt, clean): (Vec<&[Example]>, Vec<&[Example]>) =
            fixed.chunks(run).partition(|run| run.iter().any(&gives_it_away));
        let (mut list, spoilt) = (clean.concat(), spoilt.concat());
        let fixed = list.len();
        list.extend(spoilt.iter().chain(rest).filter(|example| self.uses_all() && !gives_it_away(example)).cloned());
        Self { list, fixed, ..*self }
    }

    /// Whether the examples after the fixed ones are of any use.
    pub fn uses_all(&self) -> bool {
        self.nearest > 0 || self.hints
    }
}

/// A section's text without its block of examples.
pub(super) fn without_block(text: &str) -> Cow<'_, str> {
    match read_block(text) {
        Ok(Some((instructions, _))) => instructions.into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example(input: &str) -> Example {
        Example { input: input.into(), reply: "yes".into(), ..Example::default() }
    }

    fn inputs(shown: Vec<&Example>) -> Vec<String> {
        shown.into_iter().map(Example::question).collect()
    }

    #[test]
    fn the_fixed_come_first_and_the_most_alike_last() {
        let list = ["lost card", "rate of exchange", "card was stolen", "my card is lost"].map(example).to_vec();
        let examples = Examples { list, fixed: 2, nearest: 2, hints: false };
        let shown = inputs(examples.shown_for("I think my card is lost"));
        assert_eq!(shown, ["lost card", "rate of exchange", "lost card", "my card is lost"]);
        let others = examples.without(|it| it.input == "lost card");
        assert_eq!(inputs(others.shown_for("lost card")), ["rate of exchange", "card was stolen", "my card is lost"]);
    }

    #[test]
    fn a_long_list_has_few_forms_however_many_cases_it_is_shown_to() {
        let examples = Examples::fixed((0..48).map(|n| example(&format!("{n} {}", "word ".repeat(9)))).collect());
        let mut forms: Vec<Examples> = examples.list.iter().map(|own| examples.without(|it| it == own)).collect();
        assert!(forms.iter().zip(&examples.list).all(|(form, own)| form.fixed == 40 && !form.list.contains(own)));
        forms.dedup();
        assert_eq!((forms.len(), examples.without(|_| false)), (RUNS, examples));
    }
}
