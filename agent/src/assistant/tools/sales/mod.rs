//! The tools over the sales warehouse. Their results go to the owner as they stand, each ending
//! with how fresh its data is.

mod answers;
mod arguments;
mod word_for_word;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, CallError, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::language::Language;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::assistant::specialists::write_sql;
use crate::data::sales::{KINDS, Marts};
use crate::domain::gst::Period;

const CHANNELS: [&str; 3] = ["prepaid", "cod", "wholesale"];
const ROWS_IN_AN_ANSWER: usize = 20;
const MOST_ROWS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sales {
    OrderStatus,
    ListExceptions,
    ExceptionsSummary,
    RevenueSummary,
    VendorContractPrice,
    FindCustomerOrders,
    RunSql,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneOrder {
    /// Such as "#14437".
    order: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct OfKind {
    /// returned_shown_fulfilled, prepaid_not_refunded, cod_not_remitted, no_shopify_order or reshipped. Default: all.
    kind: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Months {
    /// The first month, as YYYY-MM.
    #[schemars(with = "Option<String>")]
    from: Option<Period>,
    /// The last month, as YYYY-MM.
    #[schemars(with = "Option<String>")]
    to: Option<Period>,
    /// prepaid, cod or wholesale. Default: all.
    channel: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Agreement {
    /// With its size, if it has one.
    product: String,
    vendor: Option<String>,
    /// As YYYY-MM-DD. Default: today.
    #[schemars(with = "Option<String>")]
    as_of: Option<jiff::civil::Date>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Customer {
    /// A name, an email or a phone number.
    customer: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Query {
    sql: String,
}

impl Tool for Sales {
    fn name(&self) -> &'static str {
        match self {
            Self::OrderStatus => "order_status",
            Self::ListExceptions => "list_exceptions",
            Self::ExceptionsSummary => "exceptions_summary",
            Self::RevenueSummary => "revenue_summary",
            Self::VendorContractPrice => "vendor_contract_price",
            Self::FindCustomerOrders => "find_customer_orders",
            Self::RunSql => "run_sql",
        }
    }

    fn purpose(&self) -> &'static str {
        match self {
            Self::OrderStatus => "say where an order stands",
            Self::ListExceptions => "list orders that came back or need attention",
            Self::ExceptionsSummary => "count the orders that need attention",
            Self::RevenueSummary => "total your sales",
            Self::VendorContractPrice => "look up a price agreed in a chat",
            Self::FindCustomerOrders => "find a customer's orders",
            Self::RunSql => "answer another question from your sales data",
        }
    }

    fn is_advertised(&self) -> bool {
        matches!(self, Self::ListExceptions | Self::RevenueSummary)
    }

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        self.asked_of_the_model(said)
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        self.plain_request(said)
    }

    fn amend(&self, last: &Call, said: &Said, context: &Context) -> Option<Value> {
        self.plain_changes(last, said, context)
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            if *self == Self::OrderStatus && call.text("order").is_empty() {
                return Ok(ToolOutput::question(MissingFact::Order, "Which order? Please give its number."));
            }
            if *self != Self::RunSql {
                return self.call(self.checked(call, said)?, job).await;
            }
            let Some(rows) = write_sql(&said.now().text, ROWS_IN_AN_ANSWER, job).await? else {
                return Ok(no_sales());
            };
            let mut output = answers::table(&rows);
            output
                .caveats
                .push(format!("The model wrote this query, so check that it asks what you meant: {}\n", rows.sql));
            output.caveats.extend(job.context.marts()?.map(|marts| marts.freshness(job.context.as_of)).transpose()?);
            Ok(output.opening_with(self.opening(job.language)))
        })
    }

    fn signature(&self) -> Option<Signature> {
        match self {
            Self::OrderStatus => {
                Signature::of::<OneOrder>("Says where an order stands, across Shopify, payments and the courier.")
            }
            Self::ListExceptions => Signature::of::<OfKind>(
                "Lists orders on which the systems disagree, each with a reason and a next step.",
            ),
            Self::ExceptionsSummary => Signature::of::<Nothing>("Counts and totals the exceptions by kind."),
            Self::RevenueSummary => {
                Signature::of::<Months>("Totals revenue: with tax, less refunds, without cancelled or returned orders.")
            }
            Self::VendorContractPrice => {
                Signature::of::<Agreement>("Gives the price agreed in a chat for a product, as it stood on a day.")
            }
            Self::FindCustomerOrders => {
                Signature::of::<Customer>("Finds a customer's orders. Its result holds their name, email and phone.")
            }
            Self::RunSql => Signature::of::<Query>(
                "Runs one read-only SQLite SELECT over the sales marts, which `SELECT sql FROM sqlite_schema` lists. Money is in paise; names, emails and phones are masked.",
            ),
        }
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Some(marts) = job.context.marts()? else {
                return Ok(no_sales());
            };
            let freshness = marts.freshness(job.context.as_of)?;
            let mut output = self.answer(args, marts, job.context.as_of)?;
            output.args["freshness"] = json!(freshness);
            // The audit log keeps a private result's first line, which must stay the one that says what was found.
            let opening = self.opening(job.language).filter(|_| output.asks.is_none());
            output.text = opening.into_iter().chain([output.text.as_str()]).collect::<Vec<_>>().join(" ");
            Ok(output.with_caveats([freshness]))
        })
    }
}

fn no_sales() -> ToolOutput {
    ToolOutput::question(
        MissingFact::Files,
        "I have no sales data yet. Could you add your exports under Sales, or with `munshi sales import`?",
    )
}

/// One of `known`, or `None` for all.
fn among<'a>(given: &'a Option<String>, known: &[&str]) -> Result<Option<&'a str>, CallError> {
    match given.as_deref().filter(|given| *given != "all") {
        Some(other) if !known.contains(&other) => {
            Err(CallError::Bad(format!("{other:?} is not one of {}", known.join(", "))))
        }
        given => Ok(given),
    }
}

impl Sales {
    /// Says in her language what the list that follows is.
    fn opening(self, language: Language) -> Option<&'static str> {
        language.translation(match self {
            Self::OrderStatus => ["Is order ki sthiti:", "इस ऑर्डर की स्थिति:"],
            Self::ListExceptions | Self::ExceptionsSummary => {
                ["Jin orders par dhyan dena hai:", "जिन ऑर्डरों पर ध्यान देना है:"]
            }
            Self::RevenueSummary => ["Aapki bikri:", "आपकी बिक्री:"],
            Self::VendorContractPrice => ["Tay kiya hua daam:", "तय किया हुआ दाम:"],
            Self::FindCustomerOrders => ["Is grahak ke orders:", "इस ग्राहक के ऑर्डर:"],
            Self::RunSql => ["Aapki bikri ke aankdon se:", "आपकी बिक्री के आँकड़ों से:"],
        })
    }

    fn answer(self, args: Value, marts: Marts, today: jiff::civil::Date) -> Result<ToolOutput, CallError> {
        Ok(match self {
            Self::OrderStatus => answers::order_status(&marts, &decode::<OneOrder>(args)?.order)?,
            Self::ListExceptions => {
                answers::exceptions(&marts, among(&decode::<OfKind>(args)?.kind, &KINDS.map(|(kind, _)| kind))?)?
            }
            Self::ExceptionsSummary => decode::<Nothing>(args).map(|_| answers::summary(&marts))??,
            Self::RevenueSummary => {
                let Months { from, to, channel } = decode(args)?;
                if from.zip(to).is_some_and(|(from, to)| from > to) {
                    return Err(CallError::Bad("the first month is after the last".into()));
                }
                answers::revenue(&marts, [from, to], among(&channel, &CHANNELS)?)?
            }
            Self::VendorContractPrice => {
                let Agreement { product, vendor, as_of } = decode(args)?;
                answers::price(&marts, &product, vendor.as_deref(), as_of.unwrap_or(today))?
            }
            Self::FindCustomerOrders => answers::customer(&marts, &decode::<Customer>(args)?.customer)?,
            Self::RunSql => {
                let rows = marts.run_sql(&decode::<Query>(args)?.sql, MOST_ROWS)?;
                answers::table(&rows.map_err(|problem| CallError::Bad(format!("the query failed: {problem}")))?)
            }
        })
    }
}
