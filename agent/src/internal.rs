//! What the `munshi` binary, the benchmarks and the fuzzer need beyond the documented API.
//! Nothing here is stable: any release may change it.

pub use crate::assistant::agent::AgentInternals;
pub use crate::assistant::answer::AnswerInternals;
pub use crate::assistant::context::Classifier;
pub use crate::assistant::conversation::Session;
pub use crate::assistant::right_reply::{
    RightReply, right_call, right_intent, right_quote, right_reading, right_topic,
};
pub use crate::assistant::specialists::ChatReading;
pub use crate::assistant::tools::{MISUNDERSTOOD, Signature, purposes, signatures};
pub use crate::domain::judgment::{Judgment, PairVerdict};
pub use crate::llm::model::{Breaker, Meter, ModelInternals, Odds, Service, Usage, object_schema, one_of, tag};
pub use crate::llm::soul::{is_sent_with, mistaken_lock};
pub use crate::llm::thinking::without_thinking;
pub use crate::support::fingerprint::fingerprint;

pub mod bills {
    pub use crate::data::bills::*;
    pub use crate::domain::bills::*;
}

pub mod closing {
    pub use crate::domain::closing::*;
}

pub mod desk {
    pub use crate::data::desk::*;
}

pub mod gst {
    pub use crate::domain::gst::*;
}

pub mod import {
    pub use crate::data::import::*;
    pub use crate::domain::columns::Columns;
    pub use crate::domain::header::{Column, Header, Resemblance};
}

pub mod ims {
    pub use crate::domain::ims::*;
}

pub mod interval {
    pub use crate::support::interval::*;
}

pub mod matching {
    pub use crate::domain::matching::*;
}

pub mod memory {
    pub use crate::domain::memory::*;
}

pub mod money {
    pub use crate::domain::money::*;
}

pub mod reconcile {
    pub use crate::domain::reconcile::*;
}

pub mod sales {
    pub use crate::data::sales::*;
    pub use crate::domain::sales::*;
}

pub mod sqlite {
    pub use crate::support::sqlite::*;
}

pub mod store {
    pub use crate::data::store::*;
}

pub mod suppliers {
    pub use crate::domain::suppliers::*;
}

pub mod tariff {
    pub use crate::data::tariff::*;
}

pub mod words {
    pub use crate::support::words::*;
}

pub mod examples {
    pub use crate::llm::examples::{Example, Examples, Likeness};
    pub use crate::llm::soul_examples::*;
}
