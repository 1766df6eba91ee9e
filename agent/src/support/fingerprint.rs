//! The one hash that identifies prompts, cases and files.

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in hex.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
