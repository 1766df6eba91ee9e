//! Turns a cluster of failures into a section's new text, a guarded line at a time.

mod kinds;
mod odds;

use munshi_agent::Soul;
use munshi_agent::internal::words::Words;
use munshi_agent::model::ModelError;

use kinds::EditKind;
pub(super) use odds::Odds;

use super::Refusal;
use super::cluster::{Cluster, Failure, Label};
use super::guard::Guard;
use super::reflect::{Ask, Reflector};
use crate::report::clipped;
use crate::{Case, Target};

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
    /// For an edit that writes many lines.
    pub(super) max_calls: usize,
    pub(super) draft: Draft,
}

#[derive(Default)]
pub(super) struct Draft {
    pub(super) lines: Vec<String>,
    pub(super) diagnosis: Vec<String>,
    pub(super) refusals: Vec<Refusal>,
}

impl<'a> Editor<'a> {
    /// `clusters` all belong to this section, and the first is the one to mend if only one is.
    pub(super) async fn edit(mut self, kind: &EditKind, clusters: &[&Cluster<'_>]) -> Result<Draft, ModelError> {
        self.draft.lines = self.body().lines().map(str::to_owned).collect();
        if !clusters.is_empty() {
            (kind.make)(&mut self, clusters).await?;
        }
        Ok(self.draft)
    }

    /// The section as the parent has it.
    fn body(&self) -> &'a str {
        self.parent.sections()[self.section].body()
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
