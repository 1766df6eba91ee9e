//! Everything that reads the owner's files or keeps something in her SQLite stores.

pub(crate) mod bills;
pub(crate) mod desk;
pub(crate) mod import;
pub(crate) mod sales;
pub(crate) mod store;
pub(crate) mod tariff;
