//! Compares two documents on five signals (GSTIN, name, number, amount and date), and classifies the pair from them.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::name::Name;
use super::number::{Number, Relation};
use crate::domain::gst::{Document, Kind, financial_year};
use crate::domain::memory::Level;
use crate::domain::money::Money;

/// The `[matching]` settings.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The least similarity, from 0 to 1, at which two names agree.
    pub(crate) name_similarity: f64,
    pub(crate) amount_percent: f64,
    pub(crate) date_days: u32,
    /// The largest difference in tax that still agrees, in rupees for each head.
    pub(crate) tax_rupees: f64,
    /// The date limit for a pair whose numbers are unrelated.
    pub(crate) unnumbered_days: u32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { name_similarity: 0.85, amount_percent: 2.0, date_days: 30, tax_rupees: 1.0, unnumbered_days: 5 }
    }
}

impl Thresholds {
    /// Says which setting is out of range.
    pub fn check(&self) -> Result<(), String> {
        let ranges = [
            ("name_similarity", self.name_similarity, 1.0),
            ("amount_percent", self.amount_percent, 100.0),
            ("tax_rupees", self.tax_rupees, 10_000.0),
        ];
        match ranges.into_iter().find(|(_, value, most)| !(0.0..=*most).contains(value)) {
            Some((key, value, most)) => Err(format!("{key} is {value}; give a number from 0 to {most}")),
            None => Ok(()),
        }
    }

    pub(crate) fn tax_tolerance(&self) -> Money {
        Money::from_paise((self.tax_rupees * 100.0).round() as i64)
    }

    fn amounts_agree(&self, books: Money, portal: Money) -> bool {
        let hundredths_of_a_percent = (self.amount_percent * 100.0).round() as i128;
        (books.paise() - portal.paise()).abs() * 10_000
            <= books.paise().abs().max(portal.paise().abs()) * hundredths_of_a_percent
    }
}

/// What one field says about a pair. A field that is missing does not count as a disagreement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    Agrees,
    Differs,
    #[default]
    Missing,
}

impl From<Option<bool>> for Signal {
    fn from(agrees: Option<bool>) -> Self {
        agrees.map_or(Self::Missing, |agrees| if agrees { Self::Agrees } else { Self::Differs })
    }
}

/// How a pair is classified on its own evidence, before rival candidates are considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Match,
    Ambiguous,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Gstins {
    Same,
    /// The same state and PAN, under another registration.
    SameHolder,
    OtherState,
    /// The GSTIN in the books has a wrong check character, and differs from the portal's in at most two characters.
    Mistyped,
    Different,
}

/// The evidence about one pair.
#[derive(Clone, Copy, Debug)]
pub struct Assessment {
    pub(crate) class: Class,
    pub name: Signal,
    pub gstin: Signal,
    pub amount: Signal,
    pub date: Signal,
    pub number: Signal,
    pub(super) tax_agrees: bool,
    pub(super) days_apart: Option<u32>,
    pub(super) relation: Option<Relation>,
    gstins: Option<Gstins>,
    /// The kind of both documents, if they are of one kind.
    kind: Option<Kind>,
    pub(super) is_same_year: bool,
}

pub(super) fn number_of(document: &Document) -> Option<Number<'_>> {
    Number::read(document.number.as_deref()?, document.date.map(financial_year))
}

pub(super) fn names_agree(books: &Name, portal: &Name, thresholds: &Thresholds) -> Signal {
    (!books.is_empty() && !portal.is_empty()).then(|| books.similarity(portal) >= thresholds.name_similarity).into()
}

/// The best like-for-like amounts that both sides have.
fn amounts(books: &Document, portal: &Document) -> (Money, Money) {
    books
        .total
        .zip(portal.total)
        .or(books.taxable.zip(portal.taxable))
        .unwrap_or_else(|| (books.tax.total(), portal.tax.total()))
}

impl Assessment {
    pub fn of(books: &Document, portal: &Document, thresholds: &Thresholds) -> Self {
        let name = |document: &Document| Name::new(document.name.as_deref().unwrap_or(""));
        let relation = number_of(books).zip(number_of(portal)).map(|(books, portal)| books.relate(&portal));
        Self::given(books, portal, names_agree(&name(books), &name(portal), thresholds), relation, thresholds)
    }

    /// For callers that have already compared the names and numbers.
    pub(super) fn given(
        books: &Document,
        portal: &Document,
        name: Signal,
        relation: Option<Relation>,
        thresholds: &Thresholds,
    ) -> Self {
        let gstins = books.gstin.zip(portal.gstin).map(|(books, portal)| {
            if books == portal {
                Gstins::Same
            } else if !books.is_valid() && books.characters_apart(&portal) <= 2 {
                Gstins::Mistyped
            } else if books.state_and_pan() == portal.state_and_pan() {
                Gstins::SameHolder
            } else if books.pan().is_some() && books.pan() == portal.pan() {
                Gstins::OtherState
            } else {
                Gstins::Different
            }
        });
        let dates = books.date.zip(portal.date);
        let days_apart =
            dates.map(|(books, portal)| (books.duration_since(portal).as_hours() / 24).unsigned_abs() as u32);
        let (books_amount, portal_amount) = amounts(books, portal);
        let mut pair = Self {
            class: Class::None,
            name,
            gstin: gstins.map(|gstins| matches!(gstins, Gstins::Same | Gstins::SameHolder | Gstins::Mistyped)).into(),
            amount: Some(thresholds.amounts_agree(books_amount, portal_amount)).into(),
            date: days_apart.map(|days| days <= thresholds.date_days).into(),
            number: relation.map(|relation| relation <= Relation::Shortened).into(),
            tax_agrees: books.tax.within(&portal.tax, thresholds.tax_tolerance()),
            days_apart,
            relation,
            gstins,
            kind: (books.kind == portal.kind).then_some(books.kind),
            is_same_year: dates.is_none_or(|(a, b)| financial_year(a) == financial_year(b)),
        };
        pair.class = pair.classify(thresholds);
        pair
    }

    fn classify(&self, thresholds: &Thresholds) -> Class {
        use Signal::{Agrees, Differs, Missing};
        let close_in_time = self.days_apart.is_some_and(|days| days <= thresholds.unnumbered_days);
        let sure = self.gstins == Some(Gstins::Same) && self.tax_agrees;
        let supplier = match (self.gstins, self.name) {
            // Two valid registrations under different PANs are two suppliers, whatever they are called.
            (Some(Gstins::Different), Differs | Missing) | (None, Differs) => Differs,
            (None, Missing) => Missing,
            _ => Agrees,
        };
        let ambiguous_if = |plausible: bool| if plausible { Class::Ambiguous } else { Class::None };
        match (self.relation, supplier) {
            _ if self.kind.is_none() => Class::None,
            // Her debit note and their credit note are one return, though each has a number from its own series.
            (Some(Relation::Neighbours | Relation::Conflicting), Agrees) if self.kind == Some(Kind::CreditNote) => {
                ambiguous_if(self.tax_agrees && self.date == Agrees)
            }
            // Numbers start again each year, so a bill of March that was entered in April must be near in date.
            (Some(Relation::Same | Relation::Shortened | Relation::Similar) | None, Agrees) if !self.is_same_year => {
                ambiguous_if(self.date == Agrees && (self.tax_agrees || self.number == Agrees && self.amount == Agrees))
            }
            _ if !self.is_same_year => Class::None,
            (Some(Relation::Same | Relation::Shortened), Agrees) if sure => Class::Match,
            (Some(Relation::Same | Relation::Shortened), Agrees) => {
                ambiguous_if(self.gstin == Agrees || self.agreeing() >= 2)
            }
            (None | Some(Relation::Similar), Agrees) => {
                ambiguous_if(self.amount == Agrees || self.date == Agrees && self.tax_agrees)
            }
            // Books often hold the buyer's own voucher number, but a neighbouring number is the next invoice.
            (Some(Relation::Conflicting), Agrees) => {
                ambiguous_if(self.tax_agrees && self.amount == Agrees && close_in_time)
            }
            (Some(Relation::Same | Relation::Shortened), Missing) => {
                ambiguous_if((self.amount == Agrees || self.tax_agrees) && self.date != Differs)
            }
            (Some(Relation::Same | Relation::Shortened), Differs) => {
                ambiguous_if(self.gstins.is_none() && self.tax_agrees && self.agreeing() == 2)
            }
            (None | Some(Relation::Similar), Missing) => ambiguous_if(self.tax_agrees && self.agreeing() == 2),
            _ => Class::None,
        }
    }

    /// The kind of automatic match that it would be.
    pub(crate) fn level(&self) -> Level {
        match self.relation {
            Some(Relation::Same) => Level::SameNumber,
            Some(_) => Level::ShortNumber,
            None => Level::NoNumber,
        }
    }

    /// The main reason why the pair is not a clear match, as a heading for all pairs that share it.
    pub(crate) fn doubt_in_words(&self) -> &'static str {
        if !self.tax_agrees {
            "The tax differs"
        } else if self.number == Signal::Missing {
            "There is no bill number"
        } else if self.number == Signal::Differs {
            "The numbers differ"
        } else if self.gstins.is_none() {
            "There is no GSTIN"
        } else if self.gstins != Some(Gstins::Same) {
            "The GSTINs differ"
        } else {
            "The financial years differ"
        }
    }

    /// How many of name, GSTIN, amount and date agree.
    pub fn agreeing(&self) -> usize {
        [self.name, self.gstin, self.amount, self.date].into_iter().filter(|signal| *signal == Signal::Agrees).count()
    }

    /// Explains the pair in plain sentences, one for each signal.
    pub fn explain(&self, books: &Document, portal: &Document) -> Vec<String> {
        let both = |a: Option<&str>, b: Option<&str>| format!("{} and {}", a.unwrap_or("none"), b.unwrap_or("none"));
        let names = both(books.name.as_deref(), portal.name.as_deref());
        let numbers = both(books.number.as_deref(), portal.number.as_deref());
        let (books_amount, portal_amount) = amounts(books, portal);
        let gap = (books_amount - portal_amount).abs();
        let mut sentences = vec![
            match self.name {
                Signal::Agrees => "The supplier names agree.".into(),
                Signal::Differs => format!("The supplier names differ: {names}."),
                Signal::Missing => "There is no supplier name to compare.".into(),
            },
            String::from(match self.gstins {
                Some(Gstins::Same) => "The GSTIN is the same.",
                Some(Gstins::SameHolder) => "The GSTINs share a state and PAN, but are different registrations.",
                Some(Gstins::OtherState) => "The GSTINs share a PAN, but are in different states.",
                Some(Gstins::Mistyped) => "The GSTIN in the books looks like a typing slip for the portal's.",
                Some(Gstins::Different) => "The GSTINs belong to different businesses.",
                None => "There is no GSTIN to compare.",
            }),
            match self.relation {
                Some(Relation::Same) => "The number is the same.".into(),
                Some(Relation::Shortened) => format!("One number is a short form of the other: {numbers}."),
                Some(Relation::Similar) => format!("The numbers are alike but not the same: {numbers}."),
                Some(Relation::Neighbours | Relation::Conflicting) => format!("The numbers differ: {numbers}."),
                None => "There is no number to compare.".into(),
            },
            match self.amount {
                _ if gap.is_zero() => "The amount is the same.".into(),
                Signal::Agrees => format!("The amounts are close, {} apart.", gap.rupees()),
                _ => format!("The amounts differ: {} and {}.", books_amount.rupees(), portal_amount.rupees()),
            },
            match self.days_apart {
                Some(0) => "The date is the same.".into(),
                Some(1) => "The dates are 1 day apart.".into(),
                Some(days) => format!("The dates are {days} days apart."),
                None => "There is no date to compare.".into(),
            },
        ];
        if !self.tax_agrees {
            sentences.push(tax_difference(books, portal));
        }
        if self.kind.is_none() {
            sentences.push("They are different kinds of document.".into());
        } else if !self.is_same_year {
            sentences.push("They fall in different financial years.".into());
        }
        sentences
    }
}

fn tax_difference(books: &Document, portal: &Document) -> String {
    if (books.tax.total() - portal.tax.total()).abs().decimal() <= Decimal::ONE
        && books.tax.igst.is_zero() != portal.tax.igst.is_zero()
    {
        return "One side has IGST where the other has CGST and SGST.".into();
    }
    format!(
        "The tax differs: {} in the books, {} on the portal.",
        books.tax.total().rupees(),
        portal.tax.total().rupees()
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    /// Compares the portal's invoice with books that differ from it by `changes`.
    fn check(changes: Value, expected: Class) {
        let portal = json!({"name": "KALPA ARTS", "gstin": "27AAPFU0939F1ZV", "number": "KA/25-26/451", "date": "2025-07-10", "total": "1180", "igst": "180"});
        let mut books = portal.clone();
        changes.as_object().unwrap().iter().for_each(|(key, value)| books[key] = value.clone());
        let [books, portal] = [books, portal].map(|document| serde_json::from_value::<Document>(document).unwrap());
        let pair = Assessment::of(&books, &portal, &Thresholds::default());
        assert_eq!(pair.class, expected, "{changes}: {:?}", pair.explain(&books, &portal));
    }

    #[test]
    fn the_number_outranks_amount_and_date() {
        check(json!({"number": "451", "date": "2025-09-30", "total": "1500", "name": null}), Class::Match);
        check(json!({"number": "452"}), Class::None);
        check(json!({"number": "PV-9"}), Class::Ambiguous);
    }

    #[test]
    fn an_automatic_match_needs_the_gstin_and_the_tax() {
        check(json!({"igst": "181"}), Class::Match);
        check(json!({"igst": "181.01"}), Class::Ambiguous);
        check(json!({"igst": "0", "cgst": "90", "sgst": "90"}), Class::Ambiguous);
        check(json!({"gstin": null}), Class::Ambiguous);
        check(json!({"gstin": "27AAPFU0989F1ZV"}), Class::Ambiguous);
        check(json!({"gstin": "27AAPFU0930G1Z1", "name": "Mira Glass"}), Class::None);
    }

    #[test]
    fn a_bill_with_no_number_is_never_a_clear_match() {
        check(json!({"number": null}), Class::Ambiguous);
        check(json!({"number": null, "name": "Mira Glass"}), Class::Ambiguous);
    }

    #[test]
    fn a_bill_of_march_that_was_entered_in_april_goes_to_review() {
        let dated = |date: &str| -> Document {
            serde_json::from_value(
                json!({"gstin": "27AAPFU0939F1ZV", "number": "KA/25-26/499", "date": date, "igst": "180"}),
            )
            .unwrap()
        };
        let class = |booked| Assessment::of(&dated(booked), &dated("2026-03-31"), &Thresholds::default()).class;
        assert_eq!([class("2026-04-02"), class("2026-06-02")], [Class::Ambiguous, Class::None]);
    }

    #[test]
    fn never_pairs_across_kinds_or_distant_years() {
        check(json!({"kind": "credit_note"}), Class::None);
        check(json!({"number": "451", "date": "2025-03-31"}), Class::None);
    }
}
