//! Language models: reaching one, and what it is told.

pub(crate) mod model;
