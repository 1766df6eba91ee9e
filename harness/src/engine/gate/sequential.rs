//! Chooses what a sequential gate runs next. It stops as soon as the gain is clear, with cases left that could
//! have gone either way.

use super::Test;
use super::holdout::Holdout;
use super::looks::Turn;
use super::outcomes::{Batch, Outcomes};
use super::sequence::SMALLEST_BATCH;
use super::settle::Parts;
use crate::engine::stats::{SIGNIFICANCE, sequential_p};

/// It takes six fixes to pass at 0.05, which fewer pieces than this seldom hold.
const FIRST_HOLDOUT_BATCH: usize = 16;
/// A sample of train and val makes a fall implausible once its fixes lead its breaks by this many pieces.
const REASSURING_LEAD: i64 = 2;
/// It does so too once it has this many pieces, and the breaks do not lead.
const REASSURING_SAMPLE: usize = 24;

pub(super) struct Sequential<'a> {
    pub(super) parts: &'a Parts<'a>,
    pub(super) holdout: &'a Holdout<'a>,
    pub(super) turn: &'a Turn<'a>,
    /// False when cases that are already paid for stand for train and val.
    pub(super) samples_train_and_val: bool,
}

/// What the train and val cases that have been run say of a fall.
enum Fall {
    Clear,
    Implausible,
    Open { pieces_done: usize },
}

impl Sequential<'_> {
    /// `None` once the test is over.
    pub(super) fn next(&self, seen: &Outcomes) -> Option<Batch> {
        if let Some(batch) = seen.lacking(self.parts.first.iter().copied()).if_any() {
            return Some(batch);
        }
        // After an error, no further case could make the variant better.
        if self.parts.has_regressed(seen) || seen.errored().next().is_some() {
            return None;
        }
        let sample = match self.fall_of_train_and_val(seen) {
            Fall::Clear => return None,
            Fall::Implausible => Vec::new(),
            Fall::Open { pieces_done } => self.parts.optional.batch_after(pieces_done, SMALLEST_BATCH),
        };
        // The two share a batch, so that the sample costs no change of prompt.
        seen.lacking(self.of_the_holdout(seen).into_iter().chain(sample)).if_any()
    }

    fn of_the_holdout(&self, seen: &Outcomes) -> Vec<usize> {
        let (sequence, level) = (self.holdout.sequence(), self.turn.level);
        let cases = || self.parts.holdout.iter().copied();
        // The test counts a group once, whatever its size, so it may pass while more cases broke than were fixed.
        let has_fallen_so_far = seen.so_far(cases()).sure_loss() > 0;
        if self.holdout.p_value(Test::Sequential, seen, self.turn) <= level && !has_fallen_so_far {
            return Vec::new();
        }
        let mut gains = sequence.gains(self.parts.overlap, |case| seen.gain(case));
        let done = gains.len();
        gains.resize(sequence.len(), 1);
        let could_pass = sequential_p(&gains).max(self.turn.first_p_value().unwrap_or(0.0)) <= level;
        if !could_pass && seen.at_worst(cases()).sure_loss() == 0 {
            Vec::new()
        } else if done < sequence.len() {
            sequence.batch_after(done, FIRST_HOLDOUT_BATCH)
        } else {
            // Leaked and quoted cases prove nothing, but they can still make the holdout fall.
            cases().collect()
        }
    }

    fn fall_of_train_and_val(&self, seen: &Outcomes) -> Fall {
        let Parts { overlap, train_and_val, optional, .. } = self.parts;
        let has_fallen = seen.so_far(train_and_val.iter().copied()).p_of_loss(overlap) <= SIGNIFICANCE;
        let losses = optional.gains(overlap, |case| seen.gain(case).map(|gain| -gain));
        let lead = -losses.iter().map(|loss| loss.signum()).sum::<i64>();
        let is_over = !self.samples_train_and_val || losses.len() == optional.len();
        // The exact test alone, asked after every batch, would find a fall by luck far more often than it says.
        if has_fallen && (is_over || sequential_p(&losses) <= SIGNIFICANCE) {
            Fall::Clear
        } else if is_over || !has_fallen && (lead >= REASSURING_LEAD || lead >= 0 && losses.len() >= REASSURING_SAMPLE)
        {
            Fall::Implausible
        } else {
            Fall::Open { pieces_done: losses.len() }
        }
    }
}
