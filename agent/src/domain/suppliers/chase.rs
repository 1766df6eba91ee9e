//! Gathers, supplier by supplier, the bills that only the supplier can put right, and words the request.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::LetterLanguage;
use crate::domain::bills::{Bill, Finding};
use crate::domain::gst::{Document, Gstin, Heads, Key, Kind, short_date};
use crate::domain::money::Money;
use crate::domain::reconcile::{Row, Status, Treatment};

/// The findings on a bill that a corrected bill would answer.
const FOR_THE_SUPPLIER: [&str; 3] = ["missing_particular", "number_format", "tax_head"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    NotOnPortal,
    Differs,
    LacksParticular,
}

/// It is stored in letters, so a released name must never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChasedBill {
    pub number: Option<String>,
    pub date: Option<Date>,
    /// The credit that is at stake.
    pub tax: Money,
    pub why: Why,
    /// The two figures that differ, or what the bill lacks.
    pub detail: String,
    pub deadline: Option<Date>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Chase {
    /// It changes whenever the bills do, so that approving it approves what she saw.
    pub id: String,
    pub gstin: Option<Gstin>,
    pub name: String,
    pub bills: Vec<ChasedBill>,
}

fn chased(document: &Document, tax: Money, why: Why, detail: String) -> ChasedBill {
    ChasedBill {
        number: document.number.as_deref().map(Into::into),
        date: document.date,
        tax,
        why,
        detail,
        deadline: document.deadline(),
    }
}

fn differs(books: &Document, portal: &Document) -> bool {
    !books.tax.within(&portal.tax, Money::RUPEE)
}

/// A pair that is still in review is hers to settle first, so it is not chased.
fn of_row<'a>(row: &Row<'a>, covers_several: bool) -> Option<(&'a Document, ChasedBill)> {
    let books = row.books.filter(|books| books.kind != Kind::CreditNote)?;
    match row.portal {
        None if row.treatment == Treatment::NotOnPortal => {
            let tax = Some(row.at_risk.unwrap_or(books.tax.total())).filter(|tax| !tax.is_zero())?;
            Some((books, chased(books, tax, Why::NotOnPortal, String::new())))
        }
        Some(portal) if row.status == Status::Matched && differs(books, portal) && !covers_several => {
            let [over, under] =
                [books.tax - portal.tax, portal.tax - books.tax].map(|it| it.at_least(Heads::default()).total());
            let detail = format!("{} / {}", books.tax.in_words(), portal.tax.in_words());
            Some((portal, chased(books, over.max(under), Why::Differs, detail)))
        }
        _ => None,
    }
}

/// One chase for each supplier, with the most tax at stake first. `bills` are her approved bills, with their findings.
pub(crate) fn chases(rows: &[Row], bills: &[(&Bill, &[Finding])]) -> Vec<Chase> {
    let mut pairs_of: BTreeMap<Key, usize> = BTreeMap::new();
    rows.iter().filter_map(Row::ids).for_each(|(books, _)| *pairs_of.entry(books).or_default() += 1);
    let of_rows = rows.iter().filter_map(|row| {
        let (document, bill) =
            of_row(row, row.books_id.and_then(|id| pairs_of.get(&id)).is_some_and(|count| *count > 1))?;
        Some((document.gstin, row.supplier.clone(), bill))
    });
    let of_bills = bills.iter().filter_map(|(bill, findings)| {
        let lacks = findings.iter().filter(|it| FOR_THE_SUPPLIER.contains(&it.code)).map(|it| it.evidence.as_str());
        let (detail, document) =
            (Some(lacks.collect::<Vec<_>>().join("; ")).filter(|it| !it.is_empty())?, bill.document());
        Some((
            document.gstin,
            document.supplier().to_owned(),
            chased(&document, document.tax.total(), Why::LacksParticular, detail),
        ))
    });
    let mut by_supplier: BTreeMap<String, Chase> = BTreeMap::new();
    for (gstin, name, bill) in of_rows.chain(of_bills) {
        let key = gstin.map_or_else(|| name.to_lowercase(), |gstin| gstin.to_string());
        by_supplier.entry(key).or_insert(Chase { id: String::new(), gstin, name, bills: Vec::new() }).bills.push(bill);
    }
    let with_id = |(key, mut chase): (String, Chase)| {
        chase.bills.sort_by(|a, b| (a.date, &a.number).cmp(&(b.date, &b.number)));
        Chase {
            id: format!("l-{:.10}", Key::of(&format!("{key} {}", serde_json::json!(chase.bills))).to_string()),
            ..chase
        }
    };
    let mut all: Vec<Chase> = by_supplier.into_iter().map(with_id).collect();
    all.sort_by_key(|chase| -chase.tax());
    all
}

/// Whether a month's rows show that the supplier has put this bill right on the portal.
pub(crate) fn is_mended(bill: &ChasedBill, (gstin, name): (Option<Gstin>, &str), rows: &[Row]) -> bool {
    rows.iter().filter(|row| row.status == Status::Matched).any(|row| {
        let Some((books, portal)) = row.books.zip(row.portal) else { return false };
        let is_theirs = gstin.is_some() && [books.gstin, portal.gstin].contains(&gstin) || books.supplier() == name;
        let is_it = books.number.as_deref() == bill.number.as_deref() && books.date == bill.date;
        is_theirs && is_it && (bill.why == Why::NotOnPortal || !differs(books, portal))
    })
}

impl ChasedBill {
    fn line(&self, language: LetterLanguage) -> String {
        let (tax, detail) = (self.tax.rupees(), &self.detail);
        let number = self.number.as_deref().unwrap_or(language.pick("with no number", "बिना नंबर"));
        let date = self.date.map(|date| format!(" ({})", short_date(date))).unwrap_or_default();
        match (self.why, language) {
            (Why::NotOnPortal, LetterLanguage::English) => {
                format!("- Bill {number}{date} is not in our GSTR-2B. Tax at stake: {tax}.")
            }
            (Why::NotOnPortal, LetterLanguage::Hindi) => {
                format!("- बिल {number}{date} हमारे GSTR-2B में नहीं है। अटका हुआ कर: {tax}।")
            }
            (Why::Differs, LetterLanguage::English) => format!(
                "- Bill {number}{date} has different tax in our books and on the portal: {detail}. Tax at stake: {tax}."
            ),
            (Why::Differs, LetterLanguage::Hindi) => {
                format!("- बिल {number}{date} का कर हमारे खाते और पोर्टल में अलग है: {detail}। अटका हुआ कर: {tax}।")
            }
            (Why::LacksParticular, LetterLanguage::English) => {
                format!("- Bill {number}{date} needs correcting: {detail}. Tax at stake: {tax}.")
            }
            (Why::LacksParticular, LetterLanguage::Hindi) => {
                format!("- बिल {number}{date} में सुधार चाहिए: {detail}। अटका हुआ कर: {tax}।")
            }
        }
    }
}

impl Chase {
    /// The tax at stake. A bill that is listed for two reasons counts once, for the larger amount.
    pub fn tax(&self) -> Money {
        let mut by_bill = BTreeMap::new();
        for (at, bill) in self.bills.iter().enumerate() {
            let most =
                by_bill.entry((&bill.number, bill.date, bill.number.is_none().then_some(at))).or_insert(bill.tax);
            *most = bill.tax.max(*most);
        }
        by_bill.into_values().sum()
    }

    /// `own` is her GSTIN, by which the supplier will find her bills.
    pub fn text(&self, language: LetterLanguage, own: Option<Gstin>) -> String {
        let lines = Vec::from_iter(self.bills.iter().map(|bill| bill.line(language))).join("\n");
        let (name, tax) = (&self.name, self.tax().rupees());
        let deadline = self.bills.iter().filter_map(|bill| bill.deadline).min().map(short_date);
        let own = own.map(|own| format!("\nGSTIN {own}")).unwrap_or_default();
        match language {
            LetterLanguage::English => {
                let by =
                    deadline.map(|day| format!(" The last day on which we can claim it is {day}.")).unwrap_or_default();
                format!(
                    "Dear {name},\n\nWe cannot take credit of {tax} until these bills are put right:\n\n{lines}\n\nPlease report or amend them in your next GST return, and send a corrected bill where one is needed.{by}\n\nThank you.{own}"
                )
            }
            LetterLanguage::Hindi => {
                let by = deadline.map(|day| format!(" इसे लेने की आख़िरी तारीख़ {day} है।")).unwrap_or_default();
                format!(
                    "नमस्ते {name},\n\nइन बिलों के ठीक होने तक हम {tax} का क्रेडिट नहीं ले सकते:\n\n{lines}\n\nकृपया इन्हें अपने अगले GST रिटर्न में दिखाएँ या सुधारें, और जहाँ ज़रूरी हो वहाँ सही बिल भेजें।{by}\n\nधन्यवाद।{own}"
                )
            }
        }
    }
}
