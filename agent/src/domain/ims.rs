//! Proposes what to do with each record in the portal's Invoice Management System, and builds the file that says so.
//!
//! A record that is left alone counts as accepted. A rejected one gives no credit, and a pending one waits.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Document, Gstin, Heads, Key, Kind, Period};
use crate::domain::money::Money;

/// After this many months with no entry in her books, a pending bill is taken not to be hers.
const MONTHS_PENDING: i32 = 3;
/// What the upload repeats of each record in the download.
const REPEATED: [&str; 19] = [
    "stin", "inum", "idt", "oinum", "oidt", "nt_num", "nt_dt", "ont_num", "ont_dt", "inv_typ", "srcform", "rtnprd",
    "pos", "val", "txval", "iamt", "camt", "samt", "cess",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImsAction {
    Accept,
    Reject,
    Pending,
}

impl ImsAction {
    pub const ALL: [Self; 3] = [Self::Accept, Self::Reject, Self::Pending];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn code(self) -> &'static str {
        ["A", "R", "P"][self as usize]
    }
}

/// One record of her download.
#[derive(Clone, Debug)]
pub struct ImsRecord {
    /// Such as `b2b` or `b2bcn`.
    pub(crate) section: String,
    pub(crate) as_given: Map<String, Value>,
    pub(crate) document: Document,
}

/// What her books say of a record.
pub(crate) enum InBooks<'a> {
    Matched(&'a Document),
    InReview,
    Cancelled,
    Absent,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ImsProposal {
    pub id: String,
    pub document: String,
    pub tax: Money,
    pub action: ImsAction,
    pub reason: String,
    pub may_be_pending: bool,
}

impl ImsRecord {
    fn status(&self) -> &str {
        self.as_given.get("action").and_then(Value::as_str).unwrap_or("N")
    }

    fn is_amendment(&self) -> bool {
        self.section.ends_with('a')
    }

    /// For an amendment, its document under the number and date that it had before.
    pub(crate) fn original(&self) -> Option<Document> {
        let text = |keys: [&str; 2]| keys.iter().find_map(|key| self.as_given.get(*key)?.as_str());
        let date = text(["oidt", "ont_dt"]).and_then(|it| parse_date(it, DateOrder::DayFirst)).or(self.document.date);
        Some(Document { number: Some(text(["oinum", "ont_num"])?.into()), date, ..self.document.clone() })
    }

    pub(crate) fn propose(&self, in_books: InBooks, today: Date) -> ImsProposal {
        use ImsAction::{Accept, Pending, Reject};
        let (document, was_pending) = (&self.document, self.status() == "P");
        let is_note = document.kind == Kind::CreditNote;
        // An amendment may be of a bill from before Munshi, whose credit she has rightly claimed.
        let may_be_rejected = !is_note && !self.is_amendment();
        // A credit note may be kept pending for one period only.
        let may_be_pending =
            self.as_given.get("ispendactblocked").is_none_or(|it| it != "Y") && !(is_note && was_pending);
        let is_old =
            document.date.is_some_and(|date| Period::of(today).months_since(Period::of(date)) > MONTHS_PENDING);
        let (wish, reason) = match in_books {
            InBooks::Matched(books) if books.tax.within(&document.tax, Money::RUPEE) => {
                (Accept, "It matches your books.".into())
            }
            InBooks::Matched(books) => {
                let is_within = (document.tax - books.tax).at_least(Heads::default()).is_zero();
                let reason = format!(
                    "Your books have {}, and the portal {}. Ask the supplier to amend it.",
                    books.tax.in_words(),
                    document.tax.in_words()
                );
                (if is_within { Accept } else { Pending }, reason)
            }
            InBooks::InReview => (Pending, "It may be an entry in your books. Settle that pair first.".into()),
            InBooks::Cancelled => (Reject, "Your books mark this bill as cancelled.".into()),
            InBooks::Absent if self.status() == "R" => {
                (Reject, "It is not in your books, and you have already rejected it.".into())
            }
            InBooks::Absent if may_be_rejected && (was_pending && is_old || document.is_late(today)) => {
                (Reject, "It is months old, and still not in your books.".into())
            }
            InBooks::Absent => (Pending, "It is not in your books. Left alone, it would count as accepted.".into()),
        };
        // Accepting a credit note lowers the claim, and so is the safe side. A bill is accepted only if it may be hers.
        let (action, reason) = match wish {
            Pending if !may_be_pending => {
                let is_unknown = matches!(in_books, InBooks::Absent) && may_be_rejected;
                (if is_unknown { Reject } else { Accept }, format!("{reason} The portal does not let it stay pending."))
            }
            action => (action, reason),
        };
        let id = format!("{:.10}", Key::of(&format!("{} {}", self.section, document.portal_key())).to_string());
        ImsProposal {
            id,
            document: document.described(),
            tax: document.signed_tax().total(),
            action,
            reason,
            may_be_pending,
        }
    }
}

/// The file for the portal. A record whose action does not change is left out.
pub(crate) fn upload<'a>(own: Gstin, decided: impl Iterator<Item = (&'a ImsRecord, ImsAction)>) -> Value {
    let mut sections = Map::new();
    for (record, action) in decided.filter(|(record, action)| record.status() != action.code()) {
        let mut row: Map<String, Value> =
            REPEATED.iter().filter_map(|key| Some(((*key).into(), record.as_given.get(*key)?.clone()))).collect();
        row.extend([("action".into(), action.code().into()), ("prev_status".into(), record.status().into())]);
        if let Value::Array(rows) = sections.entry(&record.section).or_insert_with(|| json!([])) {
            rows.push(row.into());
        }
    }
    json!({"rtin": own, "reqtyp": "SAVE", "invdata": sections})
}
