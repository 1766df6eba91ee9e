//! Hashed identifiers for documents, which let a store remember a document without holding a copy of it. Existing
//! stores contain these keys, so the way that each is computed must never change.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Document, Entry, Gstin, Kind, Purchase, financial_year};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key(u64);

impl Key {
    pub(crate) fn of(text: &str) -> Self {
        Self(Sha256::digest(text)[..8].iter().fold(0, |key, byte| key << 8 | u64::from(*byte)))
    }

    /// Returns true for a pseudo-random `percent` of all keys. `salt` decides which ones.
    pub(crate) fn is_sampled(self, salt: &str, percent: f64) -> bool {
        ((Self::of(&format!("{salt}{self}")).0 % 1_000_000) as f64) < percent * 10_000.0
    }
}

fn folded(text: Option<&str>) -> String {
    text.unwrap_or("").split_whitespace().collect::<String>().to_uppercase()
}

fn day(document: &Document) -> String {
    document.date.map(|date| date.to_string()).unwrap_or_default()
}

impl Document {
    /// Identifies a document on the portal by its supplier, number and financial year. A supplier may use a number only
    /// once a year, so it is still the same document if its amounts change.
    pub(crate) fn portal_key(&self) -> Key {
        let (gstin, number) = (self.gstin.as_ref().map_or("", Gstin::as_str), folded(self.number.as_deref()));
        let when = match (number.is_empty(), self.date) {
            (false, Some(date)) => financial_year(date).to_string(),
            _ => format!("{} {}", day(self), self.tax.total()),
        };
        Key::of(&format!("portal|{gstin}|{}|{number}|{when}", self.kind as u8))
    }

    /// A key shared by documents with the same supplier, date and tax, whatever their numbers. Such documents are
    /// called twins.
    pub(crate) fn twin_key(&self) -> Key {
        Key::of(&format!("twin|{}|{}|{}|{}", self.supplier_key(), self.kind as u8, day(self), self.tax.total()))
    }

    pub(crate) fn supplier_key(&self) -> Key {
        Key::of(self.gstin.as_ref().map_or("", Gstin::as_str))
    }

    /// A key for an entry in the books that stays the same when its date or its amounts are corrected.
    pub(crate) fn stable_key(&self) -> Option<Key> {
        let (supplier, number) = (folded(Some(self.supplier())), folded(Some(self.number.as_deref()?)));
        Some(Key::of(&format!(
            "bill|{supplier}|{}|{number}|{}",
            self.kind == Kind::CreditNote,
            financial_year(self.date?)
        )))
    }
}

impl Entry {
    pub(crate) fn key(&self) -> Key {
        self.document.portal_key()
    }

    /// The key of the document that it amends.
    pub(crate) fn original_key(&self) -> Option<Key> {
        let original = self.amends.as_deref()?;
        Some(Document { number: original.number.clone(), date: original.date, ..self.document.clone() }.portal_key())
    }
}

impl Purchase {
    /// The key uses the supplier's name if there is one, so that it does not change when the GSTIN is learnt later.
    pub(crate) fn key(&self) -> Key {
        let document = &self.document;
        let is_note = self.either_note || document.kind == Kind::CreditNote;
        let (supplier, number) = (folded(Some(document.supplier())), folded(document.number.as_deref()));
        Key::of(&format!("books|{supplier}|{is_note}|{number}|{}|{}", day(document), document.tax.total()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        u64::from_str_radix(&text, 16).map(Self).map_err(|_| format!("{text:?} is not a document's id"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn entry(number: &str, date: &str, igst: &str) -> Document {
        serde_json::from_value(json!({"gstin": "27AAPFU0939F1ZV", "number": number, "date": date, "igst": igst}))
            .unwrap()
    }

    #[test]
    fn a_number_is_one_document_for_a_financial_year() {
        let key = entry("KA/7", "2026-07-01", "18").portal_key();
        assert_eq!(key, entry("ka/7 ", "2027-03-31", "20").portal_key());
        assert_ne!(key, entry("KA/7", "2027-04-01", "18").portal_key());
    }

    #[test]
    fn the_recipes_are_fixed_for_good() {
        let document = entry("KA/7", "2026-07-01", "18");
        assert_eq!(document.portal_key(), Key::of("portal|27AAPFU0939F1ZV|0|KA/7|2026"));
        let purchase = Purchase { document, ..Purchase::default() };
        assert_eq!(purchase.key(), Key::of("books|27AAPFU0939F1ZV|false|KA/7|2026-07-01|18.00"));
        assert_eq!(Key::of("abc").to_string(), "ba7816bf8f01cfea");
    }
}
