//! Chooses the next kind of edit, by what has paid so far.

use std::collections::BTreeMap;

/// A kind of edit, as far as choosing it goes.
#[derive(Clone, Copy)]
pub(super) struct Prospect {
    pub(super) name: &'static str,
    /// Kinds that tend to help or fail together share this.
    pub(super) family: &'static str,
    /// How likely it is taken to be to beat its parent, before it has been tried. This counts as one try.
    pub(super) prior: f64,
}

/// How often each kind and each family has been tried, and has beaten its parent.
#[derive(Default)]
pub(super) struct EditOdds(BTreeMap<&'static str, (f64, f64)>);

impl EditOdds {
    /// A budget buys only a handful of attempts, so the likeliest is always taken. Each failure makes way for others.
    pub(super) fn of(&self, prospect: &Prospect) -> f64 {
        let counts = |name| self.0.get(name).copied().unwrap_or_default();
        let ((tried, paid), (family_tried, family_paid)) = (counts(prospect.name), counts(prospect.family));
        // A kind that has paid has also taken the easiest of its gains.
        (prospect.prior + paid / 2.0) / (1.0 + tried) * (1.0 + family_paid) / (1.0 + family_tried)
    }

    /// Holds it further against a whole family that the target paid no heed to one of its edits.
    pub(super) fn note_ignored(&mut self, prospect: &Prospect) {
        self.0.entry(prospect.family).or_default().0 += 2.0;
    }

    pub(super) fn note(&mut self, prospect: &Prospect, paid: bool) {
        for name in [prospect.name, prospect.family] {
            let counts = self.0.entry(name).or_default();
            *counts = (counts.0 + 1.0, counts.1 + f64::from(paid));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_unlikely_kind_that_pays_and_stays_with_it() {
        let kinds = [("a", "one", 0.9), ("b", "one", 0.6), ("c", "two", 0.4), ("d", "two", 0.15)];
        let kinds = kinds.map(|(name, family, prior)| Prospect { name, family, prior });
        let (mut odds, mut order) = (EditOdds::default(), String::new());
        for _ in 0..30 {
            let next = kinds.iter().max_by(|one, other| odds.of(one).total_cmp(&odds.of(other))).unwrap();
            odds.note(next, next.name == "d");
            order += next.name;
        }
        assert!(order.starts_with("ac") && order.ends_with(&"d".repeat(20)), "{order}");
    }
}
