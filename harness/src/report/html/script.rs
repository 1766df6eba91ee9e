//! The viewer's one script, and the policy that lets it alone run.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::POLICY;

/// A browser drops carriage returns before it takes the hash, and a checkout on Windows may have added them.
pub(super) static VIEWER: LazyLock<String> = LazyLock::new(|| include_str!("viewer.js").replace('\r', ""));

pub(crate) static VIEWER_POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = BASE64_STANDARD.encode(Sha256::digest(VIEWER.as_bytes()));
    // With Trusted Types on and no policy for them, the browser refuses any attempt to parse a string as markup.
    format!("{POLICY}; script-src 'sha256-{hash}'; require-trusted-types-for 'script'; trusted-types 'none'")
});
