//! Examples that show the way to an answer. A case gives only the answer, so the way is taken from a run that passed.

use std::cmp::Reverse;

use munshi_agent::internal::examples::{
    Example, Examples, examples_in, instructions_in, with_examples, without_examples,
};
use munshi_agent::internal::words::Words;
use munshi_agent::{Soul, Step, StepKind};
use serde_json::Value;

use super::account::in_full;
use super::cluster::is_copied;
use super::examples::is_one_question;
use super::odds::Prospect;
use super::pool::Candidate;
use super::race::BATCH_SIZE;
use super::runner::Halt;
use super::search::Search;
use crate::engine::adapter::{Description, WORKING_KEY};
use crate::engine::case::Case;
use crate::engine::examples::{ExampleForm, question_of};
use crate::engine::target::Target;
use crate::engine::text::plain_text;
use crate::engine::trial::Trial;
use crate::engine::variant::Variant;

/// The most training cases that are run in the hope of a pass, and how many passes are enough to choose from.
const MOST_RUNS: usize = 24;
const PASSES_WANTED: usize = 10;
/// Shown several manners of working, a small model takes up the laziest. So only the few most thorough are added.
const SHOWN: usize = 3;
/// A reply that is longer than its answer by less than this shows no working.
const LEAST_WORKING_CHARS: usize = 20;

/// Makes an example of a trial that passed. `heading` is that of the section that it is for.
pub(super) fn example_from(
    (case, trial): (&Case, &Trial),
    (instructions, heading): (&Soul, &str),
    target: &Description,
) -> Option<Example> {
    let steps = Some(&trial.steps).filter(|_| trial.result.is_ok() && is_one_question(case))?;
    let mut example = question_of(case, instructions);
    let is_reply = |step: &Step| step.kind == StepKind::Model;
    let reply = if target.example_form == ExampleForm::Blocks {
        // A run that needed repair shows how not to do it.
        let is_its_step = |step: &Step| step.section.as_deref().is_some_and(|it| it.eq_ignore_ascii_case(heading));
        let at = steps.iter().position(is_its_step).filter(|_| steps.iter().all(|it| it.kind != StepKind::Repair))?;
        if let Some(request) = steps[..at].last().filter(|step| step.kind == StepKind::Request) {
            example.input = request.text.as_str().into();
        }
        Some(&steps[at])
    } else {
        // A bare prompt's only other steps are its calls, which its answer holds.
        let reported =
            steps.iter().filter(|it| it.kind == StepKind::Reported && !matches!(target.target, Target::Prompt { .. }));
        example.steps = reported.map(in_full).collect();
        steps.iter().rfind(|step| is_reply(step) && !step.text.is_empty())
    };
    let parsed = |text: &str| serde_json::from_str(text).ok().filter(Value::is_object).unwrap_or(text.into());
    Some(Example { reply: reply.map_or(trial.answer.clone(), |step| parsed(&step.text)), ..example })
}

fn shows_working(example: &Example, case: &Case) -> bool {
    let length = |value: &Value| plain_text(value).chars().count();
    !example.steps.is_empty() || length(&example.reply) >= length(&case.expect) + LEAST_WORKING_CHARS
}

/// How much of its input an example's working goes through. A model that passed by a guess mentions little of it.
fn thoroughness(example: &Example) -> usize {
    let working = [example.steps.join(" "), plain_text(&example.reply)].join(" ");
    let (asked, said) = (Words::of(&example.question()), Words::of(&working));
    let is_telling =
        |word: &&String| word.contains(char::is_numeric) || word.len() > 3 && asked.as_slice().contains(word);
    said.as_slice().iter().filter(is_telling).count()
}

impl Search<'_> {
    /// Returns true if the answer is a JSON object to which a key for working can be added.
    fn has_room_for_working(&self) -> bool {
        let Target::Prompt { choices, settings } = &self.runner.evaluator.description.target else {
            return false;
        };
        choices.is_empty()
            && settings.schema.is_none()
            && settings.tools.is_empty()
            && self.training_cases().iter().all(|case| case.expect.is_object())
    }

    /// Working helps where an answer must be worked out, and seldom where it is a label or a part of the input.
    pub(super) fn prospect_of_working(&self, parent: usize, section: usize) -> Option<Prospect> {
        let (train, section) = (self.training_cases(), &self.pool[parent].variant.soul.sections()[section]);
        let is_worked_out = |(key, value): (&String, &Value)| {
            !value.is_object()
                && !value.is_null()
                && (!plain_text(value).contains(char::is_alphabetic) || value.is_boolean())
                && !is_copied(&format!("/{key}"), &train)
        };
        let fields = || train.first().and_then(|case| case.expect.as_object()).into_iter().flatten();
        let has_a_way = |(at, trial): (&usize, &Trial)| {
            let (case, target) = (self.runner.cases[*at], &self.runner.evaluator.description);
            example_from((case, trial), (&self.pool[0].variant.soul, ""), target)
                .is_some_and(|it| shows_working(&it, case))
        };
        let prior = if self.has_room_for_working() && fields().any(is_worked_out) {
            0.9
        } else if self.runner.teacher.is_some() && !self.stock.has_any_for(section) {
            0.8
        } else if self.pool[parent].trials.iter().any(has_a_way) {
            0.7
        } else if self.has_room_for_working() || self.runner.teacher.is_some() {
            0.1
        } else {
            return None;
        };
        Some(Prospect { name: "worked_examples", family: "working", prior })
    }

    /// The parent with examples of working in place of those in `section`. `None` if no run passed that shows any.
    pub(super) async fn with_working(&mut self, parent: usize, section: usize) -> Result<Option<Soul>, Halt> {
        let soul = self.pool[parent].variant.soul.clone();
        let (current, mut body) =
            (examples_in(&soul.sections()[section]), instructions_in(&soul.sections()[section]).into_owned());
        let asks = format!("First work it out step by step under the key \"{WORKING_KEY}\", and then give the answer.");
        let under_a_key = self.has_room_for_working();
        if under_a_key && !body.contains(&asks) {
            body = format!("{body}\n{asks}");
        }
        // Examples that have only answers would teach the model to leave its working out.
        let labelled: Vec<&Example> = self.stock.for_section(&soul.sections()[section]).collect();
        let mut kept: Vec<Example> = current.list.into_iter().filter(|it| !labelled.contains(&it)).collect();
        let prompt =
            with_examples(&soul.with_body(section, &body), section, &self.room.fit(Examples::fixed(kept.clone())));
        let (instructions, heading) = (without_examples(&prompt), soul.sections()[section].heading());

        let mut order = self.train.clone();
        order.retain(|at| !self.asked_for_working.contains(at));
        order.sort_by_key(|at| self.pool[parent].passed(*at) != Some(false));
        order.truncate(MOST_RUNS.min(self.spare()));
        let mut runs =
            Candidate::new(Variant { name: "working".into(), soul: prompt.clone().into() }, Vec::new(), Vec::new());
        let mut found: Vec<Example> = Vec::new();
        for batch in order.chunks(BATCH_SIZE) {
            if found.len() >= PASSES_WANTED || self.spare() < batch.len() {
                break;
            }
            self.runner.teach(&mut runs, batch, under_a_key).await?;
            self.asked_for_working.extend(batch);
            let target = &self.runner.evaluator.description;
            found.extend(batch.iter().filter_map(|at| {
                let case = self.runner.cases[*at];
                let example = example_from((case, runs.trials.get(at)?), (&instructions, heading), target)?;
                let adds_something = shows_working(&example, case) || labelled.is_empty();
                (adds_something && self.room.admits(&example)).then_some(example)
            }));
        }
        found.sort_by_key(|example| Reverse(thoroughness(example)));
        self.worked.extend(found.iter().cloned());
        // The most thorough stands last, where a small model follows it most.
        let best: Vec<Example> = found.into_iter().take(SHOWN).rev().collect();
        let is_new = !best.is_empty();
        kept.extend(best);
        Ok(is_new.then(|| with_examples(&prompt, section, &self.room.fit(Examples::fixed(kept)))))
    }
}
