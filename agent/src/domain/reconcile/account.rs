//! What approved claims keep of each document on the portal. These types are stored as JSON and hashed, so a field may
//! be added only if it is left out when it is empty.

use serde::{Deserialize, Serialize};

use super::format1::History;
use super::treatment::Shares;
use crate::domain::gst::{Entry, Heads, Key, Purchase};

/// All that is known of one document, and all that approved months have reported of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Account {
    pub(super) id: Key,
    /// One key for each number that the document has had.
    pub(super) keys: Vec<Key>,
    /// The document as the portal last showed it.
    pub(super) entry: Entry,
    pub(super) paired: Option<Paired>,
    /// The credit that books which Munshi does not hold are taken to support.
    pub(super) presumed: Heads,
    /// What blocks it, where a later month needs to know: for a credit note, and for a block of format 1.
    pub(super) block: Option<Block>,
    /// How its tax stands after all approved months.
    pub(super) reported: Shares,
    /// True if it was rebuilt from a record of format 1, and has not been stored yet.
    #[serde(skip)]
    pub(super) is_rebuilt: bool,
}

/// The entry in the books that a document is matched with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Paired {
    pub(super) purchase: Purchase,
    /// If the owner made the pair, the keys under which her ruling is remembered.
    pub(super) ruling: Option<(Key, Key)>,
    /// True if the purchase covers other documents too.
    pub(super) is_shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Block {
    InBooks,
    /// By the ruling in this entry of the audit log.
    Ruled(i64),
    /// Format 1 did not record what had blocked a document.
    Unrecorded,
}

/// One document's contribution to a claim, which may be zero.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Line {
    pub(crate) document: Key,
    pub(crate) books: Option<Key>,
    pub(crate) tax: Heads,
    /// `None` only in format 1, for the sum of amendments whose originals were never seen.
    pub(crate) history: Option<Kept>,
}

/// A document's state after a claim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Kept {
    Account(Box<Account>),
    Format1(Box<History>),
}

/// Tells apart documents that share a key, as two that a supplier gave the same number do. `rank` counts from 0.
pub(super) fn ranked(key: Key, rank: usize) -> Key {
    if rank == 0 { key } else { Key::of(&format!("{key}|{rank}")) }
}
