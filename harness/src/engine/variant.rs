//! A prompt under test, with the name that reports call it by.

use std::path::Path;
use std::sync::Arc;

use munshi_agent::FileError;
use munshi_agent::Soul;
use munshi_agent::internal::import::{Limit, read_text};
use munshi_agent::internal::mistaken_lock;

use super::error::Error;

/// A prompt under test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    pub name: String,
    pub soul: Arc<Soul>,
}

impl Variant {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), soul: Arc::new(Soul::parse(text)) }
    }

    /// Refuses an empty file, and a lock mark that is nearly right, which would leave its section open to the optimiser.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = read_text(path, Limit::PAGE)?;
        if text.trim().is_empty() {
            return Err(FileError::new(path, "is empty; write a prompt in it, or delete it").into());
        }
        let variant = Self::new(path.display().to_string(), &text);
        match mistaken_lock(&variant.soul) {
            Some((line, problem)) => Err(FileError::at(path, line, problem).into()),
            None => Ok(variant),
        }
    }

    /// The SOUL.md that ships with Munshi.
    pub fn built_in() -> Self {
        Self { name: "built-in SOUL.md".into(), soul: Arc::new(Soul::built_in()) }
    }
}
