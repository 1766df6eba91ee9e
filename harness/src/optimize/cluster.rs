//! Groups training failures by kind, since a small reflector can write about one kind at a time.

use munshi_agent::Soul;
use munshi_agent::internal::words::Words;
use munshi_agent::model::{Model, ModelError};
use serde::Serialize;
use serde_json::{Value, json};

use super::guard::{Refusal, is_class};
use super::reflect::{Ask, Reflector};
use crate::case::plain_text;
use crate::scorer::{Confusion, Miss};
use crate::target::{CHOICE_FIELD, Fault, RETRIEVAL_MISS, Trial};
use crate::{Case, Eval, Split, Target, Variant};

#[derive(Clone, Copy)]
pub(super) struct Failure<'a> {
    /// Its position among the search's cases.
    pub(super) at: usize,
    pub(super) case: &'a Case,
    pub(super) trial: &'a Trial,
    pub(super) miss: &'a Miss,
}

pub(super) struct Cluster<'a> {
    pub(super) kind: &'a str,
    /// The section that guided the failing step. `None` when no editable text had a part in it.
    pub(super) section: Option<usize>,
    pub(super) failures: Vec<Failure<'a>>,
    /// The class that these cases belong to, when the failure was to name another.
    pub(super) label: Option<Label<'a>>,
}

/// A class of training cases.
#[derive(Clone)]
pub(super) struct Label<'a> {
    pub(super) name: &'a str,
    /// How a right reply gives it.
    pub(super) reply: String,
    pub(super) examples: Vec<&'a Case>,
}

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

impl<'a> Failure<'a> {
    /// Only a training case can become one, which is what keeps the others from the reflector.
    pub(super) fn of(at: usize, case: &'a Case, trial: &'a Trial) -> Option<Self> {
        match &trial.result {
            Err(Fault::Miss(miss)) if case.split == Split::Train => Some(Self { at, case, trial, miss }),
            _ => None,
        }
    }

    /// The sections that could be edited to mend it.
    fn sections(&self, soul: &Soul, target: &Target) -> Vec<usize> {
        let open = || soul.sections().iter().enumerate().filter(|(_, section)| !section.is_locked());
        let is_title = |heading: &str, body: &str| {
            heading.is_empty()
                && soul.sections().len() > 1
                && body.lines().all(|line| line.starts_with('#') || line.is_empty())
        };
        let any = || {
            open().filter(|(_, section)| !is_title(section.heading(), section.body())).map(|(index, _)| index).collect()
        };
        if *target != Target::Agent {
            let is_named = |heading: &str| {
                let mut named = self.trial.steps.iter().filter_map(|step| step.section.as_deref());
                named.any(|section| section.eq_ignore_ascii_case(heading))
            };
            let named: Vec<usize> =
                open().filter(|(_, section)| is_named(section.heading())).map(|(index, _)| index).collect();
            if !named.is_empty() {
                return named;
            }
            // A bare prompt is read whole, so the best guess is a section that speaks of the labels.
            let labels = self.miss.confusion.iter().flat_map(|confusion| [&confusion.expected, &confusion.given]);
            let speaks_of_them = |body: &str| labels.clone().any(|label| Words::of(body).has(&label.replace('|', " ")));
            let speaking: Vec<usize> =
                open().filter(|(_, section)| speaks_of_them(section.body())).map(|(index, _)| index).collect();
            return if speaking.is_empty() { any() } else { speaking };
        }
        if self.miss.kind == RETRIEVAL_MISS {
            return Vec::new();
        }
        // A wrong code is the classifier's doing; anything else went wrong at the first choice.
        let mut guides = self.trial.steps.iter().filter_map(|step| step.section.as_deref());
        let Some(guide) =
            (if self.miss.kind == "hsn" { guides.clone().nth(1).or(guides.next()) } else { guides.next() })
        else {
            return Vec::new();
        };
        match soul.sections().iter().position(|section| section.heading().eq_ignore_ascii_case(guide)) {
            Some(own) => open().map(|(index, _)| index).filter(|index| *index == own).collect(),
            None => any(),
        }
    }
}

impl<'a> Label<'a> {
    /// `None` when `name` is one case's own answer, which a prompt must not learn by heart.
    pub(super) fn of(field: &str, name: &'a str, target: &Target, train: &[&'a Case]) -> Option<Self> {
        let expected = |case: &Case| case.expect.pointer(field).map(plain_text).unwrap_or_default();
        let examples: Vec<&Case> =
            train.iter().copied().filter(|case| expected(case).trim().eq_ignore_ascii_case(name)).collect();
        // The agent's questions come from its tools, and are not the model's to name.
        let is_chosen = *target != Target::Agent || field != "/asks";
        let key = match (field.rsplit('/').next(), target) {
            (Some(""), Target::Prompt { choices }) if !choices.is_empty() => Some(CHOICE_FIELD),
            (key, _) => key.filter(|key| !key.is_empty()),
        };
        let reply = key.map_or(name.to_owned(), |key| format!("{{{}: {}}}", json!(key), Value::from(name)));
        (is_chosen && is_class(name, target, examples.len()) && !examples.is_empty()).then_some(Self {
            name,
            reply,
            examples,
        })
    }
}

/// Largest first. `turn` rotates among sections where several could be at fault.
pub(super) fn clusters<'a>(
    failures: impl Iterator<Item = Failure<'a>>,
    soul: &Soul,
    target: &Target,
    train: &[&'a Case],
    turn: usize,
) -> Vec<Cluster<'a>> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for failure in failures {
        let sections = failure.sections(soul, target);
        let section = sections.get(turn % sections.len().max(1)).copied();
        let confusion = failure.miss.confusion.as_deref();
        let label = confusion.and_then(|Confusion { field, expected, .. }| Label::of(field, expected, target, train));
        let kind = match confusion {
            Some(Confusion { field, .. }) if label.is_none() && field.is_empty() => "wrong answer",
            _ => failure.miss.kind.as_str(),
        };
        match clusters.iter_mut().find(|cluster| cluster.kind == kind && cluster.section == section) {
            Some(cluster) => cluster.failures.push(failure),
            None => clusters.push(Cluster { kind, section, failures: vec![failure], label }),
        }
    }
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.failures.len()));
    clusters
}

/// Explains a prompt's failures on `train` without searching. Also says why each errored trial did.
pub(crate) async fn diagnose(
    eval: &Eval,
    reflector: Option<Model>,
    variant: &Variant,
    train: &[&Case],
) -> Result<(Vec<Diagnosis>, Vec<String>), ModelError> {
    eval.progress.set_length(train.len() as u64 * u64::from(eval.repeats));
    let trials = eval.trials(variant, train).await;
    eval.progress.finish_and_clear();
    let failures = train
        .iter()
        .zip(&trials)
        .enumerate()
        .filter_map(|(at, (case, trials))| trials.iter().find_map(|trial| Failure::of(at, case, trial)));
    let reflector = reflector.map(|model| Reflector::new(model, Vec::new()));
    let mut diagnoses = Vec::new();
    for cluster in clusters(failures, &variant.soul, &eval.target, train, 0) {
        let section = cluster.section.map(|index| &variant.soul.sections()[index]);
        let reply = match (&reflector, section) {
            (Some(reflector), Some(section)) => {
                Some(reflector.reflect(&Ask::NewLine { body: section.body(), failures: &cluster.failures }, 0).await?)
            }
            _ => None,
        };
        let (refused, thought) =
            (reply.as_ref().and_then(|reply| reply.as_ref().err().copied()), reply.and_then(Result::ok));
        diagnoses.push(Diagnosis {
            kind: cluster.kind.into(),
            section: section.map(|section| section.heading().into()),
            cases: cluster.failures.iter().map(|failure| failure.case.id.clone()).collect(),
            example: format!("{} ({})", cluster.failures[0].case.input_text(), cluster.failures[0].miss.reason),
            diagnosis: thought.as_ref().map(|thought| thought.diagnosis.clone()),
            suggestion: thought.map(|thought| thought.text),
            refused,
        });
    }
    let errored = trials.iter().flatten().filter(|trial| trial.passed().is_none());
    Ok((diagnoses, errored.filter_map(|trial| trial.result.as_ref().err()).map(Fault::to_string).collect()))
}
