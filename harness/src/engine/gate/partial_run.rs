//! Gathers one prompt's batches into a single run.

use crate::engine::case::{Case, hash_of, vars_hash_of};
use crate::engine::error::Error;
use crate::engine::eval::{Evaluator, Outcome, Row, Run};
use crate::engine::scorer::judge::Trust;
use crate::engine::variant::Variant;

pub(super) struct PartialRun<'a> {
    evaluator: &'a Evaluator,
    prompt: &'a Variant,
    suite: &'a [Case],
    /// All that the batches say besides their rows.
    heading: Run,
    /// A place for each case of the suite.
    rows: Vec<Option<Row>>,
}

impl<'a> PartialRun<'a> {
    pub(super) fn new(evaluator: &'a Evaluator, prompt: &'a Variant, suite: &'a [Case]) -> Self {
        let heading = Run {
            variant: prompt.name.clone(),
            prompt_hash: prompt.soul.hash(),
            prompt: Some(prompt.soul.text()),
            model: evaluator.model.as_ref().map(|model| model.identity().clone()),
            scorer: evaluator.scorer.name(),
            judge: evaluator.judge.as_ref().map(|judge| Trust { model: judge.0.identity().clone(), check: None }),
            tables: evaluator.description.tables.clone(),
            repeats: evaluator.repeats,
            ..Run::empty(evaluator.description.target.clone())
        };
        Self { evaluator, prompt, suite, heading, rows: vec![None; suite.len()] }
    }

    /// A run with no rows, which says what is being run and how.
    pub(super) fn heading(&self) -> &Run {
        &self.heading
    }

    /// Runs the cases at these positions in the suite, and returns their outcomes in the same order.
    pub(super) async fn run(&mut self, positions: &[usize]) -> Result<Vec<Outcome>, Error> {
        let mut batch = self.evaluator.run(self.prompt, &self.cases_at(positions)).await?;
        if self.rows.iter().any(Option::is_some) {
            batch.unsent_sections.retain(|heading| self.heading.unsent_sections.contains(heading));
        }
        batch.seconds += self.heading.seconds;
        batch.model_calls += self.heading.model_calls;
        batch.cached_calls += self.heading.cached_calls;
        batch.vars_hash = batch.vars_hash.or(self.heading.vars_hash.take());
        let outcomes = batch.rows.iter().map(|row| row.outcome).collect();
        positions.iter().zip(batch.rows.drain(..)).for_each(|(case, row)| self.rows[*case] = Some(row));
        self.heading = batch;
        Ok(outcomes)
    }

    /// The run of the cases at these positions, with the cost of every batch.
    pub(super) fn finish(mut self, positions: &[usize]) -> Run {
        let (cases, uses_vars) = (self.cases_at(positions), self.heading.vars_hash.is_some());
        let rows = positions.iter().zip(&cases).filter_map(|(position, case)| {
            Some(Row { vars_hash: uses_vars.then(|| case.vars_hash()), ..self.rows[*position].take()? })
        });
        let rows = rows.collect();
        let run = Run {
            cases_hash: hash_of(&cases),
            vars_hash: uses_vars.then(|| vars_hash_of(&cases)),
            unselected: self.suite.len() - cases.len(),
            ..self.heading
        };
        match cases.first() {
            Some(case) => run.with_rows(rows).measured(case.conventions),
            None => run,
        }
    }

    fn cases_at(&self, positions: &[usize]) -> Vec<Case> {
        positions.iter().map(|case| self.suite[*case].clone()).collect()
    }
}
