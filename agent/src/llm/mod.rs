//! Language models: how to reach one, the prompt that it is given, and the record of what it did.

pub(crate) mod examples;
pub(crate) mod failure;
mod lock_mark;
pub(crate) mod model;
pub(crate) mod soul;
pub(crate) mod soul_examples;
pub(crate) mod thinking;
pub(crate) mod trace;
