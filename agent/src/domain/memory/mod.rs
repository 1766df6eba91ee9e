//! What the owner has decided, so that she is not asked again. This module only holds the values; the store saves them.

mod calibration;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use calibration::{Calibration, Level, Tally};

use crate::domain::columns::Columns;
use crate::domain::gst::{Document, Gstin, Key, Period};
use crate::domain::judgment::Judgment;
use crate::domain::sales::Reading;
use crate::support::words::Words;

/// One thing that is remembered. Facts are stored as JSON, so a variant or field that has been released must never
/// change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "fact", rename_all = "snake_case")]
pub enum Fact {
    /// `name` is the supplier as the books have it: a name, or a wrong GSTIN.
    Supplier {
        name: String,
        gstin: Gstin,
    },
    Product {
        product: String,
        hsn: String,
        /// The code that Munshi had given, and how sure it was.
        said: Option<(Level, String)>,
    },
    Pair {
        books: Key,
        portal: Key,
        same: bool,
        said: Option<Said>,
        /// The two documents, kept only when she corrected Munshi, to learn from.
        lesson: Option<Box<[Document; 2]>>,
    },
    Blocked {
        document: Key,
        /// The document's other keys, in the books and on the portal, so that correcting the books does not lift the
        /// block.
        also: Vec<Key>,
    },
    /// Left out of one month's claim, and carried to the next.
    Held {
        document: Key,
        period: Period,
    },
    /// Paid in full, whatever balance her books last showed.
    Paid {
        document: Key,
    },
    Layout {
        columns: Box<Columns>,
    },
    /// The tool that a message was meant for.
    Meant {
        message: String,
        /// Her messages before it, in the same conversation.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        earlier: Vec<String>,
        tool: String,
    },
    /// Her own reading of a chat message.
    Reading {
        message: String,
        /// When it was sent. The same words on another day may mean other goods.
        at: Option<String>,
        reading: Reading,
    },
    /// The model's opinion of a pair. `source` tells apart models and prompts.
    Advice {
        books: Key,
        portal: Key,
        judgment: Judgment,
        source: String,
    },
}

/// What Munshi had said of a pair before she judged it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub level: Level,
    pub same: bool,
    /// False if the owner picked the pair out herself. She tends to pick the wrong ones, so counting those would bias
    /// the error rate.
    pub put_to_her: bool,
}

/// A fact, with the entry of the audit log that states it.
#[derive(Clone, Debug, Serialize)]
pub struct Remembered {
    pub entry: i64,
    pub at: String,
    pub by: String,
    pub text: String,
    #[serde(flatten)]
    pub fact: Fact,
}

/// The latest fact on each subject.
#[derive(Debug, Default)]
pub struct Memory(BTreeMap<String, Remembered>);

pub(crate) fn product_subject(product: &str) -> String {
    format!("product {}", Words::of(product).as_slice().join(" "))
}

impl Fact {
    /// What the fact is about. A new fact replaces the previous one with the same subject.
    pub(crate) fn subject(&self) -> String {
        match self {
            Self::Supplier { name, .. } => format!("supplier {}", Words::of(name).as_slice().join(" ")),
            Self::Product { product, .. } => product_subject(product),
            Self::Pair { books, portal, .. } => format!("pair {books} {portal}"),
            Self::Blocked { document, .. } | Self::Held { document, .. } => format!("document {document}"),
            Self::Paid { document } => format!("payment {document}"),
            Self::Layout { columns } if !columns.header.is_empty() => {
                format!("layout {}", Key::of(&columns.header.0.join("|")))
            }
            Self::Layout { columns } => format!("layout {}", Key::of(&serde_json::json!(columns).to_string())),
            Self::Meant { message, earlier, .. } => format!("message {}", Key::of(&(earlier.concat() + message))),
            Self::Reading { message, at, .. } => format!("chat {} {}", Key::of(message), at.as_deref().unwrap_or("")),
            Self::Advice { books, portal, .. } => format!("advice {books} {portal}"),
        }
    }
}

impl FromIterator<Remembered> for Memory {
    fn from_iter<I: IntoIterator<Item = Remembered>>(facts: I) -> Self {
        Self(facts.into_iter().map(|remembered| (remembered.fact.subject(), remembered)).collect())
    }
}

impl Memory {
    /// What she herself has settled, oldest first.
    pub fn settled(&self) -> Vec<&Remembered> {
        let mut all: Vec<&Remembered> = self.0.values().filter(|it| !matches!(it.fact, Fact::Advice { .. })).collect();
        all.sort_by_key(|remembered| remembered.entry);
        all
    }

    pub(crate) fn facts(&self) -> impl DoubleEndedIterator<Item = &Fact> {
        self.settled().into_iter().map(|remembered| &remembered.fact)
    }

    /// The model's stored advice on a pair, with the hash of the model and prompt that gave it.
    pub fn advice(&self, books: Key, portal: Key) -> Option<(&Judgment, &str)> {
        match &self.0.get(&format!("advice {books} {portal}"))?.fact {
            Fact::Advice { judgment, source, .. } => Some((judgment, source)),
            _ => None,
        }
    }

    pub(crate) fn on_pair(&self, books: Key, portal: Key) -> Option<&Fact> {
        self.0.get(&format!("pair {books} {portal}")).map(|remembered| &remembered.fact)
    }

    pub(crate) fn suppliers(&self) -> impl Iterator<Item = (&String, &Gstin)> {
        self.facts()
            .filter_map(|fact| if let Fact::Supplier { name, gstin } = fact { Some((name, gstin)) } else { None })
    }

    /// The register layouts that the owner has described, newest first.
    pub fn layouts(&self) -> Vec<Columns> {
        let layout = |fact: &Fact| if let Fact::Layout { columns } = fact { Some((**columns).clone()) } else { None };
        self.facts().rev().filter_map(layout).collect()
    }
}
