//! A letter that she has decided on, and what has come of it. It is stored as JSON, so a released name must never change.

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::ChasedBill;
use crate::domain::figures::Figures;
use crate::domain::gst::{Gstin, Period};
use crate::domain::money::Money;

const DAYS_OF_SILENCE: i32 = 7;
/// A promise to file is kept at the supplier's next monthly return, and shows on the statement after that.
const DAYS_TO_KEEP_A_PROMISE: i32 = 45;
const LONGEST_LETTER: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LetterLanguage {
    #[default]
    English,
    Hindi,
}

impl LetterLanguage {
    pub(super) fn pick<T>(self, english: T, hindi: T) -> T {
        if self == Self::Hindi { hindi } else { english }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "purpose", rename_all = "snake_case")]
pub enum Purpose {
    Chase { month: Period, bills: Vec<ChasedBill> },
    Offer { bargain: String, price: Money },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LetterState {
    Approved,
    Rejected,
    /// She has taken back her decision, so it is a draft again.
    Draft,
}

/// What a supplier's reply comes to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Promises,
    Done,
    Disputes,
    Asks,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub on: Date,
    pub text: String,
    pub intent: Intent,
    /// Why she must deal with it herself.
    pub problem: Option<String>,
}

impl Reply {
    /// Only a plain promise or a plain "done" spares her. `intent` is `None` if no model could read it.
    pub fn new(text: &str, intent: Option<Intent>, on: Date) -> Self {
        let has_an_account = text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 9);
        let problem = match intent {
            _ if has_an_account || text.contains("://") => {
                Some("it holds a link or a long number; confirm any new bank details by phone")
            }
            None => Some("no model could read it"),
            Some(Intent::Disputes) => Some("they refuse, or set a condition"),
            Some(Intent::Asks) => Some("they ask you something"),
            Some(Intent::Other) => Some("it does not say what they will do"),
            Some(Intent::Promises | Intent::Done) => text.contains('?').then_some("it holds a question"),
        };
        Self { on, text: text.into(), intent: intent.unwrap_or(Intent::Other), problem: problem.map(Into::into) }
    }

    pub fn in_words(&self) -> String {
        match (&self.problem, self.intent) {
            (Some(problem), _) => format!("Please read this reply yourself: {problem}."),
            (None, Intent::Done) => "They say that it is done. It stays open until the portal shows it.".into(),
            (None, _) => "They promise to put it right. It stays open until the portal shows it.".into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub id: String,
    pub name: String,
    pub gstin: Option<Gstin>,
    #[serde(flatten)]
    pub purpose: Purpose,
    pub text: String,
    pub state: LetterState,
    /// Each day on which she says that she sent it.
    pub sent: Vec<Date>,
    pub replies: Vec<Reply>,
}

impl Letter {
    /// The reply that has come since she last sent it.
    pub fn last_reply(&self) -> Option<&Reply> {
        self.replies.last().filter(|reply| self.sent.last().is_none_or(|sent| reply.on >= *sent))
    }

    /// Whether it is time to send it again, if its bills are still open.
    pub fn is_overdue(&self, today: Date) -> bool {
        match self.last_reply() {
            Some(reply) => reply.problem.is_none() && today >= reply.on.saturating_add(DAYS_TO_KEEP_A_PROMISE.days()),
            None => self.sent.last().is_some_and(|sent| today >= sent.saturating_add(DAYS_OF_SILENCE.days())),
        }
    }
}

/// Her words are her own, but each figure must be one that the draft took from her files.
pub(crate) fn check_edit(draft: &str, edited: &str) -> Result<String, String> {
    let edited = edited.replace("\r\n", "\n").trim().to_owned();
    match Figures::in_text(draft).first_invented(&edited) {
        _ if edited == draft => Ok(edited),
        _ if edited.is_empty() || edited.len() > LONGEST_LETTER + draft.len() => {
            Err("the letter is empty, or far too long".into())
        }
        Some(figure) => Err(format!("your letter has a figure that is not in the draft ({figure}); take it out")),
        None => Ok(edited),
    }
}
