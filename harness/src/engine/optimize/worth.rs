//! Sets a search's winner beside the seed and the plain baselines, and shares its gain among its edits.

use std::collections::HashSet;

use munshi_agent::internal::examples::{Likeness, without_examples};

use super::examples::{PLAIN, right_answer};
use super::pool::Candidate;
use super::search::Search;
use crate::engine::case::Case;
use crate::engine::eval::Spread;
use crate::engine::scorer::Reads;
use crate::engine::search_record::{AttemptOutcome, KeptEdit, Standing, Worth};
use crate::engine::trial::Trial;

/// Each is put to its scorer, which may be another program.
const MOST_COMPARED: usize = 2000;

impl Search<'_> {
    /// Answers each val case as the most similar training case is answered. That applies only where cases share
    /// their answers, as they do labels.
    pub(super) async fn copy_the_nearest_case(&self) -> Vec<Trial> {
        let (evaluator, mut known, mut trials) = (&self.runner.evaluator, Vec::new(), Vec::new());
        let is_scored_on_its_answer = |case: &&Case| evaluator.scorer_for(case).reads() != Reads::Trace;
        for case in self.training_cases().into_iter().filter(is_scored_on_its_answer).take(MOST_COMPARED) {
            known.extend(right_answer(evaluator, case).await.map(|answer| (case, answer)));
        }
        let answers: HashSet<String> = known.iter().map(|(_, answer)| answer.to_string()).collect();
        if known.is_empty() || 2 * answers.len() > known.len() {
            return trials;
        }
        let likeness = Likeness::among(known.iter().map(|(case, _)| case.input_text()));
        for case in self.val.iter().map(|at| self.runner.cases[*at]) {
            if let Some(nearest) =
                likeness.to(&case.input_text()).into_iter().find(|at| known[*at].0.group != case.group)
            {
                trials.extend(evaluator.score_without_a_model(case, &known[nearest].1).await);
            }
        }
        trials
    }

    pub(super) fn worth(&self, winner: Option<usize>) -> Worth {
        let on_val = |candidate: &Candidate| standing(&candidate.trials_on(&self.val).collect::<Vec<_>>());
        let is_plain =
            |number: &usize| self.attempts[number - 1].edit == PLAIN && self.attempts[number - 1].parents == [0];
        let plain = (1..=self.attempts.len()).find(is_plain).and_then(|number| self.candidate_of(number));
        let nearest_case = standing(&self.nearest_case.iter().collect::<Vec<_>>());
        Worth {
            seed: on_val(&self.pool[0]),
            nearest_case: nearest_case.map(|standing| Standing { seconds: None, ..standing }),
            fixed_examples: plain.and_then(on_val),
            winner: winner.and_then(|winner| on_val(&self.pool[winner])),
            edits: winner.map(|winner| self.edits_leading_to(winner)).unwrap_or_default(),
        }
    }

    fn edits_leading_to(&self, winner: usize) -> Vec<KeptEdit> {
        let correct = |at: usize| self.pool[at].correct(&self.val) as i64;
        let credit = |at: usize| self.pool[at].credit(&self.val);
        let whole = (correct(winner) - correct(0)) as f64 + credit(winner) - credit(0);
        let instructions = |at: usize| without_examples(&self.pool[at].variant.soul).text();
        let kept = |at: usize| {
            let mut attempts = self.attempts.iter();
            let attempt =
                attempts.find(|it| matches!(it.fate, AttemptOutcome::Pooled { candidate, .. } if candidate == at))?;
            let parent = attempt.parents[0];
            let (gain, credit_gain, before) =
                (correct(at) - correct(parent), credit(at) - credit(parent), instructions(parent));
            Some(KeptEdit {
                edit: attempt.edit.clone(),
                section: attempt.section.clone(),
                gain,
                credit_gain,
                lines: instructions(at).lines().filter(|line| !before.contains(line)).map(String::from).collect(),
                share: (whole > 0.0).then(|| (gain as f64 + credit_gain) / whole),
            })
        };
        let line = std::iter::successors(Some(winner), |at| self.pool[*at].parents.first().copied());
        line.collect::<Vec<_>>().into_iter().rev().filter_map(kept).collect()
    }
}

fn standing(trials: &[&Trial]) -> Option<Standing> {
    let median = |cost: fn(&Trial) -> Option<f64>| Spread::of(trials.iter().filter_map(|it| cost(it))).map(|it| it.p50);
    (!trials.is_empty()).then(|| Standing {
        correct: trials.iter().filter(|trial| trial.result.is_ok()).count(),
        total: trials.len(),
        credit: trials.iter().map(|trial| trial.credit()).sum::<f64>() / trials.len() as f64,
        tokens: median(|trial| Some((trial.usage.prompt_tokens? + trial.usage.reply_tokens?) as f64)),
        seconds: median(|trial| trial.usage.seconds),
    })
}
