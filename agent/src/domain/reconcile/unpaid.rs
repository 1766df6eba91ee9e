//! Rule 37: credit on a bill that is unpaid after 180 days is reversed in proportion, and restored on payment.

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::treatment::Shares;
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Heads, Key, Kind, Period, short_date};
use crate::domain::money::Money;

const DAYS_TO_PAY: i32 = 180;
/// Two reconciliations fall within this many days, so she is warned even if she skips one.
const DAYS_OF_WARNING: i32 = 60;

/// A bill whose credit is reversed for want of payment, or soon will be.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unpaid {
    pub id: Key,
    pub document: String,
    pub balance: Money,
    pub tax: Money,
    /// The 180th day.
    pub pay_by: Date,
    pub is_reversed: bool,
}

impl Reconciliation {
    /// For a matched bill that her books show as unpaid: what is owed, of what total, and the last day to pay it.
    fn owed(&self, index: usize) -> Option<(Money, Money, Date)> {
        let (purchase, document) =
            (&self.books.purchases[self.pairs.matched(index)?], &self.statement.entries[index].document);
        let balance = purchase.balance.as_deref().copied().filter(|it| *it >= Money::RUPEE)?;
        let total = purchase.document.total.or(document.total)?.max(balance);
        let pay_by = document.date?.saturating_add(DAYS_TO_PAY.days());
        (document.kind != Kind::CreditNote && !self.rulings.paid.contains(&index)).then_some((balance, total, pay_by))
    }

    /// A return that is prepared on time is not touched by a 180th day that falls after its own month has ended.
    fn is_overdue(&self, pay_by: Date) -> bool {
        let filing = self.period.next();
        self.as_of > pay_by && !(Period::of(pay_by) == filing && Period::of(self.as_of) == filing)
    }

    /// Moves the unpaid share of what would be claimable. Reverse charge is outside the rule, and is not in that share.
    pub(super) fn less_unpaid(&self, index: usize, mut shares: Shares) -> Shares {
        if let Some(owed) = self.owed(index).filter(|(_, _, pay_by)| self.is_overdue(*pay_by)) {
            let unpaid = unpaid_share(&shares, owed);
            shares.extend([(Treatment::Claimable, -unpaid), (Treatment::Unpaid, unpaid)]);
        }
        shares
    }

    pub(super) fn has_balances(&self) -> bool {
        self.books.purchases.iter().any(|purchase| purchase.balance.is_some())
    }

    /// The earliest day to pay comes first.
    pub(super) fn unpaid(&self) -> Vec<Unpaid> {
        let unpaid = |index: usize| {
            let owed @ (balance, _, pay_by) = self.owed(index).filter(|_| self.versions.is_current(index))?;
            let (entry, shares, is_reversed) =
                (&self.statement.entries[index], self.entitlement(index), self.is_overdue(pay_by));
            let tax = if is_reversed { shares.of(Treatment::Unpaid) } else { unpaid_share(&shares, owed) }.total();
            let is_near = self.as_of >= pay_by.saturating_sub(DAYS_OF_WARNING.days());
            (is_near && !tax.is_zero()).then(|| Unpaid {
                id: entry.key(),
                document: self.described(&entry.document),
                balance,
                tax,
                pay_by,
                is_reversed,
            })
        };
        let has_balances = self.has_balances();
        let mut all: Vec<Unpaid> =
            (0..self.statement.entries.len()).take_while(|_| has_balances).filter_map(unpaid).collect();
        all.sort_by(|a, b| (a.pay_by, &a.document).cmp(&(b.pay_by, &b.document)));
        all
    }
}

fn unpaid_share(shares: &Shares, (balance, total, _): (Money, Money, Date)) -> Heads {
    shares.of(Treatment::Claimable).map(|tax| Money::round(tax.decimal() * (balance.decimal() / total.decimal())))
}

impl std::fmt::Display for Unpaid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (document, balance, tax, day) =
            (&self.document, self.balance.rupees(), self.tax.rupees(), short_date(self.pay_by));
        match self.is_reversed {
            true => {
                write!(
                    f,
                    "Your books last showed {balance} unpaid on {document}, whose 180 days ended on {day}. So {tax} of credit is reversed, until they show it paid or you say that it is."
                )
            }
            false => write!(f, "Pay {balance} on {document} by {day}, or {tax} of credit must be reversed."),
        }
    }
}
