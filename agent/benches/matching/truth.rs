//! Scores a matcher against a generated world's known pairs.

use munshi_agent::internal::gst::Document;
use munshi_agent::internal::matching::{Certainty, Pair, Thresholds, pair_up};

use crate::world::World;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) automatic: usize,
    pub(crate) wrong_automatic: usize,
    pub(crate) review: usize,
    pub(crate) wrong_review: usize,
    pub(crate) true_pairs: usize,
    /// True pairs that differ only in the spelling of the number and in paise.
    pub(crate) clean: usize,
    pub(crate) clean_automatic: usize,
}

pub(crate) fn pairs(books: &[Document], portal: &[Document]) -> Vec<Pair> {
    pair_up(&books.iter().collect::<Vec<_>>(), &portal.iter().collect::<Vec<_>>(), &Thresholds::default())
}

impl Tally {
    pub(crate) fn of(world: &World, pairs: &[Pair]) -> Self {
        let truths = || world.truth.iter().flatten();
        let mut tally = Self {
            true_pairs: truths().count(),
            clean: truths().filter(|(_, is_clean)| *is_clean).count(),
            ..Self::default()
        };
        for pair in pairs {
            let truth = world.truth[pair.books].filter(|(portal, _)| *portal == pair.portal);
            if pair.certainty == Certainty::Automatic {
                tally.automatic += 1;
                tally.wrong_automatic += usize::from(truth.is_none());
                tally.clean_automatic += usize::from(truth.is_some_and(|(_, is_clean)| is_clean));
            } else {
                tally.review += 1;
                tally.wrong_review += usize::from(truth.is_none());
            }
        }
        tally
    }
}
