//! The checks that cost nothing: a bill's values against one another, its words, its IRN and its QR code.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use rust_decimal::Decimal;

use super::einvoice::irn_of;
use super::{Bill, DocumentKind, Field, Finding, Origin, Severity, particulars, states};
use crate::domain::gst::{Gstin, short_date};
use crate::domain::money::Money;

/// Totals are rounded to the rupee, so two amounts agree if they differ by less than this.
pub(super) const ROUNDING: Money = Money::RUPEE;
const GST_BEGAN: Date = date(2017, 7, 1);

/// Whether `tax` is what one of `rates` gives or, with several, lies between what the lowest and the highest give.
pub(super) fn fits_the_rates(taxable: Money, tax: Money, rates: &[Decimal]) -> bool {
    let at = |rate: &Decimal| Money::round(taxable.decimal() * rate / Decimal::ONE_HUNDRED);
    let (least, most) = (rates.iter().map(at).min(), rates.iter().map(at).max());
    least.zip(most).is_none_or(|(least, most)| least - ROUNDING <= tax && tax <= most + ROUNDING)
}

impl Bill {
    /// All that is wrong with the bill by itself, gravest first. `own` is her GSTIN, if it is known.
    pub fn findings(&self, own: Option<Gstin>, today: Date) -> Vec<Finding> {
        if matches!(self.kind, DocumentKind::Agreement | DocumentKind::Unknown) {
            return Vec::new();
        }
        let of_amounts = [self.sum(), self.lines_sum(), self.rate(), self.halves(), self.tax_head(), self.words()];
        let mut all: Vec<Finding> = of_amounts.into_iter().flatten().collect();
        all.extend([Field::SupplierGstin, Field::BuyerGstin].into_iter().filter_map(|it| self.check_character(it)));
        all.extend([self.plausible_date(today), self.irn(), self.currency(), self.title()].into_iter().flatten());
        all.extend(self.evidence.qr.iter().flat_map(|qr| qr.findings(self)));
        all.extend(particulars::findings(self, own));
        all.sort_by_key(|finding| finding.severity);
        all
    }

    /// The fields that a person should look at, each with why.
    pub fn doubts(&self, findings: &[Finding]) -> BTreeMap<Field, String> {
        let unsure = self.values.iter().filter_map(|(field, value)| Some((*field, value.unsure.clone()?)));
        let failing = findings.iter().flat_map(|it| it.fields.iter().map(|field| (*field, it.evidence.clone())));
        failing.rev().chain(unsure).collect()
    }

    /// The heads that are charged, or all three if none is.
    fn heads(&self) -> Vec<Field> {
        let charged = Field::TAXES.into_iter().filter(|head| self.amount(*head).is_some_and(|it| !it.is_zero()));
        Some(charged.collect::<Vec<_>>()).filter(|it| !it.is_empty()).unwrap_or(Field::TAXES[..3].to_vec())
    }

    fn sum(&self) -> Option<Finding> {
        let (taxable, total) = (self.amount(Field::Taxable)?, self.amount(Field::Total)?);
        let tax = Some(self.tax().total()).filter(|it| !it.is_zero()).or(self.evidence.unsplit_tax).unwrap_or_default();
        let misses =
            |sum: Money| (sum - total).abs() >= ROUNDING && (sum + self.evidence.adjustment - total).abs() >= ROUNDING;
        // Under reverse charge the tax is shown, but is not paid to the supplier.
        (misses(taxable + tax) && (!self.is_reverse_charge() || misses(taxable))).then(|| {
            let [taxable, tax, sum, total] = [taxable, tax, taxable + tax, total].map(Money::rupees);
            let evidence = format!("{taxable} and tax of {tax} come to {sum}, but the total is {total}");
            let fields =
                [Field::Taxable, Field::Total].into_iter().chain(Field::TAXES[..3].to_vec()).chain(self.heads());
            Finding::check("total", "the parts add up to the total", evidence)
                .doubting(fields.collect::<std::collections::BTreeSet<_>>())
        })
    }

    fn lines_sum(&self) -> Option<Finding> {
        let (taxable, total) = (self.amount(Field::Taxable)?, self.amount(Field::Total)?);
        let sum: Money = self.lines.iter().map(|line| line.amount).sum::<Option<Money>>().filter(|it| !it.is_zero())?;
        // Lines may be before or after their tax, and charges may be among the lines or under them.
        let extras = || [Money::ZERO].into_iter().chain(self.evidence.extras.iter().copied());
        let reaches = |target: Money| extras().any(|extra| (sum + extra - target).abs() <= ROUNDING);
        (!reaches(taxable) && !reaches(total)).then(|| {
            let evidence = format!("the lines come to {}, but the taxable value is {}", sum.rupees(), taxable.rupees());
            // If the totals agree among themselves, it is more likely that a line was missed.
            let is_confirmed = self.sum().is_none() && self.rate().is_none() && !self.tax().is_zero();
            Finding::check("lines", "the lines add up to the taxable value", evidence)
                .doubting((!is_confirmed).then_some(Field::Taxable))
        })
    }

    fn rate(&self) -> Option<Finding> {
        let (taxable, gst) = (self.amount(Field::Taxable)?, self.tax().total() - self.tax().cess);
        let rates = &self.evidence.rates;
        (self.kind.bears_on_credit() && !fits_the_rates(taxable, gst, rates)).then(|| {
            let named = Vec::from_iter(rates.iter().map(|rate| format!("{}%", rate.normalize()))).join(" or ");
            let evidence = format!("tax of {} is not {named} of {}", gst.rupees(), taxable.rupees());
            Finding::check("rate", "tax is the rate times the value", evidence)
                .doubting([Field::Taxable].into_iter().chain(self.heads()))
        })
    }

    fn halves(&self) -> Option<Finding> {
        let tax = self.tax();
        ((tax.cgst - tax.sgst).abs() >= ROUNDING).then(|| {
            let evidence = format!("CGST is {} but SGST is {}", tax.cgst.rupees(), tax.sgst.rupees());
            Finding::check("halves", "CGST and SGST are charged at the same rate", evidence)
                .doubting([Field::Cgst, Field::Sgst])
        })
    }

    pub(super) fn state_of(&self, field: Field) -> Option<&str> {
        self.text(field)?.get(..2).filter(|code| states::name_of(code).is_some())
    }

    fn tax_head(&self) -> Option<Finding> {
        let rule = "IGST between states, and CGST with SGST within one: IGST Act, sections 7 and 8";
        let (has_igst, has_halves) = (!self.tax().igst.is_zero(), !(self.tax().cgst + self.tax().sgst).is_zero());
        let (from, to) = (
            self.state_of(Field::SupplierGstin),
            self.state_of(Field::PlaceOfSupply).or(self.state_of(Field::BuyerGstin)),
        );
        let evidence = match from.and_then(states::name_of).zip(to.and_then(states::name_of)) {
            _ if has_igst && has_halves => "it charges IGST as well as CGST or SGST".into(),
            Some((from, to)) if from == to && has_igst => format!("it charges IGST on a supply within {from}"),
            Some((from, to)) if from != to && has_halves => {
                format!("it charges CGST and SGST on a supply from {from} to {to}")
            }
            _ => return None,
        };
        Some(Finding::check("tax_head", rule, evidence).doubting(self.heads()))
    }

    fn words(&self) -> Option<Finding> {
        let (total, tax) = (self.amount(Field::Total)?, self.tax());
        let spelt = || self.evidence.in_words.iter().copied();
        let is_near = |a: Money, b: Money| (a - b).abs() < ROUNDING;
        let other =
            spelt().filter(|it| ![tax.total(), tax.cgst, tax.igst].iter().any(|tax| is_near(*tax, *it))).max()?;
        (!spelt().any(|it| is_near(it, total))).then(|| {
            let evidence = format!("the total is {}, but in words it is {}", total.rupees(), other.rupees());
            Finding::check("words", "the amount in words is the total", evidence).doubting([Field::Total])
        })
    }

    fn check_character(&self, field: Field) -> Option<Finding> {
        let (text, whose) = (self.text(field)?, field.in_words());
        let evidence = match Gstin::parse(text) {
            Some(gstin) if gstin.is_valid() => return None,
            Some(_) => format!("the {whose} {text} fails its check character"),
            None => format!("the {whose} {text} has {} characters, not 15", text.chars().count()),
        };
        Some(
            Finding::check("gstin_check", "a GSTIN's last character follows from the other 14", evidence)
                .doubting([field]),
        )
    }

    fn plausible_date(&self, today: Date) -> Option<Finding> {
        let date = self.date()?;
        let problem = if date > today.saturating_add(1.day()) {
            "which is in the future"
        } else if date < GST_BEGAN {
            "before GST began"
        } else if self.kind.bears_on_credit() && self.kind != DocumentKind::CreditNote && self.document().is_late(today)
        {
            let evidence = format!("it is dated {}, and the last day to claim it has passed", short_date(date));
            return Some(Finding::new(Severity::BlocksCredit, "too_late", "CGST Act, section 16(4)", evidence));
        } else {
            return None;
        };
        let evidence = format!("it is dated {}, {problem}", short_date(date));
        Some(Finding::check("date", "the date is plausible", evidence).doubting([Field::Date]))
    }

    fn irn(&self) -> Option<Finding> {
        let (printed, worked_out) = (self.evidence.irn.as_ref()?, irn_of(self)?);
        // Another bill's hash would differ nearly everywhere, so a few slips of OCR do not hide a match.
        let slips = printed.chars().zip(worked_out.chars()).filter(|(a, b)| a != b).count();
        (slips > 8).then(|| {
            let evidence = "the IRN is not that of this supplier, number and year".to_owned();
            let misread = [Field::SupplierGstin, Field::Number].into_iter();
            Finding::check(
                "irn",
                "an IRN is the hash of the supplier's GSTIN, the year, the type and the number",
                evidence,
            )
            .doubting(misread.filter(|field| self.values[field].origin != Origin::EInvoice))
        })
    }

    fn currency(&self) -> Option<Finding> {
        let evidence = format!("its amounts are in {}, not rupees", self.evidence.foreign_currency.as_ref()?);
        Some(
            Finding::check("currency", "the books are kept in rupees", evidence)
                .doubting([Field::Taxable, Field::Total]),
        )
    }

    fn title(&self) -> Option<Finding> {
        let evidence = || "it has no title, and was taken to be a tax invoice".into();
        self.evidence
            .is_untitled
            .then(|| Finding::check("untitled", "only some kinds of document give credit", evidence()))
    }
}
