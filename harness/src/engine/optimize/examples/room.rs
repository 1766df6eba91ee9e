//! How many examples fit in a model's context, beside the instructions, the question and the reply.

use munshi_agent::Soul;
use munshi_agent::internal::examples::{Example, Examples};
use munshi_agent::model::Limits;

use crate::engine::case::Case;
use crate::engine::eval::Evaluator;
use crate::engine::turns::{Chat, as_text};

/// However large the context is, more than this makes every call slow.
const MOST_TOKENS: usize = 3000;
const REPLY_TOKENS: usize = 512;
/// What a chat template adds to a question and its reply.
const TOKENS_OF_TWO_TURNS: usize = 8;

#[derive(Default)]
pub(in crate::engine::optimize) struct Room {
    tokens: usize,
    /// What each example costs besides its own words. A template repeats its wording in every question.
    overhead: usize,
}

impl Room {
    /// Examples get half the context at most, and room is kept for an input twice as long as the longest of `cases`.
    pub(in crate::engine::optimize) fn beside(evaluator: &Evaluator, instructions: &Soul, cases: &[&Case]) -> Self {
        let context = evaluator.model.as_ref().map_or(Limits::default().context, |it| it.identity().context) as usize;
        let reply = evaluator.description.target.settings().and_then(|settings| settings.max_tokens);
        let longest = cases.iter().map(|case| tokens(&case.input_text())).max().unwrap_or(0);
        let text = instructions.text();
        // A target that sends a part of its prompt at each step sends no more than its longest few sections.
        let sent = match evaluator.description.is_sent_with {
            Some(_) => 2 * instructions.sections().iter().map(|it| tokens(it.body())).max().unwrap_or(0),
            None => tokens(&text),
        };
        let left = context.saturating_sub(sent + 2 * longest + reply.map_or(REPLY_TOKENS, |it| it as usize));
        let is_template = evaluator.description.fills_prompts && evaluator.vocabulary.fills(&text);
        let wording = cases.first().filter(|_| is_template).and_then(|case| {
            let question = as_text(&Chat::of(&text, true, case).ok()?.question);
            tokens(&question).checked_sub(tokens(&case.input_text()))
        });
        Self { tokens: left.min(context / 2).min(MOST_TOKENS), overhead: TOKENS_OF_TWO_TURNS + wording.unwrap_or(0) }
    }

    fn cost(&self, example: &Example) -> usize {
        tokens(&example.as_text()) + self.overhead
    }

    /// An example that takes most of the room would crowd out all others.
    pub(in crate::engine::optimize) fn admits(&self, example: &Example) -> bool {
        self.cost(example) <= self.tokens / 2
    }

    /// Shows as many as fit of those that `wanted` shows, whichever turn out to be nearest. Those come first.
    pub(in crate::engine::optimize) fn fit(&self, mut wanted: Examples) -> Examples {
        let (mut costs, mut left) = (Vec::from_iter(wanted.list.iter().map(|it| self.cost(it))), self.tokens);
        let mut take = |costs: &[usize], most| {
            costs.iter().take(most).map_while(|cost| left.checked_sub(*cost).map(|rest| left = rest)).count()
        };
        let in_order = costs.clone();
        costs.sort_unstable_by(|one, other| other.cmp(one));
        wanted.nearest = take(&costs, wanted.nearest);
        wanted.fixed = take(&in_order, wanted.fixed);
        if !wanted.uses_all() {
            wanted.list.truncate(wanted.fixed);
        }
        wanted
    }
}

/// An estimate for a small model's vocabulary, in which each digit is a token and other scripts take several a letter.
fn tokens(text: &str) -> usize {
    let quarters = |c: char| match c {
        '0'..='9' => 4,
        _ if c.is_ascii_punctuation() => 2,
        _ if c.is_ascii() => 1,
        _ => 2 * c.len_utf8(),
    };
    text.chars().map(quarters).sum::<usize>().div_ceil(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_are_counted_at_their_longest_and_the_fixed_get_the_rest() {
        let example = |digits: usize| Example { input: "7".repeat(digits).into(), ..Example::default() };
        let (list, cost) = ([10, 10, 10, 40].map(example).to_vec(), |digits| Room::default().cost(&example(digits)));
        let fitted = |tokens, nearest| {
            let fitted =
                Room { tokens, overhead: 0 }.fit(Examples { list: list.clone(), fixed: 4, nearest, hints: false });
            (fitted.fixed, fitted.nearest, fitted.list.len())
        };
        assert_eq!(fitted(cost(40) + cost(10), 1), (1, 1, 4));
        assert_eq!([fitted(2 * cost(10), 0), fitted(5, 2)], [(2, 0, 2), (0, 0, 0)]);
    }
}
