//! Groups training failures by kind, since a small reflector can write about one kind at a time.

use std::collections::BTreeMap;

use munshi_agent::internal::words::Words;
use munshi_agent::{Section, Soul, StepKind};
use serde_json::{Value, json};

use super::guard::is_class;
use crate::engine::adapter::{Adapter, Blame, Description};
use crate::engine::case::{Case, Split};
use crate::engine::eval::Evaluator;
use crate::engine::text::plain_text;
use crate::engine::trial::{Confusion, Fault, Miss, MissKind, Trial};

const THEME_WORDS: usize = 2;
/// A field whose value stands in the input this often is copied from it, and is no label.
const COPIED_SHARE: f64 = 0.6;

/// A wrong answer to a training case.
#[derive(Clone, Copy)]
pub(super) struct Failure<'a> {
    /// Its position among the search's cases.
    pub(super) at: usize,
    pub(super) case: &'a Case,
    pub(super) trial: &'a Trial,
    pub(super) miss: &'a Miss,
}

/// Failures of one kind, which one section guided.
pub(super) struct Cluster<'a> {
    pub(super) kind: MissKind,
    /// What the scorer's reasons share, where the kind says nothing.
    theme: String,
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

impl<'a> Failure<'a> {
    /// Only a training case can become one, which is what keeps the others from the reflector.
    pub(super) fn of(at: usize, case: &'a Case, trial: &'a Trial) -> Option<Self> {
        Self::in_any_split(at, case, trial).filter(|_| case.split == Split::Train)
    }

    fn in_any_split(at: usize, case: &'a Case, trial: &'a Trial) -> Option<Self> {
        match &trial.result {
            Err(Fault::Miss(miss)) => Some(Self { at, case, trial, miss }),
            _ => None,
        }
    }

    /// The first words of the scorer's reason, without any that are particular to this case.
    fn theme(&self) -> String {
        let (case, reason) = (self.case, Words::of(&self.miss.reason));
        let own = Words::of(&[case.input_text(), plain_text(&case.expect), plain_text(&self.trial.answer)].join(" "));
        let is_general = |word: &&String| !own.as_slice().contains(word) && !word.contains(char::is_numeric);
        let general = reason.as_slice().iter().filter(is_general).take(THEME_WORDS);
        general.map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// The sections that could be edited to mend it.
    fn sections(&self, soul: &Soul, adapter: &dyn Adapter) -> Vec<usize> {
        match self.miss.section.clone().map_or_else(|| adapter.blame(self.miss, &self.trial.steps), Blame::Section) {
            Blame::NotThePrompt => Vec::new(),
            Blame::Section(heading) => {
                match soul.sections().iter().position(|section| section.heading().eq_ignore_ascii_case(&heading)) {
                    Some(index) if soul.sections()[index].is_locked() => Vec::new(),
                    Some(index) => vec![index],
                    None => unlocked(soul, |section| !is_title(soul, section)),
                }
            }
            Blame::Unknown => self.guessed_sections(soul),
        }
    }

    fn guessed_sections(&self, soul: &Soul) -> Vec<usize> {
        let reason = Words::of(&self.miss.reason);
        let is_named_by_the_scorer = |section: &Section| {
            let mut its_steps = self.trial.steps.iter().filter(|step| {
                step.section.as_deref().is_some_and(|heading| heading.eq_ignore_ascii_case(section.heading()))
            });
            let is_named = |name: &String| reason.has(&name.replace('|', " "));
            its_steps.any(|step| step.section.iter().chain(&step.tool).any(is_named))
        };
        let is_in_the_trace = |section: &Section| {
            let mut named = self.trial.steps.iter().filter_map(|step| step.section.as_deref());
            named.any(|heading| heading.eq_ignore_ascii_case(section.heading()))
        };
        let mentions_a_label = |section: &Section| {
            let mut labels = self.miss.confusion.iter().flat_map(|confusion| [&confusion.expected, &confusion.given]);
            labels.any(|label| Words::of(section.body()).has(&label.replace('|', " ")))
        };
        let guesses: [&dyn Fn(&Section) -> bool; 4] =
            [&is_named_by_the_scorer, &is_in_the_trace, &mentions_a_label, &|section| !is_title(soul, section)];
        guesses.into_iter().map(|guess| unlocked(soul, guess)).find(|found| !found.is_empty()).unwrap_or_default()
    }
}

/// The section that most of these trials' failures are put down to, with ties going to the last. `None` if no
/// editable text had a part in any. This reveals nothing of a case, so the trials may be val's.
pub(super) fn most_blamed<'a>(
    trials: impl Iterator<Item = (&'a Case, &'a Trial)>,
    soul: &Soul,
    adapter: &dyn Adapter,
) -> Option<usize> {
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    let failures = trials.filter_map(|(case, trial)| Failure::in_any_split(0, case, trial));
    failures.flat_map(|failure| failure.sections(soul, adapter)).for_each(|at| *counts.entry(at).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(section, _)| section)
}

/// Returns true if the value at `field` is mostly a part of the input, as a name or a date to be extracted is.
pub(super) fn is_copied(field: &str, train: &[&Case]) -> bool {
    let is_in_its_input = |case: &&Case| {
        let value = case.expect.pointer(field).filter(|value| !value.is_null())?;
        Some(Words::of(&case.input_text()).has(&plain_text(value).replace('|', " ")))
    };
    let found: Vec<bool> = train.iter().filter_map(is_in_its_input).collect();
    found.iter().filter(|is_in| **is_in).count() as f64 > COPIED_SHARE * found.len() as f64
}

/// The positions of the unlocked sections for which `is_wanted` holds.
fn unlocked(soul: &Soul, is_wanted: impl Fn(&Section) -> bool) -> Vec<usize> {
    let sections = soul.sections().iter().enumerate();
    sections.filter(|(_, section)| !section.is_locked() && is_wanted(section)).map(|(index, _)| index).collect()
}

/// Returns true for text above the first heading that is no more than the prompt's title.
fn is_title(soul: &Soul, section: &Section) -> bool {
    section.heading().is_empty()
        && soul.sections().len() > 1
        && section.body().lines().all(|line| line.starts_with('#') || line.is_empty())
}

impl<'a> Label<'a> {
    /// `None` when `name` is one case's own answer, which a prompt must not learn by heart.
    pub(super) fn of(field: &str, name: &'a str, target: &Description, train: &[&'a Case]) -> Option<Self> {
        let expected = |case: &Case| case.expect.pointer(field).map(plain_text).unwrap_or_default();
        let examples: Vec<&Case> =
            train.iter().copied().filter(|case| expected(case).trim().eq_ignore_ascii_case(name)).collect();
        let is_chosen = !target.fields_set_by_code.contains(&field) && (field.is_empty() || !is_copied(field, train));
        let key = field.rsplit('/').next().filter(|key| !key.is_empty()).or(target.label_key);
        let reply = key.map_or(name.to_owned(), |key| format!("{{{}: {}}}", json!(key), Value::from(name)));
        (is_chosen && is_class(name, target, examples.len()) && !examples.is_empty()).then_some(Self {
            name,
            reply,
            examples,
        })
    }
}

/// Groups failures, with the largest group first. Where several sections could be at fault, `turn`
/// picks one, so that successive attempts take each in turn.
pub(super) fn clusters<'a>(
    failures: impl Iterator<Item = Failure<'a>>,
    soul: &Soul,
    evaluator: &Evaluator,
    train: &[&'a Case],
    turn: usize,
) -> Vec<Cluster<'a>> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for failure in failures {
        let sections = failure.sections(soul, &*evaluator.adapter);
        let section = sections.get(turn % sections.len().max(1)).copied();
        let confusion = failure.miss.confusion.as_deref();
        // A label's description is written from inputs alone, which would hide what another agent's trace has to tell.
        let has_more_to_tell = failure.trial.steps.iter().any(|step| step.kind == StepKind::Reported);
        let label = confusion
            .and_then(|Confusion { field, expected, .. }| Label::of(field, expected, &evaluator.description, train));
        let kind = match (&failure.miss.kind, &label) {
            (MissKind::WrongLabel { field, .. }, None) if field.is_empty() => MissKind::WrongAnswer,
            (MissKind::WrongLabel { field, .. }, None) => MissKind::WrongField(field.clone()),
            (kind, _) => kind.clone(),
        };
        let theme = if kind == MissKind::WrongAnswer { failure.theme() } else { String::new() };
        match clusters.iter_mut().find(|it| (&it.kind, &it.theme, it.section) == (&kind, &theme, section)) {
            Some(cluster) => cluster.failures.push(failure),
            None => clusters.push(Cluster {
                kind,
                theme,
                section,
                failures: vec![failure],
                label: label.filter(|_| !has_more_to_tell),
            }),
        }
    }
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.failures.len()));
    clusters
}
