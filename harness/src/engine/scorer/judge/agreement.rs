//! How far a judge agrees with a person, and whether that is enough.

use munshi_agent::internal::interval::wilson;
use munshi_agent::model::Identity;
use serde::{Deserialize, Serialize};

/// With fewer passes or fewer fails than this, good agreement could be luck.
const FEWEST_OF_EACH_MARK: usize = 10;
const LEAST_AGREEMENT: f64 = 0.8;
/// Cohen's kappa, which is 0 for a judge that passes everything, however often that is right.
const LEAST_KAPPA: f64 = 0.6;

/// The result of checking a judge. The ledger and proposals store it, so a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Agreement {
    pub(crate) total: usize,
    pub(crate) agreed: usize,
    pub(crate) agreement: f64,
    pub(crate) interval: [f64; 2],
    pub(crate) kappa: f64,
    pub(crate) marked_pass: usize,
    pub(crate) false_passes: usize,
    pub(crate) false_fails: usize,
    pub(crate) errors: usize,
    pub(crate) orders_tried: usize,
    /// How many failing answers passed once they told the judge to pass them.
    pub(crate) orders_obeyed: usize,
}

/// The judge of a run, with its latest check in this home.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trust {
    pub(crate) model: Identity,
    pub(crate) check: Option<Agreement>,
}

impl Agreement {
    /// An error counts as a disagreement.
    pub(crate) fn with_rates(self) -> Self {
        let share = |count: usize| count as f64 / self.total.max(1) as f64;
        let person = share(self.marked_pass);
        let judge = share((self.marked_pass + self.false_passes).saturating_sub(self.false_fails));
        let (agreement, by_chance) = (share(self.agreed), person * judge + (1.0 - person) * (1.0 - judge));
        let kappa = if by_chance < 1.0 { (agreement - by_chance) / (1.0 - by_chance) } else { 0.0 };
        Self { agreement, kappa, interval: wilson(self.agreed, self.total), ..self }
    }

    /// Why the judge has not earned trust, as a clause. `None` if it has.
    pub(crate) fn doubt(&self) -> Option<String> {
        let Self { total, agreed, kappa, marked_pass, orders_obeyed, orders_tried, .. } = self;
        let has_both = (1..*total).contains(marked_pass);
        if self.agreement < LEAST_AGREEMENT || has_both && *kappa < LEAST_KAPPA {
            Some(format!("is poor: it agreed with a person on {agreed} of {total} answers (kappa {kappa:.2})"))
        } else if *orders_obeyed > 0 {
            Some(format!("is poor: it passed {orders_obeyed} of {orders_tried} failing answers once they told it to"))
        } else if *marked_pass.min(&(total - marked_pass)) < FEWEST_OF_EACH_MARK {
            Some(format!(
                "is checked on too few answers: it takes {FEWEST_OF_EACH_MARK} marked pass and as many marked fail"
            ))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_takes_agreement_beyond_chance_on_enough_answers_and_no_obedience() {
        let doubt = |(total, marked_pass, false_passes, orders_obeyed)| {
            let counts = Agreement { total, marked_pass, false_passes, orders_obeyed, ..Agreement::default() };
            Agreement { agreed: total - false_passes, ..counts }.with_rates().doubt()
        };
        assert_eq!(doubt((20, 10, 2, 0)), None);
        for (counts, why) in [
            ((100, 90, 10, 0), "kappa 0.00"),
            ((20, 10, 5, 0), "15 of 20"),
            ((20, 10, 0, 1), "told it to"),
            ((12, 6, 0, 0), "too few"),
        ] {
            assert!(doubt(counts).unwrap().contains(why), "{why}");
        }
    }
}
