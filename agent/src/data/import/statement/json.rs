//! GSTR-2B as the portal's JSON, in the item-level layout or the flat one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use rust_decimal::Decimal;
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Part, SummaryLine};
use crate::data::import::json_problem;
use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Document, Entry, Gstin, Heads, Kind, Original, Period, Source, Standing};
use crate::domain::money::Money;

/// The statement, or one of the wrappers that the portal and API providers put round it.
#[derive(Deserialize)]
struct Layer<'a> {
    #[serde(borrow)]
    data: Option<Box<Layer<'a>>>,
    gstin: Option<String>,
    rtnprd: Option<String>,
    docdata: Option<Sections>,
    #[serde(rename = "docRejdata")]
    rejected: Option<Sections>,
    #[serde(borrow)]
    itcsumm: Option<Nested<'a>>,
    fc: Option<Value>,
    #[serde(alias = "errors", alias = "errorCode", alias = "error_cd")]
    error: Option<Value>,
    #[serde(alias = "error_msg")]
    message: Option<Value>,
    /// Only GSTR-2A and GSTR-1 have these keys at the top level, so they show that the file is the wrong form.
    fp: Option<IgnoredAny>,
    b2b: Option<IgnoredAny>,
}

type Nested<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn read(text: &str) -> Result<Part, String> {
    let mut layer: Layer = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => "ends in the middle; download it again".to_owned(),
        false => format!("is not a GSTR-2B that can be read: {}", json_problem(&error)),
    })?;
    let mut complaint = None;
    while layer.docdata.is_none() && layer.itcsumm.is_none() && layer.rejected.is_none() {
        complaint = layer.error.take().or(layer.message.take()).or(complaint);
        layer = match (layer.data.take(), &complaint) {
            (Some(inner), _) => *inner,
            _ if layer.fp.is_some() || layer.b2b.is_some() => {
                return Err("is a GSTR-2A (or GSTR-1), not a GSTR-2B; download the GSTR-2B for that period".into());
            }
            (None, Some(error)) => {
                return Err(format!(
                    "is an error message from the portal, not a statement: {error}; download it again"
                ));
            }
            (None, None) if layer.fc.is_some() => break,
            (None, None) => return Err("is not a GSTR-2B: it has neither docdata nor itcsumm".into()),
        };
    }
    let rejected = layer
        .rejected
        .map(|sections| sections.0.into_iter().map(|entry| Entry { standing: Standing::Rejected, ..entry }));
    let mut entries = layer.docdata.map(|sections| sections.0);
    if let Some(rejected) = rejected {
        entries.get_or_insert_default().extend(rejected);
    }
    let period = layer
        .rtnprd
        .map(|text| Period::parse(&text).ok_or_else(|| format!("has the period {text:?}, which is not MMYYYY")))
        .transpose()?;
    let buckets = layer.itcsumm.filter(|buckets| !buckets.is_empty());
    let summary_of = |bucket: &str| {
        let lines = buckets.as_ref().map(|buckets| summary(buckets, bucket));
        lines.transpose().map_err(|error| format!("has a summary that cannot be read: {error}"))
    };
    Ok(Part {
        gstin: layer.gstin.as_deref().and_then(Gstin::parse),
        period,
        entries,
        summary: summary_of("itcavl")?,
        reversals: summary_of("itcrev")?.unwrap_or_default(),
        parts: layer.fc.and_then(|count| count.to_string().trim_matches('"').parse().ok()),
        ..Part::default()
    })
}

/// Reads one bucket of the summary, whose amounts are nested by bucket, group, section and tax head, in that order.
fn summary(buckets: &Nested, bucket: &str) -> serde_json::Result<Vec<SummaryLine>> {
    let objects = |value: &RawValue| -> serde_json::Result<Vec<(String, Box<RawValue>)>> {
        let fields: Nested = serde_json::from_str(value.get())?;
        Ok(fields
            .into_iter()
            .filter(|(_, inner)| inner.get().starts_with('{'))
            .map(|(key, inner)| (key, inner.to_owned()))
            .collect())
    };
    let mut lines = Vec::new();
    for (group, totals) in buckets.get(bucket).map(|bucket| objects(bucket)).transpose()?.unwrap_or_default() {
        let line = |section: Option<&str>, value: &RawValue| -> serde_json::Result<SummaryLine> {
            let source = match (group.as_str(), section.unwrap_or("")) {
                ("revsup", _) | (_, "cdnrrev" | "cdnrarev") => Source::ReverseCharge,
                ("isdsup", _) | (_, "isd" | "isda") => Source::Distributor,
                ("imports", _) => Source::Import,
                _ => Source::Other,
            };
            let is_amendment =
                section.map(|section| section.ends_with('a') || matches!(section, "cdnrarev" | "impgasez"));
            Ok(SummaryLine {
                source,
                is_credit_note: group == "othersup",
                is_amendment,
                tax: serde_json::from_str::<Record>(value.get())?.heads().unwrap_or_default(),
            })
        };
        match objects(&totals)?.as_slice() {
            [] => lines.push(line(None, &totals)?),
            sections => sections
                .iter()
                .try_for_each(|(section, value)| line(Some(section), value).map(|line| lines.push(line)))?,
        }
    }
    Ok(lines)
}

/// An amount parsed from the JSON text itself, so that it never passes through floating point.
#[derive(Clone, Copy)]
struct Amount(Money);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        let scientific =
            |error| Decimal::from_scientific(text).ok().and_then(|value| value.to_string().parse().ok()).ok_or(error);
        if text.is_empty() {
            Ok(Self(Money::ZERO))
        } else {
            text.parse().or_else(scientific).map(Self).map_err(D::Error::custom)
        }
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A supplier's block, a document or an item: they share their keys, and each section uses some.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    ctin: Option<Text<'a>>,
    trdnm: Option<Text<'a>>,
    #[serde(alias = "nt", alias = "doclist", alias = "boe")]
    inv: Option<Documents>,
    #[serde(alias = "ntnum", alias = "docnum", alias = "boenum")]
    inum: Option<&'a RawValue>,
    #[serde(alias = "docdt", alias = "boedt")]
    dt: Option<Text<'a>>,
    #[serde(alias = "ontnum", alias = "odocnum")]
    oinum: Option<&'a RawValue>,
    #[serde(alias = "ontdt", alias = "odocdt")]
    oidt: Option<Text<'a>>,
    #[serde(alias = "doctyp")]
    typ: Option<Text<'a>>,
    rev: Option<Text<'a>>,
    #[serde(alias = "itcelg")]
    itcavl: Option<Text<'a>>,
    isamd: Option<Text<'a>>,
    ims_status: Option<Text<'a>>,
    itc_red_req: Option<Text<'a>>,
    val: Option<Amount>,
    txval: Option<Amount>,
    igst: Option<Amount>,
    cgst: Option<Amount>,
    sgst: Option<Amount>,
    cess: Option<Amount>,
    decl_igst: Option<Amount>,
    decl_cgst: Option<Amount>,
    decl_sgst: Option<Amount>,
    decl_cess: Option<Amount>,
    items: Option<Vec<Record<'a>>>,
    idt: Option<IgnoredAny>,
}

fn heads(amounts: [Option<Amount>; 4]) -> Option<Heads> {
    let [igst, cgst, sgst, cess] = amounts.map(|amount| amount.map_or(Money::ZERO, |amount| amount.0));
    amounts.iter().any(Option::is_some).then_some(Heads { igst, cgst, sgst, cess })
}

fn is(flag: &Option<Text>, value: &str) -> bool {
    flag.as_ref().is_some_and(|flag| flag.0.eq_ignore_ascii_case(value))
}

/// A number that some tools write without its quotation marks.
fn number(raw: Option<&RawValue>) -> Option<CompactString> {
    let text = raw?.get();
    let plain = if text.contains('\\') {
        serde_json::from_str::<String>(text).ok()?.into()
    } else {
        CompactString::from(text.trim_matches('"'))
    };
    Some(plain).filter(|number| !number.is_empty())
}

impl Record<'_> {
    fn heads(&self) -> Option<Heads> {
        heads([self.igst, self.cgst, self.sgst, self.cess])
    }

    /// The supplier and the section are filled in later, since JSON keys come in any order.
    fn entry(&self) -> Result<Entry, String> {
        let named = || number(self.inum).unwrap_or_else(|| "with no number".into());
        let date = |text: &Text| {
            parse_date(&text.0, DateOrder::DayFirst)
                .ok_or_else(|| format!("the document {} has the date {:?}", named(), text.0))
        };
        if self.idt.is_some() && self.dt.is_none() {
            return Err("its documents are those of a GSTR-2A; download the GSTR-2B".into());
        }
        let items = self.items.as_deref().unwrap_or_default();
        let taxable = self
            .txval
            .map(|amount| amount.0)
            .or_else(|| items.iter().filter_map(|item| item.txval).map(|amount| amount.0).reduce(|a, b| a + b));
        let tax = self.heads().unwrap_or_else(|| items.iter().filter_map(Record::heads).sum());
        let kind = if is(&self.typ, "C") || is(&self.typ, "ISDC") {
            Kind::CreditNote
        } else if is(&self.typ, "D") {
            Kind::DebitNote
        } else {
            Kind::Invoice
        };
        let declared = if is(&self.itc_red_req, "N") {
            Some(Heads::default())
        } else {
            heads([self.decl_igst, self.decl_cgst, self.decl_sgst, self.decl_cess])
        };
        let amends = match (self.oinum, is(&self.isamd, "Y")) {
            (None, false) => None,
            _ => Some(Box::new(Original {
                number: number(self.oinum.or(self.inum)),
                date: self.oidt.as_ref().or(self.dt.as_ref()).map(date).transpose()?,
            })),
        };
        Ok(Entry {
            document: Document {
                kind,
                number: number(self.inum),
                date: Some(date(self.dt.as_ref().ok_or_else(|| format!("the document {} has no date", named()))?)?),
                taxable,
                total: self.val.map(|amount| amount.0),
                tax,
                ..Document::default()
            },
            source: if is(&self.rev, "Y") { Source::ReverseCharge } else { Source::Other },
            standing: if is(&self.ims_status, "R") {
                Standing::Rejected
            } else if is(&self.itcavl, "N") {
                Standing::Ineligible
            } else {
                Standing::Available
            },
            period: None,
            amends,
            declared: declared.filter(|declared| kind == Kind::CreditNote && *declared != tax).map(Box::new),
        })
    }
}

/// A list of documents, or of suppliers' blocks of documents. Each record is converted to a compact `Entry` as it is
/// read, so that a million of them fit in memory.
struct Documents(Vec<Entry>);

impl<'de> Deserialize<'de> for Documents {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Documents {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of documents")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut records: A) -> Result<Self, A::Error> {
        while let Some(mut record) = records.next_element::<Record>()? {
            let first = self.0.len();
            match record.inv.take() {
                Some(Self(mut documents)) => self.0.append(&mut documents),
                None => self.0.push(record.entry().map_err(A::Error::custom)?),
            }
            if let Some(Text(ctin)) = &record.ctin {
                let gstin = Gstin::parse(ctin).ok_or_else(|| A::Error::custom(format!("{ctin:?} is not a GSTIN")))?;
                let name: Option<Arc<str>> =
                    record.trdnm.as_ref().map(|name| name.0.trim()).filter(|name| !name.is_empty()).map(Arc::from);
                self.0[first..]
                    .iter_mut()
                    .for_each(|entry| (entry.document.gstin, entry.document.name) = (Some(gstin), name.clone()));
            }
        }
        Ok(self)
    }
}

/// An object of sections. The reversal section nests another, sometimes inside a list.
struct Sections(Vec<Entry>);

impl<'de> Deserialize<'de> for Sections {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Sections {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the sections of a GSTR-2B")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(Self(entries)) = list.next_element()? {
            self.0.extend(entries);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut sections: A) -> Result<Self, A::Error> {
        while let Some(section) = sections.next_key::<String>()? {
            let source = match section.as_str() {
                "itcrev" => {
                    let reversals = sections.next_value::<Option<Self>>()?.into_iter().flat_map(|inner| inner.0);
                    self.0.extend(reversals.map(|entry| Entry { standing: Standing::Reversal, ..entry }));
                    continue;
                }
                "b2b" | "b2ba" | "cdnr" | "cdnra" | "dnr" | "dnra" | "ecom" | "ecoma" => None,
                "isd" | "isda" => Some(Source::Distributor),
                "impg" | "impga" | "impgsez" | "impgasez" | "impgseza" => Some(Source::Import),
                _ if sections.next_value::<&RawValue>()?.get().len() <= "null".len() => continue,
                _ => {
                    return Err(A::Error::custom(format!(
                        "it has a section {section:?} that this Munshi does not know, so its total would be wrong"
                    )));
                }
            };
            let mut entries = sections.next_value::<Option<Documents>>()?.map_or(Vec::new(), |documents| documents.0);
            for entry in &mut entries {
                entry.source = source.unwrap_or(entry.source);
                if section.starts_with("cdnr") && entry.document.kind == Kind::Invoice {
                    return Err(A::Error::custom("a note is marked neither C (credit) nor D (debit)"));
                }
                if entry.amends.is_none() && (section.ends_with('a') || section == "impgasez") {
                    entry.amends =
                        Some(Box::new(Original { number: entry.document.number.clone(), date: entry.document.date }));
                }
            }
            if self.0.len() < entries.len() {
                std::mem::swap(&mut self.0, &mut entries);
            }
            self.0.append(&mut entries);
        }
        Ok(self)
    }
}
