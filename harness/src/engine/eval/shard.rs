//! Cuts a run into parts for several machines, and puts the parts together again.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::engine::case::{Case, hash_of};
use crate::engine::error::Error;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard {
    /// From 1.
    index: usize,
    count: usize,
    /// A hash of the cases of all the shards together.
    cases_hash: String,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) = numbers
            .filter(|(index, count)| (1..=*count).contains(index))
            .ok_or("write it like 2/4, counting from 1")?;
        Ok(Self { index, count, cases_hash: String::new() })
    }
}

impl Shard {
    /// Deals the cases out in order of id, so that shards are even and need not agree on file order.
    pub(crate) fn take(&mut self, mut cases: Vec<Case>) -> Result<Vec<Case>, Error> {
        if self.count > cases.len() {
            return Err(Error::Usage(format!("{} cases cannot fill {} shards; use fewer", cases.len(), self.count)));
        }
        self.cases_hash = hash_of(&cases);
        cases.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(cases.into_iter().skip(self.index - 1).step_by(self.count).collect())
    }
}

/// Builds the run that one machine would have made, from each report's name and run. A missing shard is
/// refused, since its cases would leave the denominator.
pub(crate) fn merge(parts: Vec<(String, Run)>) -> Result<Run, Error> {
    let refused = |problem: String| Err(Error::Usage(problem));
    let Some((first_name, first)) = parts.first() else {
        return refused("there is no report to merge".into());
    };
    let mut seen = BTreeSet::new();
    for (name, run) in &parts {
        let (Some(shard), Some(whole)) = (&run.shard, &first.shard) else {
            return refused(format!("{name} is not a shard; make each with `munshi eval --shard I/N`"));
        };
        let digest = |run: &Run| run.model.as_ref().map(|model| model.digest.clone());
        let differences = [
            ("tables", run.tables != first.tables),
            ("prompt", run.prompt_hash != first.prompt_hash),
            ("judge", run.judge_digest() != first.judge_digest()),
            ("model", digest(run) != digest(first)),
            ("target or scorer", (&run.target, &run.scorer) != (&first.target, &first.scorer)),
            ("number of repeats", run.repeats != first.repeats),
            ("set of cases", shard.cases_hash != whole.cases_hash),
            ("number of shards", shard.count != whole.count),
        ];
        if let Some((what, _)) = differences.iter().find(|(_, differs)| *differs) {
            return refused(format!("{name} and {first_name} were not run with the same {what}"));
        }
        if !seen.insert(shard.index) {
            return refused(format!("shard {}/{} is given twice, the second time as {name}", shard.index, shard.count));
        }
    }
    let (count, cases_hash) = first.shard.clone().map(|shard| (shard.count, shard.cases_hash)).unwrap_or_default();
    if let Some(missing) = (1..=count).find(|index| !seen.contains(index)) {
        return refused(format!("shard {missing}/{count} is missing; run it, and give every report"));
    }
    let mut whole = Run { cases_hash, shard: None, seconds: 0.0, model_calls: 0, cached_calls: 0, ..first.clone() };
    let mut rows = Vec::new();
    for (_, part) in parts {
        whole.seconds += part.seconds;
        whole.model_calls += part.model_calls;
        whole.cached_calls += part.cached_calls;
        rows.extend(part.rows);
    }
    rows.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(whole.with_rows(rows))
}
