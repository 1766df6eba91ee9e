//! Examples as an edit: what the training cases offer, how many fit, and the ways of arranging them.

mod arrange;
mod cover;
mod room;

use munshi_agent::internal::examples::{Example, takes_hints};
use munshi_agent::{Section, Soul};
use serde_json::{Value, json};

pub(super) use arrange::{ARRANGEMENTS, Arrangement, Materials, PLAIN};
pub(super) use room::Room;

use crate::engine::case::Case;
use crate::engine::eval::Evaluator;
use crate::engine::examples::{ExampleForm, question_of};
use crate::engine::scorer::Reads;
use crate::engine::turns::conversation;

/// Every one of them is written into a prompt that chooses the nearest, and a person must be able to read that.
const MOST_IN_STOCK: usize = 200;
/// The agent learns from its hints afresh for each message, which must not keep her waiting.
const MOST_HINTS: usize = 2000;
/// The plain baseline has this many examples, or two for each label if that is more.
const PLAIN_EXAMPLES: usize = 16;
/// Their `expect` describes an answer and is not one, even where it would pass.
const SCORERS_OF_A_PROPERTY: [&str; 6] = ["contains", "substring", "regex", "json", "max_seconds", "max_tokens"];

/// The training cases that give their right answer, as examples.
#[derive(Default)]
pub(super) struct Stock {
    /// Any number from the top cover the kinds of case as evenly as so few can. For a target that takes several steps,
    /// each comes with the heading of the section that it belongs in.
    labelled: Vec<(Example, Option<&'static str>)>,
    /// Each training case that says which tool to call, for a target that takes hints.
    hints: Vec<Example>,
    /// How many of `labelled` the plain baseline shows.
    pub(super) plain_count: usize,
}

impl Stock {
    pub(super) async fn gather(evaluator: &Evaluator, instructions: &Soul, train: &[&Case], room: &Room) -> Self {
        let (mut cases, mut examples) = (Vec::new(), Vec::new());
        for case in train.iter().filter(|case| is_one_question(case)).take(2 * MOST_IN_STOCK) {
            let target = &evaluator.description;
            let (heading, reply) = match ((target.right_step)(case), right_answer(evaluator, case).await) {
                (Some((heading, reply)), _) => (Some(heading), reply),
                (None, Some(answer)) => (None, target.label_key.map_or(answer.clone(), |key| json!({key: answer}))),
                (None, None) => continue,
            };
            let example = Example { reply, ..question_of(case, instructions) };
            if room.admits(&example) {
                cases.push(*case);
                examples.push((example, heading));
            }
        }
        let (order, labels) = cover::order(&cases, MOST_IN_STOCK);
        let labelled = order.into_iter().map(|at| examples[at].clone()).collect();
        Self {
            labelled,
            hints: hints_among(evaluator, instructions, train),
            plain_count: PLAIN_EXAMPLES.max(2 * labels),
        }
    }

    /// The labelled examples that may go in `section`.
    pub(super) fn for_section(&self, section: &Section) -> impl Iterator<Item = &Example> {
        let belongs = |heading: &Option<&str>| heading.is_none_or(|it| it.eq_ignore_ascii_case(section.heading()));
        self.labelled.iter().filter(move |(_, heading)| belongs(heading)).map(|(example, _)| example)
    }

    pub(super) fn hints_for(&self, section: &Section) -> &[Example] {
        if takes_hints(section.heading()) { &self.hints } else { &[] }
    }

    pub(super) fn has_any_for(&self, section: &Section) -> bool {
        self.for_section(section).next().is_some()
    }
}

fn hints_among(evaluator: &Evaluator, instructions: &Soul, train: &[&Case]) -> Vec<Example> {
    let hint = |case: &&Case| {
        let (_, reply) = (evaluator.description.right_step)(case).filter(|(heading, _)| takes_hints(heading))?;
        is_one_question(case).then(|| Example { reply, ..question_of(case, instructions) })
    };
    let mut hints: Vec<Example> = train.iter().filter_map(hint).take(MOST_HINTS).collect();
    // A person reads them more easily a tool at a time.
    hints.sort_by_cached_key(|it| (it.reply["tool"].to_string(), it.case.clone()));
    hints
}

/// A conversation cannot be an example, since its turns would run into those of the next.
pub(super) fn is_one_question(case: &Case) -> bool {
    case.earlier.is_empty() && conversation(&case.input).is_none()
}

/// What a target could reply to pass `case`, if its `expect` says. The case's own scorer has the last word.
pub(super) async fn right_answer(evaluator: &Evaluator, case: &Case) -> Option<Value> {
    let (scorer, target) = (evaluator.scorer_for(case), &evaluator.description);
    // A target that takes several steps is shown a step's reply, and a case gives only the last answer.
    if case.expect.is_null()
        || target.example_form == ExampleForm::Blocks
        || SCORERS_OF_A_PROPERTY.contains(&scorer.name().as_str())
    {
        return None;
    }
    if scorer.reads() == Reads::Trace {
        let calls = case.expect.as_array().map_or(std::slice::from_ref(&case.expect), Vec::as_slice);
        let is_whole = !calls.is_empty() && calls.iter().all(|call| call["arguments"].is_object());
        return (is_whole && target.target.settings().is_some_and(|it| !it.tools.is_empty()))
            .then(|| case.expect.clone());
    }
    // Nulls stay in. A small model that must write every field forgets fewer of those that have a value.
    let first_of_several = case.expect.get(0).filter(|_| scorer.name() == "f1");
    let answer = first_of_several.unwrap_or(&case.expect);
    evaluator.score_without_a_model(case, answer).await?.result.is_ok().then(|| answer.clone())
}
