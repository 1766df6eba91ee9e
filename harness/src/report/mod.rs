//! Turns runs, verdicts, searches and months into pages for people.

mod desk;
mod export;
pub(crate) mod html;
pub(crate) mod junit;
mod month;
mod page;
mod scores;
mod search;
mod stored;
mod verdict;

use munshi_agent::model::Identity;

pub(crate) use desk::{
    Piles, action, audit, calibration, carried, deadline, documents, inbox, memory, moment, opinion, pair, standing,
    verification,
};
pub(crate) use export::{XLSX_ROWS, audit_csv, to_csv, to_xlsx};
pub(crate) use month::{credit, month, month_details, table4};
pub(crate) use page::{Page, clipped, printable};
pub(crate) use scores::{comparison, failures, run};
pub(crate) use search::{diagnoses, search};
pub(crate) use stored::{REPORT_FORMAT, read_report};
pub(crate) use verdict::{evidence, gist, in_a_sentence, proposal, sides, uncompared, verdict};

use crate::{Score, Target};

/// `17/20 = 85% (64–95%)`
pub(crate) fn scored(score: &Score) -> String {
    if score.total == 0 {
        return "no cases".into();
    }
    let ([low, high], accuracy) = (score.interval.map(|bound| bound * 100.0), score.accuracy * 100.0);
    format!("{}/{} = {accuracy:.0}% ({low:.0}–{high:.0}%)", score.correct, score.total)
}

/// An enum's JSON name, with spaces.
fn worded(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

pub(crate) fn chance(p_value: f64) -> String {
    if p_value < 0.001 { "p < 0.001".into() } else { format!("p = {p_value:.3}") }
}

pub(crate) fn short(hash: &str) -> String {
    hash.trim_start_matches("sha256:").chars().take(12).collect()
}

/// What gave the answers.
fn subject(target: &Target, model: Option<&Identity>) -> String {
    match (target, model) {
        (Target::Command(program), None) => format!("{program:?}"),
        (Target::Command(program), _) => format!("{program:?} on {}", model_name(model)),
        _ => model_name(model),
    }
}

pub(crate) fn model_name(model: Option<&Identity>) -> String {
    model.map_or("rules alone".into(), |model| format!("{} (digest {})", model.name, short(&model.digest)))
}
