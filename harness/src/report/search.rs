//! Pages for `optimize` and `reflect`.

use std::fmt;

use munshi_agent::internal::words::counted;

use super::{Page, worded};
use crate::engine::optimize::Diagnosis;
use crate::engine::search_record::{
    Attempt, AttemptOutcome, KeptEdit, Refusal, SearchRecord, Standing, StopReason, Worth,
};
use crate::engine::text::{clipped, listed};

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parents: Vec<String> = self
            .parents
            .iter()
            .map(|parent| if *parent == 0 { "the seed".into() } else { format!("#{parent}") })
            .collect();
        let section = if self.section.is_empty() { String::new() } else { format!(" in {:?}", self.section) };
        write!(
            f,
            "[{:>4} calls] {}{section} of {}: {}",
            self.spent,
            worded(&self.edit),
            parents.join(" and "),
            self.outcome()
        )
    }
}

impl Attempt {
    pub(super) fn outcome(&self) -> String {
        match &self.fate {
            AttemptOutcome::Refused => format!("refused ({})", self.refusals.last().map(worded).unwrap_or_default()),
            AttemptOutcome::NoBetterOnMinibatch => "no better on the training cases that it was meant to mend".into(),
            AttemptOutcome::Broke { case } => format!("dropped for breaking the EASY or pinned case {case}"),
            AttemptOutcome::FellBehind { after_cases } => format!("fell behind after {after_cases} val cases"),
            AttemptOutcome::MadeNoDifference { after_cases } => format!("mended nothing in {after_cases} val cases"),
            AttemptOutcome::Overflowed => "dropped for not fitting the model's context".into(),
            AttemptOutcome::OutOfBudget => "the budget ran out".into(),
            AttemptOutcome::Pooled { candidate, val_correct } => {
                format!("kept as #{candidate}, with {val_correct} right on val")
            }
        }
    }
}

pub(crate) fn search(record: &SearchRecord) -> Page {
    let mut page = Page::default();
    let why = match record.stopped {
        StopReason::Budget => "too little of the budget was left to validate another candidate",
        StopReason::Time => "its time was up",
        StopReason::Saturated => "no training failure is left that a prompt could mend",
        StopReason::Stalled => "many attempts in a row gained nothing",
        StopReason::Interrupted => "it was interrupted",
    };
    page.heading("Search").text(format!(
        "It made {} in {}, and stopped because {why}.",
        counted(record.attempts.len(), "attempt"),
        counted(record.spent as usize, "call")
    ));
    if !record.refused.is_empty() {
        let counts: Vec<String> =
            record.refused.iter().map(|(refusal, count)| format!("{} {count}", worded(refusal))).collect();
        page.text(format!("Texts refused: {}.", counts.join(", ")));
    }
    if record.refused.contains_key(&Refusal::CopiedAnswer) {
        page.text("An answer that only one training case has may not go into the prompt. If it is a label, pass --choices or add cases.");
    }
    if record.errors > 0 {
        let cause = record.last_error.as_ref().map(|cause| format!(" The last error was: {cause}")).unwrap_or_default();
        page.text(format!("{} trials errored, and were compared with nothing.{cause}", record.errors));
    }
    page.append(worth(&record.worth));
    let (seed, total) = (record.seed_val_correct, record.plan.val_cases);
    page.text(match &record.finalist {
        Some(best) => format!("On val the seed has {seed} of {total} and the finalist {}. That chose the finalist; only the gate can prove it.", best.val_correct),
        None if record.attempts.is_empty() => "No edit was tried, so there is no proposal.".into(),
        None => format!("No candidate beat the seed ({seed} of {total} on val), so there is no proposal and the holdout was not used."),
    });
    page
}

/// The winner beside the seed and the plain baselines, and what each of its edits gained.
pub(super) fn worth(Worth { seed, nearest_case, fixed_examples, winner, edits }: &Worth) -> Page {
    let mut page = Page::default();
    let methods = [
        ("The seed", seed),
        ("The nearest training case, with no model", nearest_case),
        ("The seed with fixed examples", fixed_examples),
        ("The finalist", winner),
    ];
    let row = |(name, standing): (&str, &Option<Standing>)| {
        let Standing { correct, total, credit, tokens, seconds } = standing.as_ref()?;
        let [tokens, seconds] = [(tokens, 0), (seconds, 1)].map(|(it, places)| it.map(|it| format!("{it:.places$}")));
        let is_partial = seed.as_ref().is_some_and(|seed| *total < seed.total);
        let right = format!("{correct}/{total}{}", if is_partial { ", then dropped" } else { "" });
        Some([
            name.into(),
            right,
            format!("{:.0}%", credit * 100.0),
            tokens.unwrap_or_default(),
            seconds.unwrap_or_default(),
        ])
    };
    if seed.is_some() {
        page.table(
            ["On val", "Correct", "Credit", "Tokens a case", "Seconds a case"],
            methods.into_iter().filter_map(row),
        );
    }
    let edit = |KeptEdit { edit, section, gain, credit_gain, lines, share }: &KeptEdit| {
        let section = if section.is_empty() { String::new() } else { format!(" in {section:?}") };
        let added: String = lines.iter().map(|line| format!("\n{}", clipped(line, 60))).collect();
        let share = share.map(|it| format!("{:.0}%", it * 100.0)).unwrap_or_default();
        [format!("{}{section}{added}", worded(edit)), format!("{gain:+}"), format!("{credit_gain:+.1}"), share]
    };
    if !edits.is_empty() {
        page.table(["Kept edit", "Cases gained", "Credit gained", "Share of the gain"], edits.iter().map(edit));
    }
    if let Some((copying, best)) = nearest_case.as_ref().zip(winner.as_ref().or(seed.as_ref()))
        && copying.correct >= best.correct
        && copying.correct > 0
    {
        page.text("Copying the nearest training case's answer needs no model, and no prompt did better on val.");
    }
    page
}

pub(crate) fn diagnoses(diagnoses: &[Diagnosis], cases: usize) -> Page {
    let failed: usize = diagnoses.iter().map(|diagnosis| diagnosis.cases.len()).sum();
    let mut page =
        Page::of(format!("{failed} of {cases} training cases fail, in {}.", counted(diagnoses.len(), "kind")));
    for Diagnosis { kind, section, cases, example, diagnosis, suggestion, refused } in diagnoses {
        let source = match section.as_deref() {
            None => "no editable text has a part in this".to_owned(),
            Some("") => "the prompt".into(),
            Some(heading) => format!("the section {heading:?}"),
        };
        let mut lines = vec![
            format!("{kind} ({}): {source}", cases.len()),
            format!("cases: {}", listed(cases)),
            format!("for example: {}", clipped(example, 300)),
        ];
        lines.extend(diagnosis.iter().map(|text| format!("the reflector's diagnosis: {}", clipped(text, 300))));
        lines.extend(suggestion.iter().map(|text| format!("its suggestion, untested: {}", clipped(text, 300))));
        lines.extend(refused.iter().map(|refusal| format!("the reflector's reply was of no use: {}", worded(refusal))));
        page.verbatim(lines.join("\n  "));
    }
    page
}
