//! The kinds of edit, and how each turns a cluster of failures into a section's new text.

use std::collections::BTreeMap;

use munshi_agent::Soul;
use munshi_agent::model::ModelError;
use munshi_agent::words::Words;
use serde::Serialize;

use super::Refusal;
use super::cluster::{Cluster, Failure, Label};
use super::guard::Guard;
use super::pool::weighted;
use super::reflect::{Ask, Reflector};
use crate::report::clipped;
use crate::{Case, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EditKind {
    /// A line for each kind of failure. One validation then pays for many reflections.
    Sweep,
    AddLine,
    ReviseLine,
    DropLine,
    Rewrite,
    Merge,
}

/// How often each kind of edit has been tried, and has beaten its parent.
#[derive(Default)]
pub(super) struct Odds(BTreeMap<EditKind, (u32, u32)>);

impl Odds {
    /// Each kind's chance of paying before any evidence, which is worth one try.
    const PRIORS: [(EditKind, f64); 5] = [
        (EditKind::Sweep, 0.9),
        (EditKind::AddLine, 0.4),
        (EditKind::ReviseLine, 0.25),
        (EditKind::Rewrite, 0.15),
        (EditKind::DropLine, 0.1),
    ];

    pub(super) fn choose(&self, kinds_of_failure: usize, lines: usize, random: &mut fastrand::Rng) -> EditKind {
        if self.0.is_empty() {
            return if kinds_of_failure > 1 { EditKind::Sweep } else { EditKind::AddLine };
        }
        let weight = |(kind, prior): (EditKind, f64)| {
            let (tried, paid) = self.0.get(&kind).copied().unwrap_or_default();
            match kind {
                EditKind::Sweep if kinds_of_failure < 2 => 0.0,
                EditKind::ReviseLine | EditKind::DropLine if lines < 2 => 0.0,
                _ => (prior + f64::from(paid)) / f64::from(1 + tried),
            }
        };
        Self::PRIORS[weighted(&Self::PRIORS.map(weight), random)].0
    }

    pub(super) fn note(&mut self, kind: EditKind, paid: bool) {
        let counts = self.0.entry(kind).or_default();
        *counts = (counts.0 + 1, counts.1 + u32::from(paid));
    }
}

/// One section of one parent, being edited.
pub(super) struct Editor<'a> {
    pub(super) reflector: &'a Reflector,
    pub(super) guard: &'a Guard,
    pub(super) target: &'a Target,
    pub(super) train: &'a [&'a Case],
    pub(super) parent: &'a Soul,
    pub(super) section: usize,
    /// The section as a person wrote it.
    pub(super) original: &'a str,
    pub(super) seed: u32,
    pub(super) draft: Draft,
}

#[derive(Default)]
pub(super) struct Draft {
    pub(super) lines: Vec<String>,
    pub(super) diagnosis: Vec<String>,
    pub(super) refusals: Vec<Refusal>,
}

impl Editor<'_> {
    /// `clusters` all belong to this section, and the first is the one to mend if only one is.
    pub(super) async fn edit(
        mut self,
        kind: EditKind,
        clusters: &[&Cluster<'_>],
        max_calls: usize,
    ) -> Result<Draft, ModelError> {
        let body = self.parent.sections()[self.section].body();
        self.draft.lines = body.lines().map(str::to_owned).collect();
        let Some(Cluster { label, failures, .. }) = clusters.first() else {
            return Ok(self.draft);
        };
        match kind {
            EditKind::Sweep => self.sweep(clusters, max_calls).await?,
            EditKind::AddLine => self.write_line(label.as_ref(), failures, None).await?,
            EditKind::ReviseLine => {
                let own = label.as_ref().and_then(|label| self.own_line(label));
                let at = own.or_else(|| self.nearest_line(failures, |miss| miss.expected.clone()));
                self.write_line(label.as_ref().filter(|_| own.is_some()), failures, at).await?;
            }
            EditKind::DropLine => {
                if let Some(at) = self.nearest_line(failures, |miss| miss.given.clone()) {
                    let dropped = self.draft.lines.remove(at);
                    self.draft.diagnosis.push(format!("this line may mislead: {}", clipped(&dropped, 80)));
                }
            }
            EditKind::Rewrite => {
                let mixed: Vec<Failure> = (0..3)
                    .flat_map(|rank| clusters.iter().filter_map(move |cluster| cluster.failures.get(rank).copied()))
                    .collect();
                if let Some(text) = self.think(&Ask::NewBody { body, failures: &mixed }, "").await? {
                    self.draft.lines = text.lines().map(str::to_owned).collect();
                }
            }
            EditKind::Merge => {}
        }
        Ok(self.draft)
    }

    /// Describes both sides of each confusion: a model told about one label alone drifts to it.
    async fn sweep(&mut self, clusters: &[&Cluster<'_>], max_calls: usize) -> Result<(), ModelError> {
        let mut topics: Vec<(Option<Label>, &[Failure])> =
            clusters.iter().map(|cluster| (cluster.label.clone(), cluster.failures.as_slice())).collect();
        for confusion in
            clusters.iter().flat_map(|cluster| &cluster.failures).filter_map(|failure| failure.miss.confusion.as_ref())
        {
            let is_covered =
                topics.iter().any(|(label, _)| label.as_ref().is_some_and(|label| label.name == confusion.given));
            let rival = Label::of(&confusion.field, &confusion.given, self.target, self.train);
            topics.extend(
                rival
                    .filter(|rival| !is_covered && self.own_line(rival).is_none())
                    .map(|rival| (Some(rival), [].as_slice())),
            );
        }
        for (label, failures) in topics.iter().take(max_calls) {
            self.write_line(label.as_ref(), failures, label.as_ref().and_then(|label| self.own_line(label))).await?;
        }
        Ok(())
    }

    /// Puts a line at `at`, or else at the end.
    async fn write_line(
        &mut self,
        label: Option<&Label<'_>>,
        failures: &[Failure<'_>],
        at: Option<usize>,
    ) -> Result<(), ModelError> {
        let (body, old) = (self.draft.lines.join("\n"), at.map(|at| self.draft.lines[at].clone()));
        let ask = match (label, &old) {
            (Some(label), _) => Ask::Describe { label, failures },
            (None, Some(line)) => Ask::BetterLine { line, failures },
            (None, None) => Ask::NewLine { body: &body, failures },
        };
        let Some(text) = self.think(&ask, failures.first().map_or("", |failure| &failure.miss.kind)).await? else {
            return Ok(());
        };
        // Some reflectors repeat what is there, and some write several lines when asked for one.
        let fresh: Vec<&str> = text.lines().map(str::trim).filter(|line| !body.contains(line)).collect();
        let line = match (fresh.as_slice(), label) {
            // The cue comes before the reply, since a small model copies what follows a match.
            ([only], Some(label)) => format!("- {} -> {}", only.trim_start_matches("- "), label.reply),
            ([only], None) if old.is_some_and(|old| old.starts_with("- ")) => {
                format!("- {}", only.trim_start_matches("- "))
            }
            (lines, _) => lines.join("\n"),
        };
        let mut lines = self.draft.lines.clone();
        match at {
            Some(at) => lines[at] = line,
            None => lines.push(line),
        }
        if self.guard.fits(&self.parent.with_body(self.section, &lines.join("\n"))) {
            self.draft.lines = lines;
        } else {
            self.draft.diagnosis.pop();
            self.draft.refusals.push(Refusal::TooLong);
        }
        Ok(())
    }

    /// The reflector's text, if it passes the guard. A line is cheap, so it gets a second try.
    async fn think(&mut self, ask: &Ask<'_>, kind: &str) -> Result<Option<String>, ModelError> {
        let one_line = !matches!(ask, Ask::NewBody { .. });
        // A line that leads to `decline` has to name the very things that the agent cannot do.
        let describes_declining = matches!(ask, Ask::Describe { label, .. } if label.name == "decline");
        for seed in [self.seed, self.seed.wrapping_add(1)].into_iter().take(if one_line { 2 } else { 1 }) {
            let body = self.draft.lines.join("\n");
            let thought = self.reflector.reflect(ask, seed).await?;
            let check = |text: &str| {
                self.guard.check_text(text, &body, one_line)?;
                if describes_declining { Ok(()) } else { self.guard.check_offers(text, &body) }
            };
            match thought.and_then(|thought| check(&thought.text).map(|()| thought)) {
                Ok(thought) => {
                    let about = if let Ask::Describe { label, .. } = ask { label.name } else { kind };
                    let diagnosis = clipped(&thought.diagnosis, 200);
                    self.draft.diagnosis.push(if about.is_empty() {
                        diagnosis
                    } else {
                        format!("{about}: {diagnosis}")
                    });
                    return Ok(Some(thought.text));
                }
                Err(refusal) => self.draft.refusals.push(refusal),
            }
        }
        Ok(None)
    }

    /// The line that the search itself wrote for a label. A person's lines are not swept away.
    fn own_line(&self, label: &Label) -> Option<usize> {
        let ending = format!("-> {}", label.reply);
        self.draft.lines.iter().rposition(|line| line.ends_with(&ending) && !self.original.contains(line.as_str()))
    }

    /// The line that shares most words with the failures. Ties go by the seed, so that another
    /// try looks at another line.
    fn nearest_line(&self, failures: &[Failure], side: impl Fn(&crate::scorer::Confusion) -> String) -> Option<usize> {
        let said = |failure: &Failure| {
            format!(
                "{} {}",
                failure.case.input_text(),
                failure.miss.confusion.as_deref().map(&side).unwrap_or_default()
            )
        };
        let wanted = Words::of(&failures.iter().map(said).collect::<Vec<_>>().join(" "));
        let mut random = fastrand::Rng::with_seed(self.seed.into());
        let closeness = |line: &str| {
            let words = Words::of(line);
            let shared =
                words.as_slice().iter().filter(|word| word.len() > 3 && wanted.as_slice().contains(word)).count();
            (0.5 + shared as f64) / (1.0 + words.as_slice().len() as f64).sqrt()
        };
        let lines = self.draft.lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty());
        lines
            .map(|(at, line)| (closeness(line) * (0.5 + random.f64()), at))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, at)| at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spends_on_the_kind_of_edit_that_pays() {
        let (mut record, mut random) = (Odds::default(), fastrand::Rng::with_seed(1));
        let mut rewrites = 0;
        for _ in 0..200 {
            let kind = record.choose(3, 5, &mut random);
            record.note(kind, kind == EditKind::Rewrite);
            rewrites += usize::from(kind == EditKind::Rewrite);
        }
        assert!(rewrites > 150, "{rewrites}");
    }
}
