//! What the books say of whether a bill's tax may be claimed, in the many ways that they say it.

use rust_decimal::Decimal;

use crate::domain::gst::Heads;
use crate::domain::money::Money;
use crate::support::words::{Words, among, heading_key};

const BLOCKED: &str = "blocked|ineligible|not eligible|non eligible|no itc|17 5|do not claim";
const CREDIT_WORDS: &str =
    "itc input tax credit gst claim claimable take to is can y n yes no allowed available availability applicable";
const PROGRESS_WORDS: &str = "claimed availed taken status";
const YES: &str = "y yes true 1 ok available allowed claimed";
const NO: &str = "n no false";

/// The kind of eligibility column, judged from its heading. It decides how the cells below are interpreted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EligibilityColumn {
    /// A heading such as "ITC eligible". Any answer but a plain yes blocks the credit, since erring the other way would
    /// make a wrong claim.
    Eligible,
    /// A heading such as "ITC", under which a month or a remark may stand too. Only a plain no blocks.
    Credit,
    /// A heading such as "ITC Claimed", under which no may mean not yet. Only a word such as "blocked" blocks.
    Progress,
    Blocked,
}

impl EligibilityColumn {
    pub(super) fn of(heading: &str) -> Option<Self> {
        let words = Words::of(heading);
        let all = words.as_slice();
        let is_affirmed =
            |at: usize| among(&all[at], "eligible eligibility") && (at == 0 || !among(&all[at - 1], "not non"));
        if (0..all.len()).any(is_affirmed) {
            Some(Self::Eligible)
        } else if words.has(BLOCKED) {
            Some(Self::Blocked)
        } else if !words.has("itc|input credit|input available|input allowed|tax credit|gst credit|claimable") {
            None
        } else if all.iter().all(|word| among(word, CREDIT_WORDS)) {
            Some(Self::Credit)
        } else {
            all.iter().all(|word| among(word, CREDIT_WORDS) || among(word, PROGRESS_WORDS)).then_some(Self::Progress)
        }
    }

    /// Whether `answer` is a no that does not block.
    pub(super) fn may_mean_not_yet(self, answer: &str) -> bool {
        self == Self::Progress && is_no(answer) && !Words::of(answer).has(BLOCKED)
    }

    /// Whether `answer`, if it blocks, does so without plainly saying no.
    pub(super) fn is_unclear(self, answer: &str) -> bool {
        self == Self::Eligible && !is_no(answer) && !Words::of(answer).has(BLOCKED) && answer.parse::<Money>().is_err()
    }

    /// Returns the part of `tax` that the cell `answer` blocks. If the cell is an amount, it is the credit itself or,
    /// in a `Blocked` column, the blocked part.
    pub(super) fn blocks(self, answer: &str, amount: Option<Money>, tax: Heads) -> Option<Heads> {
        let key = heading_key(answer).trim_start_matches("itc").to_owned();
        let is_named = ["input", "capital", "eligible", "allother"].iter().any(|word| key.starts_with(word));
        let is_yes = among(&key, YES) && amount.is_none_or(|_| answer == "1") || ["✓", "✔", "100%"].contains(&answer);
        let is_blocked = match (self, amount.filter(|_| !is_yes)) {
            (Self::Progress, _) => Words::of(answer).has(BLOCKED),
            (Self::Blocked, Some(amount)) => return Some(share(tax, amount)).filter(|_| !amount.is_zero()),
            (_, Some(amount)) => return Some(tax - share(tax, amount)).filter(|rest| !rest.total().is_zero()),
            (Self::Eligible, None) => !is_yes && !is_named,
            (Self::Credit, None) => is_no(answer) || Words::of(answer).has(BLOCKED),
            (Self::Blocked, None) => !among(&key, NO) && !is_named,
        };
        is_blocked.then_some(tax)
    }
}

fn is_no(answer: &str) -> bool {
    let key = heading_key(answer);
    among(&key, NO) || key.starts_with("not")
}

/// Splits `amount` over the tax heads in the same proportions as `tax`. An amount within a rupee of the whole tax
/// counts as the whole.
fn share(tax: Heads, amount: Money) -> Heads {
    let (amount, whole) = (amount.abs(), tax.total().abs());
    if amount.is_zero() {
        return Heads::default();
    }
    let is_part = amount + Money::from_paise(100) < whole;
    let part = if is_part { amount.decimal() / whole.decimal() } else { Decimal::ONE };
    tax.zip(tax, |head, _| Money::round(head.decimal() * part))
}
