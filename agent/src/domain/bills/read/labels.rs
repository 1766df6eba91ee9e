//! What the label beside an amount says that it is.

use crate::domain::bills::Field;
use crate::support::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    /// The whole bill's total, as "Grand Total" can only be.
    GrandTotal,
    /// A bare "Total", which may come before the tax or after it.
    SomeTotal,
    Subtotal,
    Taxable,
    Tax(Field),
    /// Tax under no head, or all the heads together.
    AllTax,
    RoundOff,
    Discount,
    Charge,
    /// A balance, a payment or a sum carried between pages, which is no part of this bill's own sums.
    Apart,
    Other,
    Unlabelled,
}

impl Meaning {
    pub(super) fn is_of_the_totals(self) -> bool {
        !matches!(self, Self::Apart | Self::Other | Self::Unlabelled)
    }

    pub(super) fn ends_a_table(self) -> bool {
        matches!(self, Self::GrandTotal | Self::SomeTotal | Self::Subtotal | Self::Taxable)
    }
}

const LONGEST_LABEL: usize = 60;

pattern!(IGST = r"\b[il1][. ]{0,2}g\.?s\.?t(?:[^a-z]|$|am|ra)|integrated");
pattern!(CGST = r"c[. ]{0,2}g\.?s\.?t(?:[^a-z]|$|am|ra)|central ?(?:tax|gst|goods)");
pattern!(SGST = r"(?:\bs[. ]{1,2}|s|ut?)g\.?s\.?t(?:[^a-z]|$|am|ra)|(?:state|\but) ?(?:tax|gst|goods)");
pattern!(CESS = r"\bcess\b");
pattern!(
    APART = r"(?x) previous|\bprev\b|\bold\b|balance|\bbal\b|\bpaid|received|advance|outstanding|sav(?:ed|ing)|tender
    |carried|brought|\b[bc]/[fdo]\b|\btds\b|reverse\ charge"
);
pattern!(COUNT = r"(?:qty|quantity|items|pcs|pieces|weight|packets|boxes|cartons|\bno|number|code|words)\W*$");
pattern!(WITH_TAX = r"after ?(?:tax|gst)|\bincl|with ?(?:tax|gst)");
pattern!(TAXABLE = r"taxable|assessable|before ?(?:tax|gst)|\bexcl|without ?(?:tax|gst)|pre-?tax|कर योग्य");
pattern!(SUBTOTAL = r"sub[ -]?tota|\bbasic|\bbase\b|(?:goods|items?) (?:value|total)|value of (?:goods|supply)|gross");
pattern!(ALL_TAX = r"^\W*(?:(?:add|total|output)\W*)*(?:gst|tax(?:es)?|vat)(?:[^a-z]|$|am)");
pattern!(
    GRAND_TOTAL = r"(?x) (?:grand|\bg\.?|invoice|bill|note|order|final|rounded)\ ?(?:total|value|amount|amt)
    |total\ ?(?:invoice|bill)|payable|\bnett?\ ?(?:amount|amt|bill)|to\ pay|chargeable|(?:amount|total)\ due|कुल"
);
pattern!(TOTAL = r"\btota[l1i]|^\W*amount\W*$|योग");
pattern!(ROUND_OFF = r"round|\br/o|\br\.? ?off|adjustment");
pattern!(DISCOUNT = r"\bdisc|rebate|coupon|^less\b|scheme");
pattern!(
    CHARGE = r"freight|packing|forwarding|shipping|charges|cartage|insurance|courier|\btcs\b|transport|p ?& ?f|loading|postage"
);

/// The heads of tax that a text names.
pub(super) fn heads_in(text: &str) -> Vec<Field> {
    let patterns = [&IGST, &CGST, &SGST, &CESS];
    Field::TAXES.into_iter().zip(patterns).filter(|(_, it)| it.is_match(text)).map(|(head, _)| head).collect()
}

/// `label` is in lower case. The more particular meanings are tried first.
pub(super) fn meaning_of(label: &str) -> Meaning {
    match heads_in(label).as_slice() {
        _ if label.len() > LONGEST_LABEL || COUNT.is_match(label) => Meaning::Other,
        [.., Field::Cess] => Meaning::Tax(Field::Cess),
        [head] if !WITH_TAX.is_match(label) => Meaning::Tax(*head),
        _ if APART.is_match(label) => Meaning::Apart,
        _ if DISCOUNT.is_match(label) && !label.contains("after") => Meaning::Discount,
        _ if WITH_TAX.is_match(label) => Meaning::GrandTotal,
        _ if TAXABLE.is_match(label) => Meaning::Taxable,
        [_, _, ..] => Meaning::AllTax,
        _ if ALL_TAX.is_match(label) => Meaning::AllTax,
        _ if SUBTOTAL.is_match(label) => Meaning::Subtotal,
        _ if GRAND_TOTAL.is_match(label) => Meaning::GrandTotal,
        _ if CHARGE.is_match(label) => Meaning::Charge,
        _ if TOTAL.is_match(label) => Meaning::SomeTotal,
        _ if ROUND_OFF.is_match(label) => Meaning::RoundOff,
        _ => Meaning::Other,
    }
}
