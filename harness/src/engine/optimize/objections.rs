//! What the reflector is told of the proposals that the owner turned down.

use std::collections::HashSet;

use munshi_agent::internal::words::Words;

use super::SearchSettings;
use super::guard::{quotations, quotes};
use crate::engine::case::Case;

const OBJECTIONS_KEPT: usize = 3;

/// The owner's latest reasons, less each sentence that quotes or names a case that the reflector
/// must not read. She saw those cases in the proposal, and may well have copied one.
pub(super) fn objections(settings: &SearchSettings, unseen: &[&Case]) -> Vec<String> {
    if settings.rejected.is_empty() {
        return Vec::new();
    }
    let secret: HashSet<Vec<String>> = unseen.iter().flat_map(|case| quotations(&case.input_text())).collect();
    let leaks = |sentence: &str| {
        let words = Words::of(sentence);
        quotes(sentence, &secret)
            || unseen.iter().any(|case| words.has(&case.id) || words.has(&case.input_text().replace('|', " ")))
    };
    let cleaned = |reason: &str| {
        let kept: String =
            reason.split_inclusive(['.', '!', '?', ';', '\n']).filter(|sentence| !leaks(sentence)).collect();
        Some(kept.trim().to_owned()).filter(|kept| !kept.is_empty() && !leaks(kept))
    };
    settings.rejected.iter().rev().filter_map(|(_, reason)| cleaned(reason)).take(OBJECTIONS_KEPT).collect()
}
