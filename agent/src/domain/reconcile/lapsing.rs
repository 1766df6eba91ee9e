//! Credit whose deadline is near.

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Reconciliation, Treatment};
use crate::domain::gst::{Document, Heads};
use crate::domain::money::Money;

const MONTHS_OF_WARNING: i32 = 2;

#[derive(Debug, Serialize, Deserialize)]
pub struct Lapsing {
    pub document: String,
    pub tax: Money,
    pub deadline: Date,
    /// What stands in the way, and so what she must do.
    pub obstacle: Treatment,
}

impl Reconciliation {
    /// The largest comes first. Credit that waits in 4B(2) is listed too, since its exemption from the deadline is disputed.
    pub(super) fn lapsing(&self) -> Vec<Lapsing> {
        let near = |document: &Document| {
            document
                .deadline()
                .filter(|day| (day.saturating_sub(MONTHS_OF_WARNING.months())..=*day).contains(&self.as_of))
        };
        let lapsing = |document: &Document, tax: Heads, obstacle| {
            let deadline = near(document).filter(|_| !tax.is_zero())?;
            Some(Lapsing { document: self.described(document), tax: tax.total(), deadline, obstacle })
        };
        let entries = self.statement.entries.iter().enumerate().filter(|(_, entry)| near(&entry.document).is_some());
        let on_portal = entries.filter_map(|(at, entry)| {
            let (obstacle, _) =
                self.movement(at).now.iter().find(|(it, _)| it.is_waiting() && *it != Treatment::Unpaid)?;
            lapsing(&entry.document, self.waiting(at)?, obstacle)
        });
        let unfiled = self.lone(Treatment::NotOnPortal);
        let in_books = unfiled.filter_map(|(purchase, tax)| lapsing(&purchase.document, tax, Treatment::NotOnPortal));
        let mut all: Vec<Lapsing> = on_portal.chain(in_books).collect();
        all.sort_by(|one, other| (other.tax, &one.document).cmp(&(one.tax, &other.document)));
        all
    }
}
