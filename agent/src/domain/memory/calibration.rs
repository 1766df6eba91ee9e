//! How often each level of confidence turned out to be right, by the owner's own verdicts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Fact, Memory};
use crate::domain::judgment::Confidence;
use crate::support::interval::wilson;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    SameNumber,
    ShortNumber,
    NoNumber,
    AdviceHigh,
    AdviceMedium,
    AdviceLow,
    CodeHigh,
    CodeMedium,
    CodeLow,
}

impl Level {
    pub fn of_advice(confidence: Confidence) -> Self {
        [Self::AdviceLow, Self::AdviceMedium, Self::AdviceHigh][confidence as usize]
    }

    pub fn of_code(confidence: Confidence) -> Self {
        [Self::CodeLow, Self::CodeMedium, Self::CodeHigh][confidence as usize]
    }

    pub(crate) fn is_automatic(self) -> bool {
        self <= Self::NoNumber
    }

    /// The share of answers at this level that must be right for the level to be trusted.
    fn promise(self) -> f64 {
        match self {
            Self::SameNumber | Self::ShortNumber | Self::NoNumber => 0.99,
            Self::AdviceHigh | Self::CodeHigh => 0.9,
            Self::AdviceMedium | Self::CodeMedium => 0.7,
            Self::AdviceLow | Self::CodeLow => 0.5,
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::SameNumber => "Clear match, by the same number",
            Self::ShortNumber => "Clear match, by a shortened number",
            Self::NoNumber => "Clear match, with no number",
            Self::AdviceHigh => "The model on a pair, high confidence",
            Self::AdviceMedium => "The model on a pair, medium confidence",
            Self::AdviceLow => "The model on a pair, low confidence",
            Self::CodeHigh => "Product code, high confidence",
            Self::CodeMedium => "Product code, medium confidence",
            Self::CodeLow => "Product code, low confidence",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tally {
    pub level: Level,
    pub right: usize,
    pub total: usize,
    pub interval: [f64; 2],
    pub promise: f64,
    /// True if even the upper end of `interval` is below `promise`.
    pub unreliable: bool,
}

#[derive(Debug, Serialize)]
pub struct Calibration {
    pub levels: Vec<Tally>,
    /// How many automatic matches the owner was asked to spot-check.
    pub checked: usize,
    pub wrong: usize,
    /// The confidence interval for the share of automatic matches that are wrong.
    pub error_interval: [f64; 2],
    /// Wrong automatic matches that the owner found by herself. They are not a random sample, so no rate includes them.
    pub found_by_her: usize,
}

impl Memory {
    pub fn calibration(&self) -> Calibration {
        let (mut counts, mut found_by_her) = (BTreeMap::<Level, (usize, usize)>::new(), 0);
        for fact in self.facts() {
            let (level, is_right) = match fact {
                Fact::Pair { same, said: Some(said), .. } if said.put_to_her => (said.level, said.same == *same),
                Fact::Pair { same: false, said: Some(_), .. } => {
                    found_by_her += 1;
                    continue;
                }
                Fact::Product { hsn, said: Some((level, given)), .. } => (*level, hsn.starts_with(given)),
                _ => continue,
            };
            let (right, total) = counts.entry(level).or_default();
            (*right, *total) = (*right + usize::from(is_right), *total + 1);
        }
        let tally = |(level, (right, total)): (Level, (usize, usize))| {
            let (interval, promise) = (wilson(right, total), level.promise());
            Tally { level, right, total, interval, promise, unreliable: interval[1] < promise }
        };
        let levels: Vec<Tally> = counts.into_iter().map(tally).collect();
        let clear = || levels.iter().filter(|tally| tally.level.is_automatic());
        let (checked, right): (usize, usize) = (clear().map(|it| it.total).sum(), clear().map(|it| it.right).sum());
        let wrong = checked - right;
        Calibration { levels, checked, wrong, error_interval: wilson(wrong, checked), found_by_her }
    }
}

impl Calibration {
    pub(crate) fn is_unreliable(&self, level: Level) -> bool {
        self.levels.iter().any(|tally| tally.level == level && tally.unreliable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::gst::Key;
    use crate::domain::memory::{Remembered, Said};

    fn after(right: usize, wrong: usize, put_to_her: bool) -> Calibration {
        let verdict = |n: usize| {
            let (key, said) = (Key::of(&n.to_string()), Some(Said { level: Level::NoNumber, same: true, put_to_her }));
            let fact = Fact::Pair { books: key, portal: key, same: n < right, said, lesson: None };
            Remembered { entry: n as i64, at: String::new(), by: String::new(), text: String::new(), fact }
        };
        (0..right + wrong).map(verdict).collect::<Memory>().calibration()
    }

    #[test]
    fn a_level_is_unreliable_only_once_luck_cannot_explain_it() {
        let unreliable = |right, wrong| after(right, wrong, true).is_unreliable(Level::NoNumber);
        assert_eq!(
            [unreliable(3, 0), unreliable(40, 1), unreliable(9, 1), unreliable(40, 3)],
            [false, false, true, true]
        );
    }

    #[test]
    fn errors_that_she_picked_out_are_in_no_rate() {
        let calibration = after(0, 5, false);
        assert_eq!((calibration.checked, calibration.found_by_her, calibration.levels.len()), (0, 5, 0));
    }
}
