//! The owner's desk: the operations that combine a month's files with her store.
//!
//! The agent may only call `prepare`. Every operation that decides something takes a [`Person`], and no tool has one.

mod approve;
mod bargains;
mod bills;
mod close;
mod history;
mod ims;
mod letters;
mod month;
mod month_end;
mod rule;

use std::path::{Path, PathBuf};

use jiff::civil::Date;

pub use bargains::{BargainView, Ranked};
pub use bills::{Reviewed, approved_in, gstin_on_latest_statement, hash_of_bills, spot_checks};
pub use close::{Checklist, Lock, StepState};
pub use ims::{IMS, IMS_IS_UNTRIED, ImsList};
pub use letters::{Draft, Tracked, Verdict};
pub use month::{Inputs, Month, Prepared, portable, reconcile};
pub use rule::Ruling;

use crate::data::store::{MUNSHI, Store, StoreError};
use crate::domain::reconcile::Rules;
use crate::llm::failure::Failure;
use crate::support::file_error::FileError;

const MAX_NAME_CHARS: usize = 100;

pub struct Desk {
    pub store: Store,
    home: PathBuf,
    rules: Rules,
    as_of: Date,
}

#[derive(Debug, thiserror::Error)]
pub enum DeskError {
    /// The request is well formed, but a check does not allow it.
    #[error("{0}")]
    Refused(String),
    /// The request itself is wrong, such as a blank name or an unknown document.
    #[error("{0}")]
    Mistaken(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The name of the person who makes a decision.
#[derive(Clone, Debug, PartialEq)]
pub struct Person(String);

impl std::str::FromStr for Person {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.split_whitespace().collect::<Vec<_>>().join(" ") {
            name if name.is_empty() => Err("a decision needs the name of the person who makes it"),
            name if name.chars().count() > MAX_NAME_CHARS => Err("that name is over 100 letters; give a shorter one"),
            name if name.eq_ignore_ascii_case(MUNSHI) => Err("Munshi decides nothing; give your own name"),
            name => Ok(Self(name)),
        }
    }
}

impl std::ops::Deref for Person {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Person {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Desk {
    pub fn open(home: &Path, rules: Rules, as_of: Date) -> Result<Self, StoreError> {
        Ok(Self { store: Store::open(home)?, home: home.into(), rules, as_of })
    }
}

/// Formats a reason as a sentence for the audit log. A blank reason is an error, since every refusal must give one.
fn reason_sentence(reason: &str) -> Result<String, DeskError> {
    match reason.trim() {
        "" => Err(DeskError::Mistaken("please give a reason, for the record".into())),
        reason => Ok(format!("Reason: “{reason}”.")),
    }
}

impl From<DeskError> for Failure {
    fn from(error: DeskError) -> Self {
        if let DeskError::File(error) = error { error.into() } else { Self::Store(error.to_string()) }
    }
}
