//! Reads her download from the portal's Invoice Management System.

use std::path::Path;

use serde_json::{Map, Value};

use super::text::{decode, read_bytes};
use super::zip::Zip;
use super::{Limit, json_problem};
use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Document, Gstin, Heads, Kind};
use crate::domain::ims::ImsRecord;
use crate::domain::money::Money;
use crate::support::file_error::FileError;
use crate::support::words::plain_text;

const SECTIONS: [(&str, Kind); 8] = [
    ("b2b", Kind::Invoice),
    ("b2ba", Kind::Invoice),
    ("ecom", Kind::Invoice),
    ("ecoma", Kind::Invoice),
    ("b2bdn", Kind::DebitNote),
    ("b2bdna", Kind::DebitNote),
    ("b2bcn", Kind::CreditNote),
    ("b2bcna", Kind::CreditNote),
];

#[derive(Default)]
pub struct ImsDownload {
    pub(crate) gstin: Option<Gstin>,
    pub(crate) records: Vec<ImsRecord>,
    /// The lists that it holds and Munshi does not act on, such as imports.
    pub(crate) other_sections: Vec<String>,
}

pub fn read_ims(path: &Path) -> Result<ImsDownload, FileError> {
    let bytes = read_bytes(path, Limit::LIST)?;
    let zipped =
        Zip::open(path, &bytes)?.map(|mut zip| zip.files(Limit::LIST, &|name| name.ends_with(".json"))).transpose()?;
    let mut download = ImsDownload::default();
    for bytes in zipped.map_or(vec![bytes], |files| files.into_iter().map(|(_, bytes)| bytes).collect()) {
        let not_json = |error| {
            FileError::new(
                path,
                format!("is not JSON ({}); download IMS as JSON, for the offline tool", json_problem(&error)),
            )
        };
        download.add(&serde_json::from_str(&decode(path, bytes)?).map_err(not_json)?).map_err(FileError::of(path))?;
    }
    Some(download)
        .filter(|it| !it.records.is_empty())
        .ok_or_else(|| FileError::new(path, "holds no IMS record; give the download from IMS"))
}

impl ImsDownload {
    /// The lists lie inside one or more wrappers, which differ between the portal and the programs that fetch it.
    fn add(&mut self, json: &Value) -> Result<(), String> {
        for (key, value) in json.as_object().into_iter().flatten() {
            match (value, SECTIONS.iter().find(|(section, _)| key.eq_ignore_ascii_case(section))) {
                (Value::Array(rows), Some((section, kind))) => {
                    for (row, number) in rows.iter().zip(1..) {
                        let as_given = row.as_object().cloned().unwrap_or_default();
                        let document = document_of(&as_given, *kind)
                            .map_err(|problem| format!("record {number} of {section} {problem}"))?;
                        self.records.push(ImsRecord { section: (*section).into(), as_given, document });
                    }
                }
                (Value::Array(rows), None) if !rows.is_empty() => self.other_sections.push(key.clone()),
                (Value::String(text), _) if ["rtin", "gstin"].contains(&key.as_str()) => {
                    self.gstin = Gstin::parse(text)
                }
                _ => self.add(value)?,
            }
        }
        Ok(())
    }
}

fn document_of(row: &Map<String, Value>, kind: Kind) -> Result<Document, String> {
    if row.contains_key("ctin") {
        return Err("is from a GSTR-2B; give the download from IMS".into());
    }
    let text = |keys: &[&str]| keys.iter().find_map(|key| row.get(*key).filter(|it| !it.is_null())).map(plain_text);
    let need = |keys: &[&str]| text(keys).ok_or_else(|| format!("has no {}; download it again", keys[0]));
    let bad = |text: &str, what: &str| format!("has {text:?}, which is not {what}; download it again");
    let money = |key: &str| text(&[key]).map(|it| it.parse::<Money>().map_err(|_| bad(&it, "an amount"))).transpose();
    let (gstin, date) = (need(&["stin"])?, need(&["idt", "nt_dt"])?);
    let [igst, cgst, sgst, cess] =
        ["iamt", "camt", "samt", "cess"].map(|key| money(key).map(Option::unwrap_or_default));
    Ok(Document {
        gstin: Some(Gstin::parse(&gstin).ok_or_else(|| bad(&gstin, "a GSTIN"))?),
        name: text(&["tradenm"]).map(Into::into),
        kind,
        number: Some(need(&["inum", "nt_num"])?.into()),
        date: Some(parse_date(&date, DateOrder::DayFirst).ok_or_else(|| bad(&date, "a date"))?),
        taxable: money("txval")?,
        total: money("val")?,
        tax: Heads { igst: igst?, cgst: cgst?, sgst: sgst?, cess: cess? },
    })
}
