//! The figures of GSTR-3B: tax on sales, reverse charge, credit, and the cash to pay.

use serde::{Deserialize, Serialize};

use super::SetOff;
use crate::domain::gst::{Document, Heads};
use crate::domain::money::Money;
use crate::domain::reconcile::{Row, Summary, Table4Row, Treatment};

/// A month's sales, less its credit notes and refunds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sales {
    /// The value, before tax, of the sales that bear tax.
    pub(crate) taxable: Money,
    pub(crate) tax: Heads,
    /// The value of those that bear none: exports under a bond, and exempt goods.
    pub(crate) untaxed: Money,
    /// What keeps these figures from being whole.
    pub(crate) missing: Vec<String>,
    pub(crate) notes: Vec<String>,
}

impl Sales {
    pub(crate) fn add(&mut self, other: Self) {
        self.taxable += other.taxable;
        self.tax += other.tax;
        self.untaxed += other.untaxed;
        self.missing.extend(other.missing);
        self.notes.extend(other.notes.into_iter().filter(|it| !self.notes.contains(it)).collect::<Vec<_>>());
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worksheet {
    /// False if an input is missing. The cash to pay is then not given.
    pub complete: bool,
    pub missing: Vec<String>,
    pub taxable_sales: Option<Money>,
    pub untaxed_sales: Option<Money>,
    pub output_tax: Option<Heads>,
    pub reverse_charge: Heads,
    pub table4: Vec<Table4Row>,
    /// What her credit ledger held before this month.
    pub opening_credit: Option<Heads>,
    pub set_off: Option<SetOff>,
    /// What credit leaves unpaid, and all the reverse charge, which credit can never pay.
    pub cash: Option<Heads>,
    pub notes: Vec<String>,
}

impl Worksheet {
    /// `paid_before` are the purchases whose reverse charge fell due in an earlier month, when only her books showed them.
    pub(crate) fn of(
        summary: &Summary,
        rows: &[Row],
        sales: Option<Sales>,
        opening_credit: Option<Heads>,
        paid_before: &[&Document],
    ) -> Self {
        let lacks = [
            (sales.is_none(), "There is no sales register for the month, and no Shopify order in it."),
            (opening_credit.is_none(), "The opening balance of your credit ledger is not known."),
            (!summary.complete, "Part of your purchase register could not be read."),
        ];
        let mut missing: Vec<String> =
            lacks.into_iter().filter(|(lacks, _)| *lacks).map(|(_, what)| what.into()).collect();
        missing.extend(sales.iter().flat_map(|it| it.missing.clone()));
        let mut notes: Vec<String> = sales.iter().flat_map(|it| it.notes.clone()).collect();

        // Credit that is reclaimed passes through 4A(3) again, but its tax was paid when it was first reported.
        let newly_owed = |row: &Row| {
            let reported = *row.table4.get("4A(3)")? - row.table4.get("4D(1)").copied().unwrap_or_default();
            let is_it = |old: &&&Document| {
                row.books
                    .is_some_and(|it| (&it.number, it.date, it.supplier()) == (&old.number, old.date, old.supplier()))
            };
            Some(reported - paid_before.iter().find(is_it).map_or_else(Heads::default, |old| old.tax.at_most(reported)))
        };
        let only_in_books = summary.apart.get(&Treatment::ReverseChargeInBooks).copied().unwrap_or_default();
        let reverse_charge = rows.iter().filter_map(newly_owed).sum::<Heads>() + only_in_books;
        if !only_in_books.is_zero() {
            notes.push(format!(
                "Reverse charge includes {} that only your books show. Its credit is not in Table 4, and it is not owed again if it later reaches the portal.",
                only_in_books.in_words()
            ));
        }
        let (nothing, net) =
            (Heads::default(), summary.table4.iter().find(|it| it.row == "4C").and_then(|it| it.amount));
        let set_off = sales.as_ref().zip(opening_credit).filter(|_| missing.is_empty()).map(|(sales, opening)| {
            if sales.tax.at_most(nothing) != nothing {
                notes.push("Under one head, credit notes exceed the month's sales. That head is taken as zero, and the excess is not carried forward.".into());
            }
            // Reversals beyond all her credit are owed like tax.
            let credit = opening + net.unwrap_or_default();
            SetOff::of(sales.tax.at_least(nothing) - credit.at_most(nothing), credit.at_least(nothing))
        });
        notes.push(
            "Interest, late fees, tax collected by marketplaces and the balance of your cash ledger are not included."
                .into(),
        );
        Self {
            complete: missing.is_empty(),
            missing,
            taxable_sales: sales.as_ref().map(|it| it.taxable),
            untaxed_sales: sales.as_ref().map(|it| it.untaxed),
            output_tax: sales.map(|it| it.tax),
            reverse_charge,
            table4: summary.table4.clone(),
            opening_credit,
            cash: set_off.as_ref().map(|it| it.cash + reverse_charge.at_least(nothing)),
            set_off,
            notes,
        }
    }

    /// Each line of the worksheet that has an amount under each head. `None` is not known.
    pub fn lines(&self) -> Vec<(String, Option<Heads>)> {
        let mut lines = vec![
            ("3.1(a) Tax on sales".into(), self.output_tax),
            ("3.1(d) Reverse charge".into(), Some(self.reverse_charge)),
        ];
        lines.extend(self.table4.iter().map(|it| (format!("{} {}", it.row, it.title), it.amount)));
        lines.push(("Credit brought forward".into(), self.opening_credit));
        let paid = self
            .set_off
            .iter()
            .flat_map(|it| Heads::NAMES.into_iter().zip(it.paid_from))
            .filter(|(_, paid)| !paid.is_zero());
        lines.extend(paid.map(|(head, paid)| (format!("6.1 Paid from {head} credit"), Some(paid))));
        lines.push(("6.1 To pay in cash".into(), self.cash));
        lines.push(("Credit carried forward".into(), self.set_off.as_ref().map(|it| it.credit_left)));
        lines
    }

    pub fn in_a_sentence(&self) -> String {
        match self.cash {
            Some(cash) => format!("The cash to pay is {}.", cash.in_words()),
            None => format!("The worksheet is incomplete, so the cash to pay is not known. {}", self.missing.join(" ")),
        }
    }
}
