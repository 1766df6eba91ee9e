//! The tools over a month's files. They take only the month, so no invoice ever enters the model's context.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::when::{When, has_only_years, says_when};
use super::{Call, CallError, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::data::desk::{self, Desk, Inputs, Prepared};
use crate::data::import::{INVOICES, STATEMENTS, data_files, periods_in, read_books, read_statement};
use crate::data::store::Decision;
use crate::domain::gst::{Heads, Period, Standing};
use crate::domain::reconcile::{Reconciliation, Summary};
use crate::support::words::counted;

const NOT_YET: &str = "It is not your claim until you approve it; ask me to prepare it.";
const TO_PREPARE: &str = "prepare approve approval ready finalise finalize taiyar tayyar";
const KNOWN_WORDS: &str = "itc input tax credit can claim claimable reconcile purchases with against gstr 2b gstr2b";

#[derive(Clone, Copy)]
pub(super) enum Month {
    ReadStatement,
    ReadInvoices,
    /// Matches and totals in one step: a total means nothing without its matching.
    Reconcile,
    /// Stores the month's credit for the owner to decide, and stops.
    RequestApproval,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// The month, as YYYY-MM. Default: the latest whose files the owner has given.
    #[schemars(with = "Option<String>")]
    period: Option<Period>,
}

impl Tool for Month {
    fn name(&self) -> &'static str {
        match self {
            Self::ReadStatement => "read_statement",
            Self::ReadInvoices => "read_invoices",
            Self::Reconcile => "reconcile",
            Self::RequestApproval => "request_approval",
        }
    }

    fn purpose(&self) -> &'static str {
        match self {
            Self::ReadStatement => "say what a month's GSTR-2B shows",
            Self::ReadInvoices => "say what a month's purchase register shows",
            Self::Reconcile => "check a month's purchases against GSTR-2B",
            Self::RequestApproval => "prepare a month's credit for approval",
        }
    }

    fn is_advertised(&self) -> bool {
        matches!(self, Self::Reconcile)
    }

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        vec![When::parameter(said)]
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let (parsed, words) = (said.now(), &said.now().words);
        let is_known = |at| words.is_among(at, KNOWN_WORDS) || words.is_among(at, TO_PREPARE) || says_when(parsed, at);
        let asks_to_prepare = words.has(&TO_PREPARE.replace(' ', "|")) && words.has("claim|itc|credit");
        let is_meant = match self {
            Self::Reconcile => words.has("itc|input tax credit|reconcile") && !asks_to_prepare,
            Self::RequestApproval => asks_to_prepare,
            Self::ReadStatement | Self::ReadInvoices => false,
        };
        (is_meant && has_only_years(parsed) && parsed.is_fully_understood(is_known))
            .then(|| json!({"month": When::by_rule(said)}))
    }

    fn amend(&self, _: &Call, said: &Said, _: &Context) -> Option<Value> {
        Some(json!({"month": When::replied(said)?}))
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let periods = match When::of(call, said)? {
                When::Months(months) => months,
                When::LastMonth => vec![Period::of(said.today).previous()],
                When::ThisMonth => vec![self.latest(job.context, true)?],
                When::NotSaid => vec![self.latest(job.context, false)?],
                When::Year(_) | When::FinancialYear { .. } => {
                    let question = "Which month? I work on one month's statement at a time, or on a few that you name.";
                    return Ok(ToolOutput::question(MissingFact::Month, question));
                }
            };
            self.work_out(&periods, job)
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>(match self {
            Self::ReadStatement => "Totals a month's GSTR-2B alone.",
            Self::ReadInvoices => "Totals a month's purchase register alone.",
            Self::Reconcile => {
                "Matches a month's purchases with GSTR-2B, and totals the input tax credit that they support."
            }
            Self::RequestApproval => {
                "Puts a month's credit in the owner's inbox. Only she can approve it, in Munshi itself."
            }
        })
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { period } = decode(args)?;
            self.work_out(&[period.map_or_else(|| self.latest(job.context, false), Ok)?], job)
        })
    }
}

impl Month {
    fn sides(self) -> &'static [&'static str] {
        match self {
            Self::ReadStatement => &[STATEMENTS],
            Self::ReadInvoices => &[INVOICES],
            Self::Reconcile | Self::RequestApproval => &[STATEMENTS, INVOICES],
        }
    }

    /// The result in Hinglish and in Hindi.
    fn main_point(self, when: &str, tax: &str) -> [String; 2] {
        match self {
            Self::ReadStatement => [
                format!("{when} ke GSTR-2B mein {tax} ka credit hai."),
                format!("{when} के GSTR-2B में {tax} का क्रेडिट है।"),
            ],
            Self::ReadInvoices => {
                [format!("{when} ki books mein {tax} ka tax darj hai."), format!("{when} की बही में {tax} का टैक्स दर्ज है।")]
            }
            Self::Reconcile | Self::RequestApproval => [
                format!("{when} ke mile hue bills se {tax} ka ITC banta hai."),
                format!("{when} के मिले हुए बिलों से {tax} का ITC बनता है।"),
            ],
        }
    }

    /// The credit claimed this month is on last month's statement, which comes out on the 14th.
    fn latest(self, context: &Context, must_be_current: bool) -> Result<Period, CallError> {
        let held =
            context.home.as_deref().map(|home| periods_in(home, self.sides()[0])).transpose()?.unwrap_or_default();
        let now = Period::of(context.as_of);
        let is_meant = |period: &Period| *period <= now && (!must_be_current || *period >= now.previous());
        Ok(held.into_iter().rfind(is_meant).unwrap_or(now.previous()))
    }

    /// Returns the files for these periods or, if some are missing, the question that asks for them.
    fn files(self, periods: &[Period], context: &Context) -> Result<Result<Inputs, ToolOutput>, CallError> {
        let mut inputs = Inputs::default();
        for (side, period) in self.sides().iter().flat_map(|side| periods.iter().map(move |period| (*side, period))) {
            let folder = format!("{side}/{period}");
            let found: Option<Vec<PathBuf>> =
                context.home.as_deref().map(|home| data_files(&home.join(&folder))).transpose()?;
            let (what, files) = match side {
                STATEMENTS => ("GSTR-2B", &mut inputs.statements),
                _ => ("purchase register", &mut inputs.registers),
            };
            let Some(found) = found.filter(|found| !found.is_empty()) else {
                let question = format!(
                    "I have no {what} for {}. Could you choose it under Months, or put it in {folder}/, and ask again?",
                    period.in_words()
                );
                return Ok(Err(ToolOutput::question(MissingFact::Files, question)));
            };
            files.extend(found);
        }
        Ok(Ok(inputs))
    }

    fn work_out(self, periods: &[Period], job: &Job<'_>) -> Result<ToolOutput, CallError> {
        let context = job.context;
        let inputs = match self.files(periods, context)? {
            Ok(inputs) => inputs,
            Err(question) => {
                let mut claims = context.store()?.map(|store| store.months()).transpose()?.unwrap_or_default();
                claims.retain(|claim| {
                    self.sides().len() == 2 && claim.is(Decision::Approved) && periods == [claim.request.period]
                });
                let known =
                    |claim| ToolOutput::result(Prepared::Closed(claim).to_string(), json!({"period": periods[0]}));
                return Ok(claims.pop().map_or(question, known));
            }
        };
        let when = periods.iter().map(|period| period.in_words()).collect::<Vec<_>>().join(" and ");
        let misfiled = |found: &[Period]| {
            let stray = found.iter().find(|period| !periods.contains(period))?;
            let text = format!(
                "The statement filed under {when} is for {}. Could you move it to {STATEMENTS}/{stray}/?",
                stray.in_words()
            );
            Some(ToolOutput::question(MissingFact::Files, text))
        };
        let args = json!({"period": periods.iter().map(Period::to_string).collect::<Vec<_>>().join(",")});
        let result = |text: String, tax: Heads, caveats: Vec<String>| {
            let opening = job.language.translation(self.main_point(&when, &tax.total().rupees()));
            ToolOutput::result(text, args.clone()).with_caveats(caveats).opening_with(opening)
        };
        let store = context.store()?;
        Ok(match (self, context.home.as_deref()) {
            (Self::ReadStatement, _) => {
                let statement = read_statement(&inputs.statements)?;
                let barred = statement.entries.iter().filter(|entry| entry.standing != Standing::Available).count();
                let documents = counted(statement.entries.len(), "document");
                let summary =
                    Reconciliation::new(statement, Default::default(), &context.rules, context.as_of).summary();
                let available = summary.statement.available;
                let text = format!(
                    "GSTR-2B for {when} lists {documents} ({barred} without credit), with {} available.",
                    available.in_words()
                );
                let caveat = "That is not your claim until it is matched with your books, and you approve it.";
                misfiled(&summary.statement.periods).unwrap_or(result(
                    text,
                    available,
                    [vec![caveat.into()], summary.notes].concat(),
                ))
            }
            (Self::ReadInvoices, _) => {
                let layouts = store.map(|store| store.memory()).transpose()?.unwrap_or_default().layouts();
                let books = read_books(&inputs.registers, &context.rules.columns.or(layouts))?;
                let tax: Heads = books.purchases.iter().map(|purchase| purchase.document.signed_tax()).sum();
                let text = format!(
                    "Your books for {when} hold {}, with tax of {}.",
                    counted(books.purchases.len(), "document"),
                    tax.in_words()
                );
                let doubts = books.headers.iter().flat_map(|header| header.warnings());
                result(text, tax, incomplete(&books.unreadable).into_iter().chain(doubts).chain(books.notes).collect())
            }
            (Self::RequestApproval, Some(home)) => {
                let desk = Desk::open(home, context.rules.clone(), context.as_of)?;
                let month = desk.month(&inputs)?;
                match misfiled(&month.summary.statement.periods) {
                    Some(question) => question,
                    None => ToolOutput::result(desk.prepare(&month)?.to_string(), args.clone()),
                }
            }
            (Self::Reconcile | Self::RequestApproval, _) => {
                let month = desk::reconcile(store.as_ref(), &inputs, &context.rules, context.as_of)?;
                let (summary, claims) =
                    (&month.summary, store.map(|store| store.months()).transpose()?.unwrap_or_default());
                let claim = claims.into_iter().find(|claim| {
                    claim.is(Decision::Approved)
                        && claim.request.period == month.reconciliation.period
                        && claim.request.is_of(summary.statement.gstin)
                });
                let text =
                    format!("For {when}, your matched documents support ITC of {}.", summary.claimable.in_words());
                let standing = claim.map_or(NOT_YET.into(), |claim| {
                    let warning = month.departs_from(&claim).map(|warning| format!(" {warning}"));
                    format!("{}{}", Prepared::Closed(claim), warning.unwrap_or_default())
                });
                misfiled(&summary.statement.periods).unwrap_or(result(
                    text,
                    summary.claimable,
                    qualifications(summary, standing),
                ))
            }
        })
    }
}

fn incomplete(unreadable: &[crate::support::file_error::FileError]) -> Option<String> {
    unreadable.first().map(|first| {
        format!(
            "This total is incomplete: {} could not be read, the first being {first}.",
            counted(unreadable.len(), "row")
        )
    })
}

fn qualifications(summary: &Summary, standing: String) -> Vec<String> {
    let apart =
        summary.apart.iter().map(|(treatment, tax)| format!("\n- {}: {}", treatment.in_words(), tax.total().rupees()));
    let apart = Some(apart.collect::<String>())
        .filter(|lines| !lines.is_empty())
        .map(|lines| format!("Not in that figure:{lines}\n"));
    let closing = "Receipt of the goods, payment within 180 days and blocked credit are not checked.";
    incomplete(&summary.unreadable)
        .into_iter()
        .chain(summary.notes.iter().cloned())
        .chain(apart)
        .chain([closing.into(), standing])
        .collect()
}
