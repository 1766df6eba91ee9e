//! What was read from one document. Bills are stored as JSON, so a released name must never change.

use std::collections::BTreeMap;

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{SignedQr, Spot};
use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Document, Gstin, Heads, Kind};
use crate::domain::money::Money;

const LONGEST_VALUE: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DocumentKind {
    TaxInvoice,
    CreditNote,
    DebitNote,
    BillOfSupply,
    Quotation,
    PurchaseOrder,
    DeliveryNote,
    Agreement,
    #[default]
    Unknown,
}

impl DocumentKind {
    pub const ALL: [Self; 9] = [
        Self::TaxInvoice,
        Self::CreditNote,
        Self::DebitNote,
        Self::BillOfSupply,
        Self::Quotation,
        Self::PurchaseOrder,
        Self::DeliveryNote,
        Self::Agreement,
        Self::Unknown,
    ];

    pub fn in_words(self) -> &'static str {
        match self {
            Self::TaxInvoice => "tax invoice",
            Self::CreditNote => "credit note",
            Self::DebitNote => "debit note",
            Self::BillOfSupply => "bill of supply",
            Self::Quotation => "quotation",
            Self::PurchaseOrder => "purchase order",
            Self::DeliveryNote => "delivery note",
            Self::Agreement => "agreement",
            Self::Unknown => "document of no known kind",
        }
    }

    pub(crate) fn bears_on_credit(self) -> bool {
        matches!(self, Self::TaxInvoice | Self::CreditNote | Self::DebitNote)
    }

    /// Whether it is a purchase, or a change to one, and so belongs in her books.
    pub fn is_booked(self) -> bool {
        self.bears_on_credit() || self == Self::BillOfSupply
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    SupplierName,
    SupplierGstin,
    BuyerName,
    BuyerGstin,
    Number,
    Date,
    PlaceOfSupply,
    OrderNumber,
    ReverseCharge,
    Taxable,
    Igst,
    Cgst,
    Sgst,
    Cess,
    Total,
}

impl Field {
    pub const ALL: [Self; 15] = [
        Self::SupplierName,
        Self::SupplierGstin,
        Self::BuyerName,
        Self::BuyerGstin,
        Self::Number,
        Self::Date,
        Self::PlaceOfSupply,
        Self::OrderNumber,
        Self::ReverseCharge,
        Self::Taxable,
        Self::Igst,
        Self::Cgst,
        Self::Sgst,
        Self::Cess,
        Self::Total,
    ];
    /// Those on which her credit rests.
    pub const MAIN: [Self; 9] = [
        Self::SupplierGstin,
        Self::BuyerGstin,
        Self::Number,
        Self::Date,
        Self::Taxable,
        Self::Igst,
        Self::Cgst,
        Self::Sgst,
        Self::Total,
    ];
    /// In the order of [`Heads::each`].
    pub(crate) const TAXES: [Self; 4] = [Self::Igst, Self::Cgst, Self::Sgst, Self::Cess];

    /// Its name in JSON, on a form and on the command line.
    pub fn key(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    pub fn with_key(key: &str) -> Option<Self> {
        serde_json::from_value(key.into()).ok()
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::SupplierName => "supplier's name",
            Self::SupplierGstin => "supplier's GSTIN",
            Self::BuyerName => "buyer's name",
            Self::BuyerGstin => "buyer's GSTIN",
            Self::Number => "number",
            Self::Date => "date",
            Self::PlaceOfSupply => "place of supply",
            Self::OrderNumber => "order number",
            Self::ReverseCharge => "reverse charge",
            Self::Taxable => "taxable value",
            Self::Igst => "IGST",
            Self::Cgst => "CGST",
            Self::Sgst => "SGST",
            Self::Cess => "cess",
            Self::Total => "total",
        }
    }

    pub fn is_amount(self) -> bool {
        self >= Self::Taxable
    }

    /// Puts what a person typed into the form in which a bill holds it. A blank is `None`.
    pub fn tidy(self, typed: &str) -> Result<Option<String>, String> {
        let typed = typed.trim();
        let refuse = |advice: &str| format!("{typed:?} cannot be the {}; {advice}", self.in_words());
        let tidy = match self {
            _ if typed.is_empty() => return Ok(None),
            _ if typed.chars().count() > LONGEST_VALUE || typed.contains(char::is_control) => {
                return Err(format!("the {} must be one short line", self.in_words()));
            }
            _ if self.is_amount() => (typed.parse::<Money>().ok().filter(|amount| *amount >= Money::ZERO))
                .ok_or_else(|| refuse("write it like 1180.00, with no minus sign"))?
                .to_string(),
            Self::Date => {
                parse_date(typed, DateOrder::DayFirst).ok_or_else(|| refuse("write it like 2026-07-15"))?.to_string()
            }
            Self::SupplierGstin | Self::BuyerGstin => typed.replace([' ', '-'], "").to_uppercase(),
            Self::PlaceOfSupply => {
                super::states::code_in(typed).ok_or_else(|| refuse("give a state's name or its code"))?
            }
            Self::ReverseCharge if !["yes", "no"].contains(&typed.to_lowercase().as_str()) => {
                return Err(refuse("write yes or no"));
            }
            Self::ReverseCharge => typed.to_lowercase(),
            _ => typed.into(),
        };
        Ok(Some(tidy))
    }
}

/// How a value came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Printed,
    /// The bill prints only its parts.
    Summed,
    /// From an e-invoice's JSON or its QR code.
    EInvoice,
    /// The model chose it from what is printed.
    Model,
    Owner,
}

/// Money is written like `1180.00`, a date like `2026-07-15`, and a place of supply as its state's code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    pub text: String,
    pub spot: Option<Spot>,
    pub origin: Origin,
    /// Why the reading itself may be wrong, whatever the checks say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsure: Option<String>,
}

impl Value {
    pub(crate) fn printed(text: impl ToString, spot: Spot) -> Self {
        Self { text: text.to_string(), spot: Some(spot), origin: Origin::Printed, unsure: None }
    }

    pub(crate) fn from(origin: Origin, text: impl ToString) -> Self {
        Self { text: text.to_string(), spot: None, origin, unsure: None }
    }

    pub(crate) fn unsure_if(self, is_unsure: bool, why: impl Into<String>) -> Self {
        Self { unsure: self.unsure.or_else(|| is_unsure.then(|| why.into())), ..self }
    }
}

/// One line of goods or services.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub description: String,
    pub hsn: Option<String>,
    pub quantity: Option<Decimal>,
    pub price: Option<Money>,
    pub amount: Option<Money>,
    pub spot: Option<Spot>,
}

/// What else the page says, against which its values are checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) is_untitled: bool,
    /// Every amount that is spelt out in words.
    pub(crate) in_words: Vec<Money>,
    /// Round-off, and charges or discounts outside the taxable value, which lie between the parts and the total.
    pub(crate) adjustment: Money,
    /// Freight, packing and discounts, which may lie between the lines and the taxable value.
    pub(crate) extras: Vec<Money>,
    /// Tax that is printed with no head.
    pub(crate) unsplit_tax: Option<Money>,
    /// The whole rates of GST that are printed, so 18 for CGST at 9%.
    pub(crate) rates: Vec<Decimal>,
    pub(crate) irn: Option<String>,
    pub(crate) qr: Option<SignedQr>,
    pub(crate) foreign_currency: Option<String>,
    pub(crate) has_hsn: bool,
    pub(crate) has_signature: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    pub kind: DocumentKind,
    pub values: BTreeMap<Field, Value>,
    pub lines: Vec<Line>,
    pub(crate) evidence: Evidence,
}

impl Bill {
    pub fn text(&self, field: Field) -> Option<&str> {
        self.values.get(&field).map(|value| value.text.as_str())
    }

    pub fn amount(&self, field: Field) -> Option<Money> {
        self.text(field)?.parse().ok()
    }

    pub fn date(&self) -> Option<Date> {
        self.text(Field::Date)?.parse().ok()
    }

    pub fn gstin(&self, field: Field) -> Option<Gstin> {
        Gstin::parse(self.text(field)?)
    }

    pub fn tax(&self) -> Heads {
        let [igst, cgst, sgst, cess] = Field::TAXES.map(|field| self.amount(field).unwrap_or_default());
        Heads { igst, cgst, sgst, cess }
    }

    pub fn is_reverse_charge(&self) -> bool {
        self.text(Field::ReverseCharge) == Some("yes")
    }

    pub(crate) fn set(&mut self, field: Field, value: Option<Value>) {
        match value {
            Some(value) => self.values.insert(field, value),
            None => self.values.remove(&field),
        };
    }

    /// The bill as an entry of her books.
    pub fn document(&self) -> Document {
        Document {
            gstin: self.gstin(Field::SupplierGstin),
            name: self.text(Field::SupplierName).map(Into::into),
            kind: match self.kind {
                DocumentKind::CreditNote => Kind::CreditNote,
                DocumentKind::DebitNote => Kind::DebitNote,
                _ => Kind::Invoice,
            },
            number: self.text(Field::Number).map(Into::into),
            date: self.date(),
            taxable: self.amount(Field::Taxable),
            total: self.amount(Field::Total),
            tax: self.tax(),
        }
    }

    /// Describes it for a person, as in `tax invoice KA/412 (Kalpa Arts, 3 Jul 2026)`.
    pub fn described(&self) -> String {
        match (self.kind, self.text(Field::Number)) {
            (DocumentKind::Agreement | DocumentKind::Unknown, _) => self.kind.in_words().into(),
            (kind, None) => format!("{} with no number ({})", kind.in_words(), self.document().supplier()),
            (kind, Some(_)) => format!("{} {}", kind.in_words(), self.document().described()),
        }
    }
}
