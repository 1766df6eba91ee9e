//! The tools over the sales warehouse. Their results go to the owner as they stand, each ending
//! with how fresh its data is.

mod answers;
mod asked;

use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use asked::is_about_sales;

use super::{CallError, Relevance, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::specialists::write_sql;
use crate::data::sales::{KINDS, Marts};
use crate::domain::gst::Period;
use crate::llm::model::one_of;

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

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        if is_about_sales(parsed) && self.could_answer(parsed) { Relevance::Named } else { Relevance::RuledOut }
    }

    fn parameters(&self, parsed: &ParsedMessage) -> Vec<(&'static str, Value)> {
        match self {
            Self::OrderStatus => vec![("order", one_of(asked::orders(parsed)))],
            Self::ListExceptions if asked::kind(parsed).is_none() => {
                vec![("kind", one_of(KINDS.iter().map(|(kind, _)| *kind).chain(["all"])))]
            }
            Self::FindCustomerOrders if asked::contact(parsed).is_none() => {
                vec![("customer", json!({"type": "string", "maxLength": 60}))]
            }
            _ => Vec::new(),
        }
    }

    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value> {
        (self.relevance(parsed) == Relevance::Named && self.is_plainly_asked(parsed))
            .then(|| json!({"order": asked::orders(parsed).first()}))
    }

    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            if *self != Self::RunSql {
                return self.call(self.understand(&args, parsed, job.context.as_of)?, job).await;
            }
            let Some(rows) = write_sql(&parsed.text, ROWS_IN_AN_ANSWER, job).await? else {
                return Ok(no_sales());
            };
            let mut output = answers::table(&rows);
            output
                .caveats
                .push(format!("The model wrote this query, so check that it asks what you meant: {}\n", rows.sql));
            output.caveats.extend(job.context.marts()?.map(|marts| marts.freshness(job.context.as_of)).transpose()?);
            Ok(output)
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
            output.caveats.push(freshness);
            Ok(output)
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
                answers::revenue(&marts, [from, to], among(&channel, &["prepaid", "cod", "wholesale"])?)?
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
