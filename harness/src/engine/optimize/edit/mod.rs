//! Turns a cluster of failures into a section's new text, a guarded line at a time.

mod kinds;

use munshi_agent::Soul;
use munshi_agent::internal::words::Words;
use munshi_agent::model::ModelError;

pub(super) use kinds::{KINDS, TextEdit};

use super::cluster::{Cluster, Failure, Label};
use super::guard::Guard;
use super::reflect::{Background, Question, Reflector};
use crate::engine::adapter::Description;
use crate::engine::case::Case;
use crate::engine::search_record::Refusal;
use crate::engine::template::placeholders;
use crate::engine::text::clipped;
use crate::engine::turns::marked_roles;

/// What stands between a label's description and its reply.
pub(super) const LEADS_TO: &str = " -> ";

/// One section of one parent, being edited.
pub(super) struct Editor<'a> {
    pub(super) reflector: &'a Reflector,
    pub(super) guard: &'a Guard,
    pub(super) target: &'a Description,
    pub(super) train: &'a [&'a Case],
    /// The parent without its examples.
    pub(super) parent: &'a Soul,
    pub(super) background: Background<'a>,
    pub(super) section: usize,
    /// The section as a person wrote it.
    pub(super) original: &'a str,
    pub(super) seed: u32,
    /// The most reflections that an edit of many lines may question for.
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
    pub(super) async fn edit(mut self, kind: &TextEdit, clusters: &[&Cluster<'_>]) -> Result<Draft, ModelError> {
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

    /// Puts a line at `at`, or else after the other rules.
    async fn write_line(
        &mut self,
        label: Option<&Label<'_>>,
        failures: &[Failure<'_>],
        at: Option<usize>,
    ) -> Result<(), ModelError> {
        let (body, old) = (self.draft.lines.join("\n"), at.map(|at| self.draft.lines[at].clone()));
        let question = match (label, &old) {
            (Some(label), _) => Question::Describe { label, failures },
            (None, Some(line)) => Question::BetterLine { line, failures },
            (None, None) => Question::NewLine { body: &body, failures },
        };
        let kind = failures.first().map(|failure| failure.miss.kind.to_string()).unwrap_or_default();
        let Some(text) = self.reflect_and_check(&question, &kind).await? else {
            return Ok(());
        };
        // Some reflectors repeat what is there, and some write several lines when asked for one.
        let fresh: Vec<&str> = text.lines().map(str::trim).filter(|line| !body.contains(line)).collect();
        let line = match (fresh.as_slice(), label) {
            // The cue comes before the reply, since a small model copies what follows a match.
            ([only], Some(label)) => format!("- {}{LEADS_TO}{}", only.trim_start_matches("- "), label.reply),
            ([only], None) if old.is_some_and(|old| old.starts_with("- ")) => {
                format!("- {}", only.trim_start_matches("- "))
            }
            (lines, _) => lines.join("\n"),
        };
        let mut lines = self.draft.lines.clone();
        match at {
            Some(at) => lines[at] = line,
            None => lines.insert(end_of_the_rules(&lines), line),
        }
        if self.guard.fits(&self.parent.with_body(self.section, &lines.join("\n"))) {
            self.draft.lines = lines;
        } else {
            self.draft.diagnosis.pop();
            self.draft.refusals.push(Refusal::TooLong);
        }
        Ok(())
    }

    /// Returns the reflector's text, if it passes the guard. A line is cheap, so it gets a second try.
    async fn reflect_and_check(&mut self, question: &Question<'_>, kind: &str) -> Result<Option<String>, ModelError> {
        let one_line = !matches!(question, Question::NewBody { .. });
        let label = if let Question::Describe { label, .. } = question { Some(label.name) } else { None };
        for seed in [self.seed, self.seed.wrapping_add(1)].into_iter().take(if one_line { 2 } else { 1 }) {
            let body = self.draft.lines.join("\n");
            let reflection = self.reflector.reflect(question, &self.background, seed).await?;
            let check = |text: &str| {
                self.guard.check_text(text, &body, one_line)?;
                self.guard.check_abilities(text, &body, label)
            };
            match reflection.and_then(|reflection| check(&reflection.text).map(|()| reflection)) {
                Ok(reflection) => {
                    let about = label.unwrap_or(kind);
                    let diagnosis = clipped(&reflection.diagnosis, 200);
                    self.draft.diagnosis.push(if about.is_empty() {
                        diagnosis
                    } else {
                        format!("{about}: {diagnosis}")
                    });
                    return Ok(Some(reflection.text));
                }
                Err(refusal) => self.draft.refusals.push(refusal),
            }
        }
        Ok(None)
    }

    /// The line that the search itself wrote for a label. A line that a person wrote is never replaced.
    fn own_line(&self, label: &Label) -> Option<usize> {
        let ending = format!("{LEADS_TO}{}", label.reply);
        self.draft.lines.iter().rposition(|line| line.ends_with(&ending) && !self.original.contains(line.as_str()))
    }

    /// The line that shares most words with the failures. Ties go by the seed, so that another
    /// try looks at another line.
    fn nearest_line(
        &self,
        failures: &[Failure],
        side: impl Fn(&crate::engine::trial::Confusion) -> String,
    ) -> Option<usize> {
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

/// Where a section goes on to its turns or its question. A rule after that would read as a part of the input.
fn end_of_the_rules(lines: &[String]) -> usize {
    let asks = |line: &String| !marked_roles(line).is_empty() || !placeholders(line).is_empty();
    lines.iter().skip(1).position(asks).map_or(lines.len(), |at| at + 1)
}
