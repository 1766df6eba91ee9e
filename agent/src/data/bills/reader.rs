//! Reads a file's documents by rules, and goes back to OCR for the fields that fail their checks.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::file::{BillFile, Contents};
use super::{Ocr, picture};
use crate::domain::bills::read::{documents_in, read};
use crate::domain::bills::{Bill, DocumentKind, Field, Page, SignedQr, Term, TextSource};
use crate::domain::gst::Gstin;
use crate::support::file_error::FileError;

/// A page with fewer letters than this is a picture, perhaps with a scanner's stamp on it.
const FEWEST_LETTERS: usize = 60;
const MOST_READ_AGAIN: usize = 12;

/// One document of a file. It is stored as JSON, so a released name must never change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadDocument {
    pub bill: Bill,
    pub pages: Vec<Page>,
    /// For an agreement, what it says on each topic.
    pub terms: Vec<Term>,
    /// What kept it from being read as well as it might have been.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub struct Reader {
    pub ocr: Option<Ocr>,
    /// Her GSTIN, if it is known.
    pub own: Option<Gstin>,
    pub today: Date,
}

impl Reader {
    pub(crate) fn doubts(&self, bill: &Bill) -> BTreeMap<Field, String> {
        bill.doubts(&bill.findings(self.own, self.today))
    }

    pub async fn read(&self, file: &BillFile) -> Result<Vec<ReadDocument>, FileError> {
        let document = |bill, pages| ReadDocument { bill, pages, terms: Vec::new(), warnings: Vec::new() };
        if let Contents::EInvoices(bills) = &file.contents {
            return Ok(bills.iter().map(|bill| document(bill.clone(), Vec::new())).collect());
        }
        let mut pages = file.pages();
        for page in pages.iter_mut().filter(|page| is_a_scan(page)) {
            *page = self.by_ocr(file, page).await?;
        }
        let mut documents = Vec::new();
        for pages in documents_in(pages) {
            let by_text = read(&pages, None, self.own);
            let qr = self.qr(file, &pages, &by_text)?;
            if qr.is_none() && pages.iter().all(|page| page.phrases.is_empty()) {
                break;
            }
            let bill = if qr.is_some() { read(&pages, qr, self.own) } else { by_text };
            documents.push(self.repaired(file, document(bill, pages)).await?);
        }
        Some(documents)
            .filter(|it| !it.is_empty())
            .ok_or_else(|| FileError::new(&file.path, "has no text that can be read; scan it again"))
    }

    /// Reads the pages of a case, which has no picture to go back to.
    pub fn read_pages(&self, pages: Vec<Page>) -> ReadDocument {
        ReadDocument { bill: read(&pages, None, self.own), pages, terms: Vec::new(), warnings: Vec::new() }
    }

    async fn by_ocr(&self, file: &BillFile, page: &Page) -> Result<Page, FileError> {
        let missing = || format!("page {} is a scan or a photo, which needs OCR; {}", page.number, Ocr::HOW_TO_INSTALL);
        let ocr = self.ocr.as_ref().ok_or_else(|| FileError::new(&file.path, missing()))?;
        match file.picture(page.number)? {
            Some(picture) => ocr.read(&picture, page).await.map_err(FileError::of(&file.path)),
            None => Ok(page.clone()),
        }
    }

    /// Drawing a page takes longer than reading its text, so a PDF is searched for a QR code only if it names an IRN.
    fn qr(&self, file: &BillFile, pages: &[Page], bill: &Bill) -> Result<Option<SignedQr>, FileError> {
        let names_an_irn =
            |page: &Page| page.phrases.iter().any(|it| it.text.starts_with("IRN") || it.text.contains("e-Invoice"));
        for page in pages
            .iter()
            .filter(|it| bill.kind != DocumentKind::Agreement && (it.source == TextSource::Ocr || names_an_irn(it)))
        {
            if let Some(qr) = file.picture(page.number)?.and_then(|picture| picture::signed_qr(&picture)) {
                return Ok(Some(qr));
            }
        }
        Ok(None)
    }

    /// Goes back to OCR once. A new reading is kept only if fewer of its fields are doubtful.
    async fn repaired(&self, file: &BillFile, mut document: ReadDocument) -> Result<ReadDocument, FileError> {
        let (doubts, qr) = (self.doubts(&document.bill), document.bill.evidence.qr.clone());
        let is_scanned = document.pages.iter().any(|page| page.source == TextSource::Ocr);
        let hides_text = |page: &Page| matches!(page.source, TextSource::Partial | TextSource::Unknown);
        let may_hide_text = matches!(file.contents, Contents::Pdf(..)) && document.pages.iter().any(hides_text);
        if doubts.is_empty() && document.bill.kind != DocumentKind::Unknown || !is_scanned && !may_hide_text {
            return Ok(document);
        }
        let Some(ocr) = &self.ocr else {
            document
                .warnings
                .push(format!("part of it may be a picture, which OCR could read; {}", Ocr::HOW_TO_INSTALL));
            return Ok(document);
        };
        if may_hide_text {
            let mut pages = document.pages.clone();
            for page in pages.iter_mut().filter(|page| hides_text(page)) {
                *page = self.by_ocr(file, page).await?;
            }
            self.take_the_better_parts(&mut document, read(&pages, qr, self.own), pages);
            return Ok(document);
        }
        for at in 0..document.pages.len() {
            let page = &document.pages[at];
            let spots = Vec::from_iter(doubts.keys().filter_map(|field| document.bill.values.get(field)?.spot));
            let is_doubted = |at: &usize| {
                let own = page.phrases[*at].spot;
                spots.iter().any(|it| {
                    it.page == own.page && it.overlap(own) > 0.0 && it.top <= own.top && own.bottom <= it.bottom
                })
            };
            let doubted: Vec<usize> = (0..page.phrases.len()).filter(is_doubted).take(MOST_READ_AGAIN).collect();
            let Some(picture) = doubted.first().map(|_| file.picture(page.number)).transpose()?.flatten() else {
                continue;
            };
            let again = ocr.read_again(&picture, page, &doubted).await.map_err(FileError::of(&file.path))?;
            for (index, phrase) in doubted.into_iter().zip(again) {
                let mut pages = document.pages.clone();
                pages[at].phrases[index] = phrase;
                let bill = read(&pages, qr.clone(), self.own);
                if self.doubts(&bill).len() < self.doubts(&document.bill).len()
                    && bill.values.len() >= document.bill.values.len()
                {
                    (document.bill, document.pages) = (bill, pages);
                }
            }
        }
        Ok(document)
    }

    /// The PDF's own text is exact where it exists, so only its doubtful fields give way to OCR's.
    fn take_the_better_parts(&self, document: &mut ReadDocument, by_ocr: Bill, pages: Vec<Page>) {
        let (own, theirs) = (self.doubts(&document.bill), self.doubts(&by_ocr));
        let of_amounts = |doubts: &BTreeMap<Field, String>| doubts.keys().filter(|field| field.is_amount()).count();
        let lacks_a_total = document.bill.text(Field::Total).is_none();
        let is_better =
            of_amounts(&theirs) < of_amounts(&own) || lacks_a_total || document.bill.kind == DocumentKind::Unknown;
        let mut merged = if is_better { by_ocr.clone() } else { document.bill.clone() };
        for field in Field::ALL.into_iter().filter(|field| !field.is_amount()) {
            let [exact, seen] = [&document.bill, &by_ocr].map(|bill| bill.values.get(&field).cloned());
            let gives_way = own.contains_key(&field) && !theirs.contains_key(&field);
            merged.set(field, if gives_way { seen } else { exact.or(seen) });
        }
        if merged != document.bill {
            (document.bill, document.pages) = (merged, pages);
        }
    }
}

fn is_a_scan(page: &Page) -> bool {
    let letters: usize =
        page.phrases.iter().map(|it| it.text.chars().filter(char::is_ascii_alphanumeric).count()).sum();
    page.source == TextSource::Partial && letters < FEWEST_LETTERS
}
