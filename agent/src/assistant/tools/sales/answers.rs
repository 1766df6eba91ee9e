//! The sales tools' results, in the owner's words.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde_json::{Value, json};

use crate::assistant::missing_fact::MissingFact;
use crate::assistant::tools::ToolOutput;
use crate::data::sales::{Exception, KINDS, Marts, Rows, SalesError};
use crate::domain::gst::{Period, short_date};
use crate::domain::money::Money;
use crate::domain::sales::{Source, goods_key};
use crate::support::words::Words;

const LISTED: usize = 20;

fn day(iso: &str) -> String {
    iso.parse::<Date>().map_or(iso.into(), short_date)
}

/// An opening, and under it the first few of `lines`.
fn listing(opening: String, lines: Vec<String>, args: Value) -> ToolOutput {
    let rest = Some(lines.len().saturating_sub(LISTED)).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more"));
    let shown: String = lines.into_iter().take(LISTED).chain(rest).map(|line| format!("- {line}\n")).collect();
    ToolOutput::result(format!("{opening}\n{shown}"), args)
}

pub(super) fn order_status(marts: &Marts, asked: &str) -> Result<ToolOutput, SalesError> {
    let Some(key) = marts.identify(asked)? else {
        let args = json!({"order": asked.trim_start_matches('#'), "status": null});
        return Ok(ToolOutput {
            args,
            ..ToolOutput::refusal(format!("I find no order {asked} in any of your exports."))
        });
    };
    let (order, exceptions) = (marts.order(&key)?, marts.exceptions(None, Some(&key))?);
    let opening = order.as_ref().map_or(format!("Order #{key} is in no Shopify export."), |order| {
        let refund = if order.refunded.is_zero() {
            String::new()
        } else {
            format!(", of which {} was refunded", order.refunded.rupees())
        };
        let (status, how) =
            (order.status.replace('_', " "), if order.channel == "cod" { "cash on delivery" } else { "prepaid" });
        format!("Order #{key}: {status}. Placed on {}, {how}, for {}{refund}.", day(&order.day), order.total.rupees())
    });
    let shipments = marts
        .shipments(&key)?
        .into_iter()
        .map(|(awb, status, last)| format!("AWB {awb}: {}, {}", status.replace('_', " "), day(&last)));
    let lines = shipments.chain(exceptions.iter().map(|it| format!("{} {}", it.reason, it.next_step))).collect();
    Ok(listing(
        opening,
        lines,
        json!({"order": key, "status": order.map(|order| order.status), "exceptions": exceptions}),
    ))
}

/// Warns if no courier export has been imported, since finding no exceptions would then wrongly suggest that all is
/// well.
fn missing_courier_caveats(marts: &Marts) -> Result<Vec<String>, SalesError> {
    let warning = "With no NimbusPost export I cannot see returns, COD or re-shipments, so this is incomplete.";
    Ok(Vec::from_iter((!marts.has(Source::Nimbuspost)?).then(|| warning.into())))
}

fn title(kind: &str) -> &str {
    KINDS.iter().find(|(own, _)| *own == kind).map_or(kind, |(_, title)| title)
}

pub(super) fn exceptions(marts: &Marts, kind: Option<&str>) -> Result<ToolOutput, SalesError> {
    let found = marts.exceptions(kind, None)?;
    let line = |it: &Exception| {
        format!(
            "#{}, {}, {}: {} {}",
            it.order,
            it.worth(),
            day(it.day.as_deref().unwrap_or("no date")),
            it.reason,
            it.next_step
        )
    };
    let opening = format!(
        "{}: {}.",
        kind.map_or("Exceptions", title),
        if found.is_empty() { "none".into() } else { found.len().to_string() }
    );
    let args = json!({"kind": kind, "count": found.len(), "exceptions": found});
    let is_of_returns = matches!(kind, Some("returned_shown_fulfilled" | "prepaid_not_refunded"));
    let refunded = is_of_returns.then(|| "Orders that came back and were refunded in full are not listed.".to_owned());
    Ok(listing(opening, found.iter().map(line).collect(), args)
        .with_caveats(missing_courier_caveats(marts)?)
        .with_caveats(refunded))
}

pub(super) fn summary(marts: &Marts) -> Result<ToolOutput, SalesError> {
    let found = marts.exceptions(None, None)?;
    let kinds = KINDS.map(|(kind, title)| {
        let own = || found.iter().filter(|it| it.kind == kind);
        (kind, title, own().count(), own().filter_map(|it| it.amount).sum::<Money>())
    });
    let orders = found.iter().map(|it| &it.order).collect::<BTreeSet<_>>().len();
    let line = |(kind, title, count, amount): &(&str, &str, usize, Money)| {
        let worth = match (found.iter().any(|it| it.kind == *kind && it.amount.is_none()), amount.is_zero()) {
            (true, true) => "value not known".into(),
            (true, false) => format!("worth at least {}", amount.rupees()),
            (false, _) => format!("worth {}", amount.rupees()),
        };
        format!("{title}: {count}, {worth}")
    };
    let lines = kinds.iter().map(line).collect();
    let by_kind: Vec<Value> =
        kinds.iter().map(|(kind, _, count, amount)| json!({"kind": kind, "count": count, "amount": amount})).collect();
    let output = listing(
        format!("Exceptions: {}. Orders affected: {orders}.", found.len()),
        lines,
        json!({"count": found.len(), "kinds": by_kind}),
    );
    Ok(ToolOutput { caveats: missing_courier_caveats(marts)?, ..output })
}

pub(super) fn revenue(
    marts: &Marts,
    months: [Option<Period>; 2],
    channel: Option<&str>,
) -> Result<ToolOutput, SalesError> {
    let rows = marts.revenue(months, channel)?;
    let (total, mut by_month): (Money, BTreeMap<&str, (Money, Vec<String>)>) =
        (rows.iter().map(|row| row.revenue).sum(), BTreeMap::new());
    for row in &rows {
        let (sum, parts) = by_month.entry(&row.month).or_default();
        *sum += row.revenue;
        parts.push(format!("{} {} from {}", row.channel.replace("cod", "COD"), row.revenue.rupees(), row.orders));
    }
    let when = match months.map(|month| month.map(Period::in_words)) {
        [Some(from), Some(to)] if from == to => format!("for {from}"),
        [Some(from), Some(to)] => format!("from {from} to {to}"),
        [Some(from), None] => format!("since {from}"),
        [None, Some(to)] => format!("up to {to}"),
        [None, None] => "in all your data".into(),
    };
    let what = channel.map_or("Revenue".into(), |channel| format!("Revenue ({})", channel.replace("cod", "COD")));
    let line = |(month, (sum, parts)): (&str, (Money, Vec<String>))| {
        format!(
            "{}: {} ({} orders)",
            Period::parse(month).map_or(month.into(), Period::in_words),
            sum.rupees(),
            parts.join(", ")
        )
    };
    let mut caveats = vec![match rows.is_empty() {
        true => {
            "NO SALE IN YOUR EXPORTS falls there. If you did sell then, import an export that covers it.".to_owned()
        }
        false => "That is with tax, less refunds, and without cancelled or returned orders.".into(),
    }];
    caveats.extend(
        (!marts.has(Source::Nimbuspost)?)
            .then(|| "With no NimbusPost export, orders that came back are still in it.".into()),
    );
    caveats.extend(
        rows.iter().any(|row| row.channel == "wholesale").then(|| "Wholesale is as read from your chats.".into()),
    );
    caveats.extend(
        Some(marts.uncounted_messages()?)
            .filter(|count| *count > 0)
            .map(|count| format!("Chat messages that are unread, unclear or unpriced, and so not in it: {count}.")),
    );
    let args = json!({"total": total, "from": months[0], "to": months[1], "channel": channel, "rows": rows});
    let total = if rows.is_empty() { "not known".into() } else { total.rupees() };
    Ok(ToolOutput {
        caveats,
        ..listing(format!("{what} {when}: {total}."), by_month.into_iter().rev().map(line).collect(), args)
    })
}

/// `goods` may be a whole question, with the vendor's name in it.
pub(super) fn price(marts: &Marts, goods: &str, vendor: Option<&str>, as_of: Date) -> Result<ToolOutput, SalesError> {
    let (said, named) = (Words::of(goods), marts.parties_named(Words::of(vendor.unwrap_or(goods)).as_slice())?);
    let keys: Vec<String> = said.as_slice().iter().map(|word| goods_key(word)).collect();
    let shared = |product: &str| {
        let own = Words::of(product);
        let found = own.as_slice().iter().filter(|word| keys.contains(&goods_key(word))).count();
        // The last word of a product's name says what it is, so it must match: a brass bell is not a brass diya.
        own.as_slice()
            .last()
            .filter(|noun| keys.contains(&goods_key(noun)))
            .map(|_| (found, std::cmp::Reverse(own.as_slice().len() - found)))
    };
    let mut prices = marts.prices()?;
    prices.retain(|it| {
        (named.is_empty() && vendor.is_none() || named.contains(&it.party)) && shared(&it.product).is_some()
    });
    let best = prices.iter().map(|it| shared(&it.product)).max();
    prices.retain(|it| Some(shared(&it.product)) == best);
    let has_size = |size: &Option<String>| {
        size.as_deref().is_some_and(|size| {
            Words::of(size).as_slice().first().is_some_and(|first| said.has(first))
                && goods_key(goods).contains(&goods_key(size))
        })
    };
    if prices.iter().any(|it| has_size(&it.size)) {
        prices.retain(|it| has_size(&it.size));
    }
    let today = as_of.to_string();
    prices.retain(|it| it.valid_from <= today && it.valid_to.as_ref().is_none_or(|last| *last >= today));
    let args = json!({"as_of": as_of, "price": if let [only] = prices.as_slice() { Some(only.price) } else { None }, "prices": prices});
    if prices.iter().any(|it| it.party != prices[0].party) {
        return Ok(ToolOutput {
            args: json!({"as_of": as_of}),
            ..ToolOutput::question(MissingFact::Vendor, "With whom? More than one of your chats has a price for that.")
        });
    }
    let line = |it: &crate::data::sales::Price| {
        let goods = [it.size.as_deref(), Some(&it.product)].into_iter().flatten().collect::<Vec<_>>().join(" ");
        format!(
            "{goods}: {} each, from {}{}",
            it.price.rupees(),
            day(&it.valid_from),
            it.valid_to.as_deref().map(|last| format!(" to {}", day(last))).unwrap_or_default()
        )
    };
    let caveats = Vec::from_iter(
        named.is_empty().then(|| "I recognised no vendor's name; that is from the only chat with such a price.".into()),
    );
    Ok(match prices.is_empty() {
        true => ToolOutput {
            args,
            ..ToolOutput::refusal(format!("Your chats show no agreed price for that on {}.", day(&today)))
        },
        false => ToolOutput {
            caveats,
            ..listing(
                format!("The agreed price on {}, as read from your chats:", day(&today)),
                prices.iter().map(line).collect(),
                args,
            )
        },
    })
}

pub(super) fn customer(marts: &Marts, asked: &str) -> Result<ToolOutput, SalesError> {
    let mut found = Vec::new();
    for (key, who) in marts.orders_of(asked)? {
        found.extend(marts.order(&key)?.map(|order| (order, who)));
    }
    found.sort_by(|(a, _), (b, _)| b.day.cmp(&a.day));
    let lines = found
        .iter()
        .map(|(it, who)| {
            format!("#{}, {}, {}, {}: {who}", it.id, day(&it.day), it.total.rupees(), it.status.replace('_', " "))
        })
        .collect();
    let orders: Vec<Value> = found.iter().map(|(order, who)| json!({"order": order, "customer": who})).collect();
    Ok(ToolOutput {
        is_private: true,
        ..listing(
            format!("Orders found for “{asked}”: {}.", found.len()),
            lines,
            json!({"count": found.len(), "orders": orders}),
        )
    })
}

pub(super) fn table(rows: &Rows) -> ToolOutput {
    let is_rescaled = rows.sql.contains('/') || rows.sql.contains(".01");
    let cell = |(value, column): (&Value, &String)| match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        // Only a bare column, or its sum or extreme, is surely still in paise.
        Value::Number(figure)
            if !is_rescaled
                && column.trim_end_matches(')').ends_with("paise")
                && !column.to_lowercase().contains("count") =>
        {
            figure.as_i64().map_or(format!("{figure} paise"), |paise| Money::from_paise(paise).rupees())
        }
        other => other.to_string(),
    };
    let lines = rows.rows.iter().map(|row| row.iter().zip(&rows.columns).map(cell).collect::<Vec<_>>().join(" | "));
    let text = [rows.columns.join(" | ")]
        .into_iter()
        .chain(lines)
        .chain(rows.rows.is_empty().then(|| "(no rows)".into()))
        .collect::<Vec<_>>()
        .join("\n");
    let has_bare_paise = rows.sql.to_lowercase().contains("paise") && !text.contains('₹');
    let caveats = [
        rows.truncated.then(|| format!("Only the first {} rows are shown.", rows.rows.len())),
        has_bare_paise.then(|| "The tables hold money in PAISE, 100 to the rupee.".into()),
    ];
    ToolOutput { caveats: caveats.into_iter().flatten().collect(), ..ToolOutput::result(text + "\n", json!(rows)) }
}
