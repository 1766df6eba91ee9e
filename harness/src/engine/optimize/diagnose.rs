//! Explains a prompt's failures, without searching for a better one.

use munshi_agent::internal::examples::without_examples;
use munshi_agent::model::{Model, ModelError};
use serde::Serialize;

use super::cluster::{Failure, clusters};
use super::reflect::{Background, Question, Reflector};
use crate::engine::case::Case;
use crate::engine::eval::Evaluator;
use crate::engine::search_record::Refusal;
use crate::engine::trial::Fault;
use crate::engine::variant::Variant;

/// One kind of failure, explained.
#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub(crate) kind: String,
    /// `None` when rules gave the answer, so that no prompt can mend it.
    pub(crate) section: Option<String>,
    pub(crate) cases: Vec<String>,
    pub(crate) example: String,
    pub(crate) diagnosis: Option<String>,
    pub(crate) suggestion: Option<String>,
    /// Why the reflector's reply was of no use.
    pub(crate) refused: Option<Refusal>,
}

/// Explains a prompt's failures on `train` without searching. Also says why each errored trial did.
pub(crate) async fn diagnose(
    evaluator: &Evaluator,
    reflector: Option<Model>,
    variant: &Variant,
    train: &[&Case],
) -> Result<(Vec<Diagnosis>, Vec<String>), ModelError> {
    let trials = evaluator.trials(variant, train).await;
    let failures = train
        .iter()
        .zip(&trials)
        .enumerate()
        .filter_map(|(at, (case, trials))| trials.iter().find_map(|trial| Failure::of(at, case, trial)));
    let reflector = reflector.map(|model| Reflector::new(model, Vec::new()));
    let mut diagnoses = Vec::new();
    let passed = train.iter().zip(&trials).filter_map(|(case, trials)| Some((*case, trials.first()?)));
    let background = Background { passes: passed.filter(|(_, it)| it.result.is_ok()).collect(), rejected: Vec::new() };
    let instructions = without_examples(&variant.soul);
    for cluster in clusters(failures, &instructions, evaluator, train, 0) {
        let section = cluster.section.map(|index| &instructions.sections()[index]);
        let reply = match (&reflector, section) {
            (Some(reflector), Some(section)) => Some(
                reflector
                    .reflect(&Question::NewLine { body: section.body(), failures: &cluster.failures }, &background, 0)
                    .await?,
            ),
            _ => None,
        };
        let (refused, reflection) =
            (reply.as_ref().and_then(|reply| reply.as_ref().err().copied()), reply.and_then(Result::ok));
        diagnoses.push(Diagnosis {
            kind: cluster.kind.to_string(),
            section: section.map(|section| section.heading().into()),
            cases: cluster.failures.iter().map(|failure| failure.case.id.clone()).collect(),
            example: format!("{} ({})", cluster.failures[0].case.input_text(), cluster.failures[0].miss.reason),
            diagnosis: reflection.as_ref().map(|reflection| reflection.diagnosis.clone()),
            suggestion: reflection.map(|reflection| reflection.text),
            refused,
        });
    }
    let errored = trials.iter().flatten().filter(|trial| trial.passed().is_none());
    Ok((diagnoses, errored.filter_map(|trial| trial.result.as_ref().err()).map(Fault::to_string).collect()))
}
