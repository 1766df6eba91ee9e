//! Answers questions about closing a month. It only reads: every decision is hers, on her page or at the terminal.

use serde::Deserialize;
use serde_json::{Value, json};

use super::when::When;
use super::{Call, CallError, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::job::Job;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::data::desk::{Desk, DeskError, StepState};
use crate::data::import::{STATEMENTS, periods_in};
use crate::domain::gst::Period;
use crate::domain::ims::ImsAction;
use crate::domain::suppliers::LetterLanguage;
use crate::llm::model::one_of;
use crate::support::words::counted;

const MOST_LINES: usize = 8;

pub(super) struct MonthEnd;

#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Part {
    CashToPay,
    Checklist,
    Chase,
    LateFilers,
    Unpaid,
    Ims,
    Changes,
    Unusual,
    Forecast,
}

/// Each part's name, with the whole message that asks for it when there is no model.
const PARTS: [(&str, &str); 9] = [
    ("cash_to_pay", "cash to pay"),
    ("checklist", "what is left to close"),
    ("chase", "suppliers to chase"),
    ("late_filers", "late filers"),
    ("unpaid", "unpaid bills"),
    ("ims", "ims actions"),
    ("changes", "what changed"),
    ("unusual", "unusual entries"),
    ("forecast", "next month s forecast"),
];

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    part: Part,
    /// The month, as YYYY-MM. Default: the latest whose GSTR-2B the owner has given.
    #[schemars(with = "Option<String>")]
    period: Option<Period>,
}

impl Tool for MonthEnd {
    fn name(&self) -> &'static str {
        "month_end"
    }

    fn purpose(&self) -> &'static str {
        "say where a month's close stands"
    }

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        let parts = PARTS.map(|(part, _)| part);
        vec![Parameter::required("part", one_of(parts)).with_hints_of(parts), When::parameter(said)]
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let message = said.now().words.as_slice().join(" ");
        PARTS
            .iter()
            .find(|(_, whole)| *whole == message)
            .map(|(part, _)| json!({"part": part, "month": When::by_rule(said)}))
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let period = match When::of(call, said)? {
                When::Months(months) if months.len() == 1 && call.args["part"] != "forecast" => months.first().copied(),
                When::LastMonth if call.args["part"] != "changes" => Some(Period::of(said.today).previous()),
                When::Year(_) | When::FinancialYear { .. } => {
                    return Ok(ToolOutput::question(MissingFact::Month, "Which month? I close one month at a time."));
                }
                _ => None,
            };
            self.call(json!({"part": call.args["part"], "period": period}), job).await
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>(
            "Reads one part of a month's close, such as the cash to pay or the suppliers to chase. It decides nothing.",
        )
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let (Args { part, period }, context) = (decode(args.clone())?, job.context);
            let no_files = |text: String| {
                Ok(ToolOutput { args: json!({"part": args["part"]}), ..ToolOutput::question(MissingFact::Files, text) })
            };
            let Some(home) = context.home.as_deref() else {
                return no_files("I have no month's files. Could you choose them under Months?".into());
            };
            let desk = Desk::open(home, context.rules.clone(), context.as_of)?;
            let reconciled = desk.store.months()?.last().map(|it| it.request.period);
            let month = period
                .or(periods_in(home, STATEMENTS)?.last().copied().max(reconciled))
                .unwrap_or(Period::of(context.as_of).previous());
            match answer(&desk, part, month) {
                Ok((heading, mut lines)) => {
                    let more = lines.len().saturating_sub(MOST_LINES);
                    lines.truncate(MOST_LINES);
                    lines.extend((more > 0).then(|| format!("And {more} more, which your page shows.")));
                    let body = if lines.is_empty() { " none.".into() } else { format!("\n{}", lines.join("\n")) };
                    Ok(ToolOutput::result(
                        format!("{heading}, as of {}:{body}", month.in_words()),
                        json!({"part": args["part"], "period": month}),
                    ))
                }
                Err(DeskError::Mistaken(why) | DeskError::Refused(why)) => {
                    no_files(format!("I cannot tell yet: {why}."))
                }
                Err(error) => Err(CallError::from(error)),
            }
        })
    }
}

fn answer(desk: &Desk, part: Part, month: Period) -> Result<(&'static str, Vec<String>), DeskError> {
    let closing = || desk.checklist(month)?.closing.ok_or_else(|| Desk::needs_files(month));
    Ok(match part {
        Part::CashToPay => ("Your GSTR-3B worksheet", vec![closing()?.worksheet.in_a_sentence()]),
        Part::Changes => ("What moved", closing()?.changes),
        Part::Unusual => ("Unusual entries", closing()?.unusual),
        Part::Forecast => ("The forecast", closing()?.forecasts.iter().map(ToString::to_string).collect()),
        Part::Checklist => {
            let left = desk.checklist(month)?.steps.into_iter().filter(|step| step.state == StepState::Waiting);
            (
                "Steps of the close that wait for you",
                left.map(|step| format!("{}: {}", step.name, step.detail)).collect(),
            )
        }
        Part::Chase => {
            let drafts = desk.drafts(month, LetterLanguage::English)?.into_iter().map(|it| it.chase);
            (
                "Suppliers to chase",
                drafts
                    .map(|it| format!("{}: {} on {}.", it.name, it.tax().rupees(), counted(it.bills.len(), "bill")))
                    .collect(),
            )
        }
        Part::LateFilers => {
            let late = desk.supplier_records()?.into_iter().filter(|it| it.late > 0);
            (
                "Suppliers that have filed late",
                late.map(|it| {
                    format!(
                        "{}: {} of {}, which delayed {}.",
                        it.name,
                        it.late,
                        counted(it.bills, "bill"),
                        it.delayed.rupees()
                    )
                })
                .collect(),
            )
        }
        Part::Unpaid => {
            let summary = desk.standing_of(month)?.ok_or_else(|| Desk::needs_files(month))?.summary;
            let unchecked =
                (!summary.knows_balances()).then(|| "Your books give no balances, so I cannot tell.".to_owned());
            (
                "Bills near or past 180 days unpaid",
                summary.unpaid.iter().map(ToString::to_string).chain(unchecked).collect(),
            )
        }
        Part::Ims => {
            let records = desk.ims(month)?.records.into_iter().filter(|it| it.action != ImsAction::Accept);
            (
                "IMS records that I would not accept",
                records.map(|it| format!("{}: {}. {}", it.document, it.action.name(), it.reason)).collect(),
            )
        }
    })
}
