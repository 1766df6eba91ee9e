//! The tools over a month's files. They take the month from the owner's words and give back a few
//! totals, so no invoice ever enters the model's context.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Bearing, CallError, Finding, Running, Tool};
use crate::agent::Work;
use crate::conversation::Heard;
use crate::gst::{Heads, Period, Standing};
use crate::import::{INVOICES, STATEMENTS, data_files, periods_in, read_books, read_both, read_statement};
use crate::money::Money;
use crate::reconcile::{Reconciliation, Summary};
use crate::words::month_named;

const PLAIN_WORDS: &str = "itc input tax credit can claim claimable this last month reconcile purchases with against gstr 2b gstr2b is mahine pichle";

#[derive(Clone, Copy)]
pub(super) enum Month {
    ReadStatement,
    ReadInvoices,
    /// Matches and totals in one step: a total means nothing without its matching.
    Reconcile,
}

impl Tool for Month {
    fn name(&self) -> &'static str {
        match self {
            Self::ReadStatement => "read_statement",
            Self::ReadInvoices => "read_invoices",
            Self::Reconcile => "reconcile",
        }
    }

    fn offer(&self) -> Option<&'static str> {
        matches!(self, Self::Reconcile).then_some("check a month's purchases against GSTR-2B")
    }

    fn bearing(&self, heard: &Heard) -> Bearing {
        match self {
            Self::Reconcile => Bearing::mentioned_if(heard.words.has("itc|claim|reconcile")),
            // Neither side alone can say what may be claimed.
            _ if heard.words.has("claim|claimable|reconcile") => Bearing::RuledOut,
            Self::ReadStatement if heard.words.has("2b|gstr2b|statement|portal") => Bearing::Possible,
            Self::ReadInvoices if heard.words.has("book|register|purchase|invoice|bill|kharid|tally") => {
                Bearing::Possible
            }
            Self::ReadStatement | Self::ReadInvoices => Bearing::RuledOut,
        }
    }

    fn parameters(&self, _: &Heard) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn by_rule(&self, heard: &Heard) -> Option<Value> {
        let is_known = |index: usize| {
            heard.words.is_among(index, PLAIN_WORDS) || month_named(&heard.words.as_slice()[index]).is_some()
        };
        let only_years = heard.figures.percents().is_empty()
            && heard.figures.amounts().iter().all(|figure| (2017.into()..2100.into()).contains(figure));
        (matches!(self, Self::Reconcile)
            && heard.words.has("itc|input tax credit|reconcile")
            && only_years
            && heard.is_all(is_known))
        .then(|| json!({}))
    }

    fn run<'a>(&'a self, _: Value, heard: &'a Heard, work: &'a mut Work<'_>) -> Running<'a> {
        Box::pin(async move { self.work_out(heard, work) })
    }
}

impl Month {
    fn work_out(self, heard: &Heard, work: &Work<'_>) -> Result<Finding, CallError> {
        let (agent, now) = (work.agent, Period::of(work.agent.as_of));
        let sides: &[&str] = match self {
            Self::ReadStatement => &[STATEMENTS],
            Self::ReadInvoices => &[INVOICES],
            Self::Reconcile => &[STATEMENTS, INVOICES],
        };
        let mut periods = named_periods(heard, now);
        if periods.is_empty()
            && heard.words.as_slice().iter().any(|word| word.parse().is_ok_and(|year| Period::new(year, 1).is_some()))
        {
            return Ok(Finding::question(
                "month",
                "Which month? I work on one month's statement at a time, or on a few that you name.",
            ));
        }
        if periods.is_empty() {
            // The credit claimed this month is on last month's statement, which comes out on the 14th.
            let held = agent.home.as_deref().map(|home| periods_in(home, sides[0])).transpose()?.unwrap_or_default();
            let oldest_meant = if heard.words.has("this month|is mahine") {
                now.previous()
            } else {
                held.first().copied().unwrap_or(now)
            };
            periods
                .push(held.into_iter().rfind(|period| (oldest_meant..=now).contains(period)).unwrap_or(now.previous()));
        }
        let mut files: Vec<Vec<PathBuf>> = vec![Vec::new(); sides.len()];
        for (side, files) in sides.iter().zip(&mut files) {
            for period in &periods {
                let folder = format!("{side}/{period}");
                match agent
                    .home
                    .as_deref()
                    .map(|home| data_files(&home.join(&folder)))
                    .transpose()?
                    .filter(|found| !found.is_empty())
                {
                    Some(found) => files.extend(found),
                    None => {
                        let what = if *side == STATEMENTS { "GSTR-2B" } else { "purchase register" };
                        return Ok(Finding::question(
                            "files",
                            format!(
                                "I have no {what} for {}. Could you put it in {folder}/ and ask again?",
                                period.in_words()
                            ),
                        ));
                    }
                }
            }
        }
        let when = periods.iter().map(|period| period.in_words()).collect::<Vec<_>>().join(" and ");
        let (text, figure, mut caveats, found) = match self {
            Self::ReadStatement => {
                let statement = read_statement(&files[0])?;
                let rejected = statement.entries.iter().filter(|entry| entry.standing != Standing::Available).count();
                let (count, found) = (statement.entries.len(), statement.periods.clone());
                let summary = Reconciliation::new(statement, Default::default(), &agent.rules, agent.as_of).summary();
                let available = summary.statement.available;
                let text = format!(
                    "GSTR-2B for {when} lists {count} documents ({rejected} without credit), with {} available.",
                    by_head(available)
                );
                (
                    text,
                    available.total(),
                    [vec!["That is not your claim until it is matched with your books.".into()], summary.notes]
                        .concat(),
                    found,
                )
            }
            Self::ReadInvoices => {
                let books = read_books(&files[0], &agent.rules.columns)?;
                let tax: Heads = books.purchases.iter().map(|purchase| purchase.document.signed_tax()).sum();
                let text = format!(
                    "Your books for {when} hold {} documents, with tax of {}.",
                    books.purchases.len(),
                    by_head(tax)
                );
                (text, tax.total(), incomplete(&books.unreadable).into_iter().chain(books.notes).collect(), Vec::new())
            }
            Self::Reconcile => {
                let (statement, books) = read_both(&files[0], &files[1], &agent.rules.columns)?;
                let summary = Reconciliation::new(statement, books, &agent.rules, agent.as_of).summary();
                let text = format!("For {when}, your matched documents support ITC of {}.", by_head(summary.claimable));
                (text, summary.claimable.total(), qualifications(&summary), summary.statement.periods)
            }
        };
        if let Some(stray) = found.iter().find(|period| !periods.contains(period)) {
            return Ok(Finding::question(
                "files",
                format!(
                    "The statement filed under {when} is for {}. Could you move it to {STATEMENTS}/{stray}/?",
                    stray.in_words()
                ),
            ));
        }
        caveats.retain(|caveat: &String| !caveat.is_empty());
        let period = periods.iter().map(Period::to_string).collect::<Vec<_>>().join(",");
        Ok(Finding { caveats, ..Finding::result(text, json!({"period": period}), vec![figure.abs().decimal()]) })
    }
}

/// "July", "July 2026", "2026-07" and "last month". A month alone is its latest occurrence.
fn named_periods(heard: &Heard, now: Period) -> Vec<Period> {
    let words = heard.words.as_slice();
    let year_at =
        |index: usize| words.get(index).filter(|word| word.len() == 4).and_then(|word| word.parse::<i16>().ok());
    let month_at =
        |index: usize| words.get(index).filter(|word| word.len() <= 2).and_then(|word| word.parse::<i8>().ok());
    let named = |index: usize| match (month_named(&words[index]), year_at(index)) {
        _ if words[index] == "may" && heard.words.is_among(index + 1, "i we be") => None,
        (Some(month), _) => (index + 1..words.len())
            .find_map(year_at)
            .map_or_else(|| now.latest(month), |year| Period::new(year, month)),
        (None, Some(year)) if month_named(&words[index.saturating_sub(1)]).is_none() => {
            Period::new(year, month_at(index + 1).or(month_at(index.wrapping_sub(1)))?)
        }
        _ => None,
    };
    let mut periods: Vec<Period> = (0..words.len()).filter_map(named).collect();
    periods.extend(heard.words.has("last month|previous month|pichle mahine").then(|| now.previous()));
    periods.sort();
    periods.dedup();
    periods
}

fn by_head(tax: Heads) -> String {
    let parts: Vec<String> = Heads::NAMES
        .iter()
        .zip(tax.each())
        .filter(|(_, amount)| !amount.is_zero())
        .map(|(head, amount)| format!("{head} {}", amount.rupees()))
        .collect();
    if parts.is_empty() { Money::ZERO.rupees() } else { format!("{} ({})", tax.total().rupees(), parts.join(", ")) }
}

fn incomplete(unreadable: &[crate::import::FileError]) -> Option<String> {
    unreadable.first().map(|first| {
        format!("This total is incomplete: {} rows could not be read, the first being {first}.", unreadable.len())
    })
}

fn qualifications(summary: &Summary) -> Vec<String> {
    let apart =
        summary.apart.iter().map(|(treatment, tax)| format!("\n- {}: {}", treatment.in_words(), tax.total().rupees()));
    let apart = Some(apart.collect::<String>())
        .filter(|lines| !lines.is_empty())
        .map(|lines| format!("Not in that figure:{lines}\n"));
    let closing = "Receipt of the goods, payment within 180 days and blocked credit are not checked. `munshi reconcile` lists every document.";
    incomplete(&summary.unreadable)
        .into_iter()
        .chain(summary.notes.iter().cloned())
        .chain(apart)
        .chain([closing.into()])
        .collect()
}
