//! What the `munshi` binary, the benchmarks and the fuzzer need beyond the documented API.
//! Nothing here is stable: any release may change it.

pub use crate::agent::AgentInternals;
pub use crate::conversation::{AnswerInternals, follow_up};
pub use crate::fingerprint::fingerprint;
pub use crate::llm::model::{Breaker, Meter, ModelInternals, object_schema, one_of, tag};
pub use crate::specialists::{ChatReading, Classifier, Judgment, PairVerdict};
pub use crate::tools::{Signature, purposes, signatures};

pub mod desk {
    pub use crate::desk::*;
}

pub mod gst {
    pub use crate::gst::*;
}

pub mod import {
    pub use crate::import::*;
}

pub mod interval {
    pub use crate::interval::*;
}

pub mod matching {
    pub use crate::matching::*;
}

pub mod memory {
    pub use crate::memory::*;
}

pub mod money {
    pub use crate::money::*;
}

pub mod reconcile {
    pub use crate::reconcile::*;
}

pub mod sales {
    pub use crate::sales::*;
}

pub mod sqlite {
    pub use crate::sqlite::*;
}

pub mod store {
    pub use crate::store::*;
}

pub mod tariff {
    pub use crate::tariff::*;
}

pub mod words {
    pub use crate::words::*;
}
