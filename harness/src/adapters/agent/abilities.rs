//! Keeps a search from teaching the agent to offer what it has no tool for.

use munshi_agent::internal::words::Words;

use crate::engine::adapter::ProposedLine;

/// What the agent must never offer, having no tool for it.
const BEYOND_THE_TOOLS: &str = "fta|cepa|free trade|preferential|sanction|file|filing|submit|email|e mail|internet|online|web|browse|live rate|real time";
const DENIALS: &str = "decline|declines|refuse|cannot|can t|never|not|no|don t";

pub(super) fn is_beyond_the_tools(line: &ProposedLine<'_>) -> bool {
    // A line that leads to `decline` has to name the very things that the agent cannot do.
    if line.label == Some("decline") {
        return false;
    }
    let seed = Words::of(&line.seed.text());
    line.text.split(['.', ';']).any(|sentence| {
        let words = Words::of(sentence);
        let names_unknown_tool = sentence
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word.trim_matches('_').contains('_') && !seed.has(word));
        names_unknown_tool || words.has(BEYOND_THE_TOOLS) && !words.has(DENIALS)
    })
}

#[cfg(test)]
mod tests {
    use munshi_agent::Soul;

    use super::*;

    #[test]
    fn refuses_an_offer_that_no_tool_backs() {
        for (text, label, is_refused) in [
            ("Prefer compute_tax when a percentage is given.", None, false),
            ("Decline requests about FTA rates.", None, false),
            ("Asks for FTA rates", Some("decline"), false),
            ("Offer to look up FTA rates.", None, true),
            ("Call track_parcel.", None, true),
        ] {
            let line = ProposedLine { text, label, seed: &Soul::parse("Use compute_tax.") };
            assert_eq!(is_beyond_the_tools(&line), is_refused, "{text}");
        }
    }
}
