//! Scorers of what an answer cost: `max_seconds` and `max_tokens`.

use serde_json::Value;

use super::{Scored, Submission};
use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

/// An unknown cost is an error, since passing it would vouch for what nobody measured.
fn at_most(limit: &Value, cost: Option<f64>, unit: &str) -> Scored {
    let most = plain_text(limit).trim().parse::<f64>().ok().filter(|most| *most > 0.0 && most.is_finite());
    let most = most.ok_or_else(|| format!("a limit on {unit} must be a number above 0, not {limit}"))?;
    let advice = "have the target report them, or if its reply was cached by an earlier release, pass --no-cache";
    let cost = cost.ok_or_else(|| format!("the answer's {unit} are not known; {advice}"))?;
    let miss = || {
        Miss::new(
            MissKind::OverLimit,
            format!("it took {} {unit}, and the limit is {most}", (cost * 1e3).round() / 1e3),
        )
    };
    Ok((cost <= most).then_some(()).ok_or_else(miss))
}

pub(super) fn seconds(Submission { expect, usage, .. }: &Submission<'_>) -> Scored {
    at_most(expect, usage.seconds, "seconds")
}

pub(super) fn tokens(Submission { expect, usage, .. }: &Submission<'_>) -> Scored {
    at_most(expect, usage.reply_tokens.map(|tokens| tokens as f64), "tokens")
}
