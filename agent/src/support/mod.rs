//! Small pieces that every layer may use: matching words, opening SQLite files, hashing, and the error for a bad file.

pub(crate) mod file_error;
pub(crate) mod fingerprint;
pub(crate) mod interval;
pub(crate) mod pattern;
pub(crate) mod sqlite;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod words;
