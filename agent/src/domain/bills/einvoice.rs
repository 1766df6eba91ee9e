//! E-invoices: their JSON (schema 1.1), their signed QR code and their IRN.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Bill, DocumentKind, Field, Finding, Line, Origin, Severity, Value};
use crate::domain::gst::financial_year;
use crate::domain::money::{Money, parse_decimal};
use crate::support::fingerprint::fingerprint;
use crate::support::words::plain_text;

const TYPES: [(&str, DocumentKind); 3] =
    [("INV", DocumentKind::TaxInvoice), ("CRN", DocumentKind::CreditNote), ("DBN", DocumentKind::DebitNote)];
/// How deep an e-invoice may lie inside the wrappers that portals and programs put round it.
const DEEPEST: usize = 4;

/// The IRN that the portal gives to a document with this supplier, financial year, type and number.
pub(super) fn irn_of(bill: &Bill) -> Option<String> {
    let (code, _) = TYPES.iter().find(|(_, kind)| *kind == bill.kind)?;
    let (gstin, number, year) =
        (bill.text(Field::SupplierGstin)?, bill.text(Field::Number)?, financial_year(bill.date()?));
    Some(fingerprint(format!("{gstin}{year}-{:02}{code}{}", (year + 1) % 100, number.to_uppercase())))
}

/// What a signed token says. Its signature is not checked, since that needs the portal's key.
fn data_of(token: &str) -> Option<Json> {
    let [_, payload, _] = token.trim().split('.').collect::<Vec<_>>()[..] else { return None };
    let claims: Json = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload.trim_end_matches('=')).ok()?).ok()?;
    serde_json::from_str(claims["data"].as_str()?).ok()
}

/// A JSON value as a bill holds it for this field.
fn tidied(field: Field, json: &Json) -> Result<Option<String>, String> {
    if json.is_null() { Ok(None) } else { field.tidy(&plain_text(json)) }
}

fn kind_of(code: &Json) -> Option<DocumentKind> {
    TYPES.iter().find(|(own, _)| code.as_str().is_some_and(|it| it.eq_ignore_ascii_case(own))).map(|(_, kind)| *kind)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SignedQr {
    kind: DocumentKind,
    values: Vec<(Field, String)>,
    irn: String,
}

impl SignedQr {
    /// `None` for any other code, such as one for paying by UPI.
    pub(crate) fn parse(token: &str) -> Option<Self> {
        let data = data_of(token)?;
        let keys = [
            (Field::SupplierGstin, "SellerGstin"),
            (Field::BuyerGstin, "BuyerGstin"),
            (Field::Number, "DocNo"),
            (Field::Date, "DocDt"),
            (Field::Total, "TotInvVal"),
        ];
        let values = keys.into_iter().filter_map(|(field, key)| Some((field, tidied(field, &data[key]).ok()??)));
        Some(Self {
            kind: kind_of(&data["DocTyp"])?,
            values: values.collect(),
            irn: data["Irn"].as_str()?.to_lowercase(),
        })
    }

    /// Confirms the values that it agrees with, and supplies those that were missed or misread. A value that is plainly
    /// printed otherwise stays, for [`SignedQr::findings`] to object to.
    pub(super) fn add_to(self, bill: &mut Bill, may_have_slips: bool) {
        for (field, text) in &self.values {
            let read = bill.values.get(field);
            let is_a_slip = |it: &Value| {
                may_have_slips
                    && *field == Field::Number
                    && it.text.replace('O', "0").replace(['I', 'l'], "1")
                        == text.replace('O', "0").replace(['I', 'l'], "1")
            };
            if read.is_none_or(|it| it.text == *text || it.unsure.is_some() || is_a_slip(it)) {
                bill.set(
                    *field,
                    Some(Value { spot: read.and_then(|it| it.spot), ..Value::from(Origin::EInvoice, text) }),
                );
            }
        }
        (bill.kind, bill.evidence.is_untitled, bill.evidence.has_signature) = (self.kind, false, true);
        bill.evidence.irn = Some(self.irn.clone());
        bill.evidence.qr = Some(self);
    }

    pub(super) fn findings(&self, bill: &Bill) -> Vec<Finding> {
        let rule = "an e-invoice's QR code repeats its main values";
        let differs = |(field, text): &(Field, String)| {
            let printed = bill.text(*field).filter(|printed| !printed.eq_ignore_ascii_case(text))?;
            let evidence = format!("the {} is {printed}, but the QR code says {text}", field.in_words());
            Some(Finding::check("qr", rule, evidence).doubting([*field]))
        };
        let unchecked = Finding::new(
            Severity::Note,
            "qr_unchecked",
            rule,
            "its QR code was read, but the signature in it is not checked".into(),
        );
        self.values.iter().filter_map(differs).chain([unchecked]).collect()
    }

    fn alone(self) -> Bill {
        let mut bill = Bill::default();
        self.add_to(&mut bill, false);
        bill
    }
}

/// Every e-invoice in a JSON file, or in a signed token by itself.
pub(crate) fn bills_in_json(json: &Json) -> Result<Vec<Bill>, String> {
    within(json, DEEPEST)
}

fn within(json: &Json, depth: usize) -> Result<Vec<Bill>, String> {
    let all = |parts: Vec<&Json>| parts.into_iter().map(|part| within(part, depth - 1)).collect::<Result<Vec<_>, _>>();
    match json {
        _ if json.get("DocDtls").is_some() => Ok(vec![bill_of(json)?]),
        _ if depth == 0 => Ok(Vec::new()),
        Json::Array(list) => Ok(all(list.iter().collect())?.concat()),
        // The portal's reply holds the whole invoice and its QR code, and the first says all that the second does.
        Json::Object(keys) => {
            match ["SignedInvoice", "SignedQRCode"].iter().find_map(|key| keys.get(*key).filter(|it| it.is_string())) {
                Some(token) => within(token, depth),
                None => Ok(all(keys.values().collect())?.concat()),
            }
        }
        Json::String(text) => match SignedQr::parse(text) {
            Some(qr) => Ok(vec![qr.alone()]),
            None => data_of(text)
                .or_else(|| serde_json::from_str(text).ok())
                .map_or(Ok(Vec::new()), |it| within(&it, depth - 1)),
        },
        _ => Ok(Vec::new()),
    }
}

fn bill_of(json: &Json) -> Result<Bill, String> {
    let code = &json["DocDtls"]["Typ"];
    let kind = kind_of(code).ok_or_else(|| format!("its DocDtls.Typ is {code}, where INV, CRN or DBN is needed"))?;
    let mut bill = Bill { kind, ..Bill::default() };
    let keys = [
        (Field::SupplierName, "SellerDtls", "LglNm"),
        (Field::SupplierGstin, "SellerDtls", "Gstin"),
        (Field::BuyerName, "BuyerDtls", "LglNm"),
        (Field::BuyerGstin, "BuyerDtls", "Gstin"),
        (Field::PlaceOfSupply, "BuyerDtls", "Pos"),
        (Field::Number, "DocDtls", "No"),
        (Field::Date, "DocDtls", "Dt"),
        (Field::Taxable, "ValDtls", "AssVal"),
        (Field::Igst, "ValDtls", "IgstVal"),
        (Field::Cgst, "ValDtls", "CgstVal"),
        (Field::Sgst, "ValDtls", "SgstVal"),
        (Field::Cess, "ValDtls", "CesVal"),
        (Field::Total, "ValDtls", "TotInvVal"),
    ];
    for (field, part, key) in keys {
        let text = tidied(field, &json[part][key]).map_err(|problem| format!("in {part}.{key}, {problem}"))?;
        bill.set(field, text.map(|text| Value::from(Origin::EInvoice, text)));
    }
    let is_reverse = json["TranDtls"]["RegRev"].as_str().map(|it| if it == "Y" { "yes" } else { "no" });
    bill.set(Field::ReverseCharge, is_reverse.map(|it| Value::from(Origin::EInvoice, it)));
    let order = json["RefDtls"]["ContrDtls"][0]["PORefr"].as_str();
    bill.set(Field::OrderNumber, order.map(|it| Value::from(Origin::EInvoice, it)));

    let money = |json: &Json| plain_text(json).parse::<Money>().ok();
    let items = json["ItemList"].as_array().map_or(&[][..], Vec::as_slice);
    let line = |item: &Json| Line {
        description: item["PrdDesc"].as_str().or(item["HsnCd"].as_str()).unwrap_or_default().into(),
        hsn: item["HsnCd"].as_str().map(Into::into),
        quantity: parse_decimal(&plain_text(&item["Qty"])).map(|it| it.normalize()),
        price: money(&item["UnitPrice"]),
        amount: money(&item["AssAmt"]),
        spot: None,
    };
    bill.lines = items.iter().map(line).collect();
    let [round_off, charges, state_cess, discount] =
        ["RndOffAmt", "OthChrg", "StCesVal", "Discount"].map(|key| money(&json["ValDtls"][key]).unwrap_or_default());
    let on_lines: Money = items.iter().filter_map(|item| money(&item["OthChrg"])).sum();
    let evidence = &mut bill.evidence;
    evidence.adjustment = round_off + charges + on_lines + state_cess - discount;
    evidence.rates = items.iter().filter_map(|item| parse_decimal(&plain_text(&item["GstRt"]))).collect();
    evidence.rates.sort();
    evidence.rates.dedup();
    evidence.irn = json["Irn"].as_str().map(str::to_lowercase).filter(|irn| irn.len() == 64);
    (evidence.has_hsn, evidence.has_signature) = (items.iter().any(|item| item["HsnCd"].is_string()), true);
    Ok(bill)
}
