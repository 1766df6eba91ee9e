//! A stored report of any command: its scores and tests, its cases, and its prompts.

use std::path::Path;

use maud::{Markup, html};
use munshi_agent::FileError;
use munshi_agent::internal::words::counted;
use serde::Deserialize;
use serde_json::Value;

use super::cases::{Column, grid};
use super::changes::changes_up_to;
use super::{charts, confusion, prompts};
use crate::engine::compare::{Comparison, Ranked};
use crate::engine::diff::prompt_diff;
use crate::engine::eval::Run;
use crate::engine::gate::Evidence;
use crate::engine::search_record::{AttemptOutcome, SearchRecord};
use crate::engine::stored::read_report;
use crate::engine::traces::{CandidateRun, Traces};
use crate::report;
use crate::report::names::{file_name, leaders, short_names, with_models};

pub(crate) struct Report {
    pub(crate) title: String,
    /// It needs a [`viewer_document`](super::viewer_document) round it.
    pub(crate) body: Markup,
}

pub(crate) fn report(path: &Path) -> Result<Report, FileError> {
    let json: Value = read_report(path)?;
    let foreign = |error| FileError::new(path, format!("is not a report of eval, compare, gate or optimize ({error})"));
    rendered(&json).map_err(foreign)
}

fn rendered(json: &Value) -> serde_json::Result<Report> {
    let mut traces = Traces::deserialize(json)?;
    if !["search", "ranking", "verdict"].iter().any(|key| json.get(key).is_some()) {
        traces.runs = vec![Run::deserialize(json)?];
    }
    traces.restore_repeats();
    let Traces { mut runs, candidates, .. } = traces;
    let names = short_names(&runs.iter().map(|run| run.variant.as_str()).collect::<Vec<_>>());
    let paths: Vec<String> =
        runs.iter_mut().zip(names).map(|(run, name)| std::mem::replace(&mut run.variant, name)).collect();

    Ok(if json["search"].is_object() {
        let (record, evidence) =
            (SearchRecord::deserialize(&json["search"])?, Deserialize::deserialize(&json["gate"])?);
        let record = SearchRecord { worth: Option::deserialize(&json["worth"])?.unwrap_or_default(), ..record };
        search(&record, &candidates, Option::map(evidence, |evidence| gate(evidence, &runs)))
    } else if let Some(stored) = json["ranking"].as_array() {
        let ranking = stored.iter().map(|ranked| ranked_from(ranked, &paths, &runs)).collect::<Result<_, _>>()?;
        let reference = runs.first().map(|run| run.variant.clone()).unwrap_or_default();
        let comparison = Comparison { reference, ranking, runs };
        let body = html! {
            (report::comparison(&comparison).retitled("Ranking").html())
            p { (leaders(stored)) "." }
            (details(&comparison.runs))
        };
        Report { title: format!("Comparison of {}", counted(stored.len(), "variant")), body }
    } else if let (None, [run]) = (json.get("verdict"), runs.as_slice()) {
        Report {
            title: format!("Eval of {}", run.variant),
            body: html! { (report::run(run).retitled("Scores").html()) (details(&runs)) },
        }
    } else {
        gate(Evidence::deserialize(json)?, &runs)
    })
}

/// An entry of a stored ranking, under the short name of its run. `paths` are the runs' names as they were stored.
fn ranked_from(stored: &Value, paths: &[String], runs: &[Run]) -> serde_json::Result<Ranked> {
    let path = String::deserialize(&stored["variant"])?;
    let run = paths.iter().zip(runs).find(|(own, run)| {
        **own == path
            && stored.get("model").is_none_or(|name| name.as_str() == run.model.as_ref().map(|it| it.name.as_str()))
    });
    Ok(Ranked {
        variant: run.map_or(file_name(&path), |(_, run)| &run.variant).into(),
        prompt_hash: Deserialize::deserialize(&stored["prompt_hash"])?,
        model: Deserialize::deserialize(&stored["model"])?,
        score: Deserialize::deserialize(stored)?,
        // The first release ranked with no credit.
        credit: stored["credit"].as_f64().or(run.map(|(_, run)| run.credit)).unwrap_or_default(),
        fixed: Deserialize::deserialize(&stored["fixed"])?,
        broken: Deserialize::deserialize(&stored["broken"])?,
        p_value: Deserialize::deserialize(&stored["p_value"])?,
    })
}

/// What every kind of report shows of its runs.
fn details(runs: &[Run]) -> Markup {
    let variants = runs.iter().map(|run| (run.variant.as_str(), run.model.as_ref().map(|model| model.name.as_str())));
    let names = with_models(&variants.collect::<Vec<_>>());
    let columns: Vec<Column> =
        runs.iter().zip(names).map(|(run, name)| Column { name, rows: &run.rows, repeats: run.repeats }).collect();
    let texts: Vec<_> = runs.iter().map(|run| (run.variant.as_str(), run.prompt.as_deref())).collect();
    html! { (grid("Cases", &columns)) (confusion::tables(&columns)) (prompts::against_the_first(&texts)) }
}

/// A gate of the first release kept no runs, so only the cases that it fixed and broke can be shown.
fn gate(mut evidence: Evidence, runs: &[Run]) -> Report {
    let names = short_names(&[&evidence.before.variant, &evidence.after.variant]);
    [&mut evidence.before, &mut evidence.after].into_iter().zip(names).for_each(|(side, name)| side.variant = name);
    let body = html! {
        (report::sides(&evidence).retitled("Verdict").html())
        (report::verdict(&evidence).html())
        @if runs.is_empty() { (changes_up_to(usize::MAX, &evidence)) } @else { (details(runs)) }
    };
    Report { title: format!("Gate of {}: {}", evidence.after.variant, evidence.verdict), body }
}

fn search(record: &SearchRecord, candidates: &[CandidateRun], gate: Option<Report>) -> Report {
    let name = |attempt: usize| if attempt == 0 { "the seed".into() } else { format!("attempt {attempt}") };
    let columns: Vec<Column> =
        candidates.iter().map(|it| Column { name: name(it.attempt), rows: &it.rows, repeats: 1 }).collect();
    let prompt_of = |attempt: usize| candidates.iter().find(|it| it.attempt == attempt).map(|it| it.prompt.as_str());
    // Parents are numbered among the kept candidates, of which the seed is the first.
    let kept = record.attempts.iter().zip(1..).filter(|(it, _)| matches!(it.fate, AttemptOutcome::Pooled { .. }));
    let attempt_of: Vec<usize> = [0].into_iter().chain(kept.map(|(_, number)| number)).collect();
    let against_its_parent = |attempt: usize, parents: &[usize]| {
        let parent = *attempt_of.get(*parents.first()?)?;
        let text = prompt_diff([&name(parent), &name(attempt)], [prompt_of(parent)?, prompt_of(attempt)?]);
        Some(html! { p.quiet { "Against " (name(parent)) ":" } (prompts::diff(&text)) })
    };
    let body = html! {
        (charts::search(record))
        (crate::report::search::worth(&record.worth).html())
        @for (attempt, number) in record.attempts.iter().zip(1..).filter(|(attempt, _)| !attempt.text.is_empty()) {
            details {
                summary { "The text of attempt " (number) }
                p.lines { (attempt.diagnosis.join("\n")) }
                (against_its_parent(number, &attempt.parents).unwrap_or_else(|| html! { pre.card { (attempt.text) } }))
            }
        }
        @if !columns.is_empty() { (grid("Trials of the search", &columns)) }
        @if let Some(gate) = gate { (gate.body) }
    };
    Report { title: format!("Search of {}", counted(record.attempts.len(), "attempt")), body }
}
