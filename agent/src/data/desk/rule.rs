//! Records the owner's decisions about a document, a pair, a supplier or a product as facts in memory.

use super::{Desk, DeskError, Month, Person, reason_sentence};
use crate::data::store::{Entry, MUNSHI};
use crate::domain::columns::Columns;
use crate::domain::gst::{Document, Gstin, Key, Kind};
use crate::domain::judgment::{Judgment, PairVerdict};
use crate::domain::memory::{Fact, Level, Said};
use crate::domain::reconcile::{Row, Status, Treatment};
use crate::domain::sales::{Intent, Reading};

#[derive(Clone, Copy, Debug)]
pub enum Ruling<'a> {
    /// Accepts a proposed pair, or makes a new one. With `always`, the books' name for the supplier is also remembered
    /// as meaning the portal's GSTIN.
    Same {
        books: Key,
        portal: Key,
        always: bool,
    },
    Different {
        books: Key,
        portal: Key,
        reason: &'a str,
    },
    Blocked {
        document: Key,
        reason: &'a str,
    },
    Held {
        document: Key,
        reason: &'a str,
    },
}

impl Row<'_> {
    /// If the books do not give this supplier's GSTIN correctly, returns what they call the supplier and the right
    /// GSTIN.
    pub fn unresolved_supplier(&self) -> Option<(String, Gstin)> {
        unresolved(self.books?, self.portal?)
    }
}

fn unresolved(books: &Document, portal: &Document) -> Option<(String, Gstin)> {
    let right = portal.gstin.filter(|right| books.gstin != Some(*right))?;
    let by_name = books.name.as_deref().filter(|_| !books.gstin.is_some_and(Gstin::is_valid));
    Some((by_name.map(str::to_owned).or(books.gstin.map(|typed| typed.to_string()))?, right))
}

fn mistaken(problem: impl Into<String>) -> DeskError {
    DeskError::Mistaken(problem.into())
}

impl Month {
    /// Finds a document of this month, or one that an earlier claim settled.
    pub fn row_of(&self, key: Key) -> Result<Row<'_>, DeskError> {
        let all = self.rows().chain(self.reconciliation.settled_rows());
        let holding = all.filter(|row| row.books_id == Some(key) || row.portal_id == Some(key));
        // A document that is listed again has a row of its own, which says no more than that.
        let found = holding.min_by_key(|row| {
            row.status != Status::Review && row.ids().is_none() && row.treatment == Treatment::AlreadyClaimed
        });
        found.ok_or_else(|| mistaken(format!("document {key} is not in this month's files; look at the month again")))
    }

    /// Returns what Munshi had said about a pair, and whether the owner's verdict `same` contradicts it.
    fn earlier_opinion(&self, row: &Row, (books, portal): (Key, Key), same: bool) -> (Option<Said>, bool) {
        let said = match (self.memory.on_pair(books, portal), row.level, &row.advice) {
            (Some(Fact::Pair { said, .. }), ..) => *said,
            // The owner made this pair herself, so Munshi had no opinion of it.
            _ if row.ids() != Some((books, portal)) => return (None, same),
            (_, Some(level), _) => {
                Some(Said { level, same: true, put_to_her: row.status == Status::Review || self.is_spot_check(row) })
            }
            (.., Some(advice)) if advice.verdict != PairVerdict::Unsure => Some(Said {
                level: Level::of_advice(advice.confidence),
                same: advice.verdict == PairVerdict::Same,
                put_to_her: true,
            }),
            _ => None,
        };
        // Even when Munshi gave no opinion it had proposed the pair, so "different" counts as a correction.
        (said, said.is_none_or(|said| said.same) != same)
    }

    /// Converts a ruling into the facts to remember, each with its sentence for the audit log.
    fn facts(&self, ruling: Ruling, person: &Person) -> Result<Vec<(Fact, String)>, DeskError> {
        let (period, month) = (self.reconciliation.period, self.reconciliation.period.in_words());
        let named = |key: Key| -> Result<(Row, Document), DeskError> {
            let row = self.row_of(key)?;
            let document = if row.books_id == Some(key) { row.books } else { row.portal }.cloned().unwrap_or_default();
            Ok((row, document))
        };
        let (books, portal, same, ending) = match ruling {
            Ruling::Same { books, portal, .. } => (books, portal, true, "are the same document.".to_owned()),
            Ruling::Different { books, portal, reason } => {
                (books, portal, false, format!("are different documents. {}", reason_sentence(reason)?))
            }
            Ruling::Blocked { document, reason } => {
                let (row, blocked) = named(document)?;
                let partner = row.portal_id.filter(|_| row.status == Status::Matched || row.books_id != Some(document));
                let own_books = row.books.filter(|_| row.status == Status::Matched || row.books_id == Some(document));
                let (what, also) = (
                    blocked.described(),
                    partner.into_iter().chain(own_books.and_then(Document::stable_key)).collect(),
                );
                let text = format!(
                    "{person} marked the credit on {what} as blocked, in {month}. {}",
                    reason_sentence(reason)?
                );
                return Ok(vec![(Fact::Blocked { document, also }, text)]);
            }
            Ruling::Held { document, reason } => {
                let (row, held) = named(document)?;
                let document = row.portal_id.filter(|_| held.kind != Kind::CreditNote);
                let document =
                    document.ok_or_else(|| mistaken("only a bill that is on the portal can be left for next month"))?;
                let text = format!(
                    "{person} left {} out of {month}, for a later month. {}",
                    held.described(),
                    reason_sentence(reason)?
                );
                return Ok(vec![(Fact::Held { document, period }, text)]);
            }
        };
        let ((books_row, ours), (row, theirs)) = (named(books)?, named(portal)?);
        if books_row.books_id != Some(books) || row.portal_id != Some(portal) {
            return Err(mistaken("a pair is one entry of the books and one of the portal, in that order"));
        }
        if same && (ours.kind == Kind::CreditNote) != (theirs.kind == Kind::CreditNote) {
            return Err(mistaken("a credit note and a bill cannot be the same document"));
        }
        let is_spent = books_row.treatment == Treatment::AlreadyClaimed && row.ids() != Some((books, portal));
        if same && is_spent && !self.reconciliation.can_also_cover(books, &theirs) {
            return Err(DeskError::Refused(format!("{} is in an earlier claim", ours.described())));
        }
        let (said, is_correction) = self.earlier_opinion(&row, (books, portal), same);
        let text = format!(
            "{person} said, in {month}, that {} in the books and {} on the portal {ending}",
            ours.described(),
            theirs.described()
        );
        let supplier = unresolved(&ours, &theirs).filter(|_| matches!(ruling, Ruling::Same { always: true, .. }));
        let lesson = is_correction.then(|| Box::new([ours, theirs]));
        let pair = (Fact::Pair { books, portal, same, said, lesson }, text);
        Ok([pair].into_iter().chain(supplier.map(|(name, gstin)| supplier_fact(&name, gstin, person))).collect())
    }
}

fn supplier_fact(name: &str, gstin: Gstin, person: &Person) -> (Fact, String) {
    let text = format!("{person} said that “{name}” in the books is the supplier with the GSTIN {gstin}.");
    (Fact::Supplier { name: name.into(), gstin }, text)
}

impl Desk {
    /// Remembers all of `rulings`, or none of them if one fails. The caller must then reconcile the month again.
    /// Returns the entries of the audit log that hold them.
    pub fn rule(&self, month: &Month, rulings: &[Ruling], person: &Person) -> Result<Vec<Entry>, DeskError> {
        self.store.atomically(|| {
            let (period, registration) = (month.reconciliation.period, month.summary.statement.gstin);
            if let Some(claim) = self.closing(period, registration)? {
                let name = claim.request.period.in_words();
                return Err(DeskError::Refused(format!("{name} is approved; withdraw its claim to change anything")));
            }
            let mut entries: Vec<Entry> = Vec::new();
            for ruling in rulings {
                for (fact, text) in month.facts(*ruling, person)? {
                    self.keep(&fact, person, text)?;
                    let entry = self.store.latest_on(&fact.subject())?;
                    entries.extend(entry.filter(|entry| entries.iter().all(|other| other.id != entry.id)));
                }
            }
            Ok(entries)
        })
    }

    /// Remembers a fact, unless it repeats the latest entry on its subject, as it would after a double click.
    fn keep(&self, fact: &Fact, person: &Person, text: String) -> Result<(), DeskError> {
        self.store.atomically(|| {
            if self.store.latest_on(&fact.subject())?.is_none_or(|latest| latest.text != text) {
                self.store.remember(fact, person, text)?;
            }
            Ok(())
        })
    }

    /// Puts memory back as it was before these entries of the audit log. Returns false if that was already done, or if
    /// later entries have replaced them all.
    pub fn undo(&self, entries: &[i64], person: &Person) -> Result<bool, DeskError> {
        self.store
            .atomically(|| entries.iter().try_fold(false, |any, entry| Ok(self.store.undo(*entry, person)? || any)))
    }

    pub fn keep_advice(&self, row: &Row, judgment: &Judgment, source: &str) -> Result<(), DeskError> {
        if let (Some((books, portal)), Some(ours), Some(theirs)) = (row.ids(), row.books, row.portal) {
            let text = format!(
                "Of {} in the books and {} on the portal, the model said: {judgment}",
                ours.described(),
                theirs.described()
            );
            let fact = Fact::Advice { books, portal, judgment: judgment.clone(), source: source.into() };
            self.store.remember(&fact, MUNSHI, text)?;
        }
        Ok(())
    }

    pub fn resolve_supplier(&self, name: &str, gstin: &str, person: &Person) -> Result<(), DeskError> {
        let valid = Gstin::parse(gstin).filter(|gstin| gstin.is_valid());
        let gstin =
            valid.ok_or_else(|| mistaken(format!("{gstin:?} is not a valid GSTIN; copy it from the portal")))?;
        let (fact, text) = supplier_fact(non_blank(name, "supplier's name")?, gstin, person);
        self.keep(&fact, person, text)
    }

    /// `said` is the code that Munshi had given, with how sure it was.
    pub fn set_code(
        &self,
        product: &str,
        code: &str,
        said: Option<(Level, String)>,
        person: &Person,
    ) -> Result<(), DeskError> {
        let (product, hsn) = (non_blank(product, "product")?, code.trim().replace([' ', '.'], ""));
        if !matches!(hsn.len(), 4 | 6 | 8) || !hsn.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(mistaken(format!("{code:?} is not an HSN code; give 4, 6 or 8 digits")));
        }
        // Once the owner has given a code, Munshi only repeats it. Munshi's original answer is kept, since only that
        // one shows how good its own classification was.
        let said = if let Some(Fact::Product { said, .. }) = self.store.on_product(product)? { said } else { said };
        let text = format!("{person} said that the HSN code of “{product}” is {hsn}.");
        self.keep(&Fact::Product { product: product.into(), hsn, said }, person, text)
    }

    pub fn set_layout(&self, columns: Columns, person: &Person) -> Result<(), DeskError> {
        let text = format!("{person} pointed out the columns of a purchase register: {columns}.");
        self.keep(&Fact::Layout { columns: Box::new(columns) }, person, text)
    }

    /// Remembers which tool a message was meant for. `purpose` is what that tool does, or `None` if there is no such tool.
    pub(crate) fn remember_intended_tool(
        &self,
        (earlier, message): (&[String], &str),
        tool: &str,
        purpose: Option<&str>,
        person: &Person,
    ) -> Result<(), DeskError> {
        let (message, purpose) =
            (non_blank(message, "message")?, purpose.ok_or_else(|| mistaken(format!("there is no tool {tool:?}")))?);
        let text = format!("{person} said that “{message}” asks Munshi to {purpose}.");
        self.keep(&Fact::Meant { message: message.into(), earlier: earlier.into(), tool: tool.into() }, person, text)
    }

    pub fn set_reading(
        &self,
        message: &str,
        at: Option<&str>,
        reading: Reading,
        person: &Person,
    ) -> Result<(), DeskError> {
        reading.checked().map_err(|lack| mistaken(format!("that reading is not whole: {lack}")))?;
        let reading = if reading.intent == Intent::Other { Reading::default() } else { reading };
        let text = format!("{person} read the chat message “{message}” as {reading}.");
        self.keep(&Fact::Reading { message: message.into(), at: at.map(Into::into), reading }, person, text)
    }

    pub fn forget(&self, entry: i64, person: &Person) -> Result<(), DeskError> {
        self.store.atomically(|| {
            let memory = self.store.memory()?;
            let found = memory.settled().into_iter().find(|remembered| remembered.entry == entry);
            self.store
                .forget(found.ok_or_else(|| mistaken(format!("nothing is remembered under entry {entry}")))?, person)?;
            Ok(())
        })
    }
}

fn non_blank<'a>(text: &'a str, what: &str) -> Result<&'a str, DeskError> {
    Some(text.trim())
        .filter(|text| text.contains(char::is_alphanumeric))
        .ok_or_else(|| mistaken(format!("the {what} is blank")))
}
