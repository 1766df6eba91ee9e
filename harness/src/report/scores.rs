//! Pages for `eval` and `compare`.

use std::collections::BTreeMap;

use munshi_agent::internal::words::counted;

use super::{Page, judge, labels, scored, subject};
use crate::adapters::agent::CodeScores;
use crate::engine::compare::{Comparison, Ranked};
use crate::engine::eval::{Outcome, Row, Run, Spread};
use crate::engine::text::{ID_CHARS, chance, clipped, listed, plain_text, short};

const SCORE: &str = "Correct (95% interval)";
const CAUSES_SHOWN: usize = 20;
const REASON_CHARS: usize = 1000;

fn has_partial_credit(run: &Run) -> bool {
    run.rows.iter().any(|row| row.passes == 0 && row.credit > 0.0)
}

pub(crate) fn run(run: &Run) -> Page {
    let mut page = Page::default();
    page.heading(format!(
        "{} (prompt {}) with {}",
        run.variant,
        short(&run.prompt_hash),
        subject(&run.target, run.model.as_ref())
    ));
    let parts = run
        .by_task_and_tier()
        .into_iter()
        .map(|(task, tier, score)| (task.unwrap_or("-").to_owned(), tier.to_string(), score));
    let rows = parts.chain([("all".into(), String::new(), run.score)]);
    page.table(
        ["Task", "Tier", SCORE, "Errors"],
        rows.map(|(task, tier, score)| [task, tier, scored(&score), score.errors.to_string()]),
    );
    if has_partial_credit(run) {
        page.text(format!("With partial credit: {:.1}%. Verdicts count whole cases only.", run.credit * 100.0));
    }
    page.append(labels::of_a_run(&run.recall)).append(checks(run)).append(costs(run));
    if let Some(CodeScores { by_digits, recall_at_20 }) = &CodeScores::of(run) {
        let share =
            |[right, total]: &[usize; 2]| format!("{right}/{total} = {:.0}%", 100.0 * *right as f64 / *total as f64);
        let depths: Vec<String> =
            by_digits.iter().map(|(depth, tally)| format!("{depth} digits {}", share(tally))).collect();
        let tables = if run.tables.is_empty() { "the built-in catalogue".into() } else { run.tables.join("; ") };
        page.text(format!(
            "Codes right to {}. Among the first 20 candidates: {}. With {tables}.",
            depths.join(", "),
            share(recall_at_20)
        ));
    }
    if run.repeats > 1 {
        let flaky = if run.flaky.is_empty() { "none".into() } else { listed(&run.flaky) };
        page.text(format!(
            "A case passes when most of its {0} repeats do. pass^{0}: {1:.0}%. Flaky: {flaky}.",
            run.repeats,
            run.pass_k * 100.0
        ));
    }
    page.text(format!(
        "{}, {} from the cache, {:.1} s.",
        counted(run.model_calls as usize, "model call"),
        if run.cached_calls == 1 { "1 reply".into() } else { format!("{} replies", run.cached_calls) },
        run.seconds
    ));
    run.judge.as_ref().and_then(judge::doubt).inspect(|doubt| _ = page.text(format!("Warning: {doubt}.")));
    page
}

/// How often each kind of check held.
fn checks(run: &Run) -> Page {
    let mut tallies: BTreeMap<&String, [usize; 2]> = BTreeMap::new();
    for check in run.rows.iter().flat_map(|row| &row.checks) {
        let [passed, total] = tallies.entry(&check.name).or_default();
        (*passed, *total) = (*passed + usize::from(check.pass), *total + 1);
    }
    let mut rows = Vec::from_iter(tallies);
    rows.sort_by_key(|(_, [passed, total])| std::cmp::Reverse(total - passed));
    let rows = rows.into_iter().map(|(name, [passed, total])| [name.clone(), format!("{passed}/{total}")]);
    labels::capped(["Check", "Held"], rows.collect(), "most often failed")
}

fn costs(run: &Run) -> Page {
    let said = |(spread, places, unit): (Option<Spread>, usize, &str)| {
        let Spread { total, p50, p95, max, .. } = spread.filter(|spread| spread.max >= 0.01)?;
        Some(format!(
            "{unit}: {p50:.places$} at the median, {p95:.places$} at p95, {max:.places$} at most, {total:.places$} in all."
        ))
    };
    let lines = [(run.case_seconds, 2, "Seconds a case"), (run.case_tokens, 0, "Tokens a case")].map(said);
    Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
        .filter(|text| !text.is_empty())
        .map(Page::of)
        .unwrap_or_default()
}

pub(crate) fn by_tag(run: &Run, tag: &str) -> Page {
    let mut groups = run.by_tag(tag);
    groups.sort_by(|a, b| a.1.accuracy.total_cmp(&b.1.accuracy));
    let rows = groups.into_iter().map(|(value, score)| [value.map_or("(none)".into(), String::clone), scored(&score)]);
    labels::capped([tag, SCORE], rows.collect(), "weakest")
}

/// Up to `limit` failures with their traces. Errors that share a cause are listed together.
pub(crate) fn failures(run: &Run, limit: usize) -> Page {
    let mut page = Page::default();
    let failed: Vec<&Row> = run.rows.iter().filter(|row| row.outcome == Outcome::Fail).collect();
    if !failed.is_empty() {
        page.heading("Failures");
    }
    for row in failed.iter().take(limit) {
        // A line break in either would let it pass for another line of the report.
        let (id, reason) = (clipped(&row.id, ID_CHARS), clipped(row.reason.as_deref().unwrap_or(""), REASON_CHARS));
        let mut lines = vec![format!("{id} [{}] {reason}", row.tier)];
        lines.push(format!("  input: {}", clipped(&plain_text(&row.input), 400)));
        lines.extend(row.trace.iter().map(|step| format!("  {}", clipped(&step.to_string(), 400))));
        page.verbatim(lines.join("\n"));
    }
    if failed.len() > limit {
        page.text(format!("{} more failures are in the JSON report.", failed.len() - limit));
    }
    page.append(errors(run.rows.iter()));
    page
}

fn errors<'a>(rows: impl Iterator<Item = &'a Row>) -> Page {
    let (mut page, mut causes) = (Page::default(), BTreeMap::<&str, Vec<&str>>::new());
    rows.filter(|row| row.outcome == Outcome::Error)
        .for_each(|row| causes.entry(row.reason.as_deref().unwrap_or("")).or_default().push(&row.id));
    if !causes.is_empty() {
        page.heading("Errors (the set-up's fault, not the model's)");
    }
    let mut causes = Vec::from_iter(causes);
    causes.sort_by_key(|(_, ids)| std::cmp::Reverse(ids.len()));
    for (cause, ids) in causes.iter().take(CAUSES_SHOWN) {
        page.text(format!("{}. Cases ({}): {}", clipped(cause, REASON_CHARS), ids.len(), listed(ids)));
    }
    if causes.len() > CAUSES_SHOWN {
        page.text(format!("{} more causes are in the JSON report.", causes.len() - CAUSES_SHOWN));
    }
    page
}

pub(crate) fn comparison(comparison: &Comparison) -> Page {
    let mut page = Page::default();
    let Some(reference) = comparison.runs.first() else {
        return page;
    };
    let has_several_models = comparison.runs.iter().any(|run| run.model != reference.model);
    let mut subjects: Vec<String> =
        comparison.runs.iter().map(|run| subject(&run.target, run.model.as_ref())).collect();
    subjects.dedup();
    page.heading(format!("Variants with {}", subjects.join(" and ")));
    let reference_model = reference.model.as_ref().map(|model| model.name.clone());
    let named = |variant: &String, model: &Option<String>| match has_several_models {
        true => format!("{variant} on {}", model.as_deref().unwrap_or("no model")),
        false => variant.clone(),
    };
    let against = |ranked: &Ranked| match ranked.p_value {
        None => "the reference".to_owned(),
        Some(_) if ranked.prompt_hash == reference.prompt_hash && ranked.model == reference_model => {
            "the same text".into()
        }
        Some(p_value) => {
            let (fixed, broken) = (ranked.fixed.len(), ranked.broken.len());
            let reading = if ranked.score.errors + reference.score.errors > 0 {
                "inconclusive"
            } else if p_value > 0.05 {
                "no proven difference"
            } else if fixed > broken {
                "better"
            } else {
                "worse"
            };
            format!("{reading}: +{fixed} −{broken}, {}", chance(p_value))
        }
    };
    let has_partial_credit = comparison.runs.iter().any(has_partial_credit);
    let row = |ranked: &Ranked| {
        [
            named(&ranked.variant, &ranked.model),
            short(&ranked.prompt_hash),
            match has_partial_credit {
                true => format!("{}, mean credit {:.1}%", scored(&ranked.score), ranked.credit * 100.0),
                false => scored(&ranked.score),
            },
            ranked.score.errors.to_string(),
            against(ranked),
        ]
    };
    page.table(
        ["Variant", "Prompt", SCORE, "Errors", &format!("Against {}", named(&reference.variant, &reference_model))],
        comparison.ranking.iter().map(row),
    );
    reference.judge.as_ref().and_then(judge::doubt).inspect(|doubt| _ = page.text(format!("Warning: {doubt}.")));
    match comparison.runs.iter().any(|run| run.score.errors > 0) {
        true => page.append(errors(comparison.runs.iter().flat_map(|run| &run.rows))),
        false => page.text(
            "The tests are paired, and corrected for the number of variants. To adopt one, run `munshi propose FILE`.",
        ),
    };
    page
}
