//! How strictly a variant is tested, given the variants that its holdout has already judged.
//!
//! Each variant is another chance for luck. So a holdout has an allowance, which is the chance that it ever
//! calls a useless variant better, and each test spends a part of it. An exact test on few changed cases has less
//! chance of a false alarm than its level says, and only that real chance is spent.

use std::collections::{HashMap, HashSet};

use munshi_agent::internal::fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Test, Verdict};
use crate::engine::eval::Run;
use crate::engine::stats::SIGNIFICANCE;
use crate::engine::target::PromptSettings;

const ALLOWANCE: f64 = 0.075;
/// Each variant after the first is tested at this share of what is left, so that some is always left.
const SHARE_FOR_A_LATER_VARIANT: f64 = 0.1;
/// The share of its level that a test is taken to have spent when its cases are not known. It is about what
/// a test on a few dozen cases does spend.
const USUAL_SHARE_SPENT: f64 = 0.5;

/// What a test is about. Two tests with the same claim are tests of the same variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) before: String,
    pub(crate) after: String,
    /// A hash of the variant's words, so that respacing it does not make it new. Format 2 kept none.
    pub(crate) words: Option<String>,
    pub(crate) digest: Option<String>,
    /// The kind of target, what its model is offered, and the scorer with its judge. The temperature only adds noise,
    /// so it is not among them. Format 2 kept none of them.
    pub(crate) method: Option<String>,
    /// The limit on a reply's length, if it was not the default.
    #[serde(default)]
    pub(crate) max_tokens: Option<u32>,
    /// Whether that limit cut any reply off. Only then does another limit make another test.
    #[serde(default)]
    pub(crate) was_cut_off: bool,
}

/// A time that a variant met a holdout. The ledger stores it as JSON, so a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Judgment {
    pub(crate) claim: Claim,
    /// `None` where scores were shown and no gate was run.
    pub(crate) verdict: Option<Verdict>,
    /// `None` if the variant's cases were not compared with another prompt's.
    pub(crate) tested: Option<Tested>,
    /// If it regressed, some of the cases that it broke: each id, with the hash of its input.
    pub(crate) broke: Vec<(String, u64)>,
    /// The hashes of the inputs that could prove something, which the ledger stores apart.
    #[serde(skip)]
    pub(crate) inputs: std::rc::Rc<HashSet<u64>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tested {
    #[serde(default)]
    pub(crate) test: Test,
    pub(crate) p_value: f64,
    /// The chance that luck alone would have passed the test.
    pub(crate) spent: f64,
    /// The hash of each input that was fixed or broken, with 1 or -1.
    pub(crate) gains: HashMap<u64, i64>,
    /// If the gate stopped early, the inputs that it ran. Of the others, nothing is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) only_on: Option<HashSet<u64>>,
    /// True if a regression elsewhere stopped the gate before this test was over, so that `p_value` decides nothing.
    #[serde(default)]
    pub(crate) was_interrupted: bool,
}

impl Tested {
    fn gain_on(&self, input: u64) -> Option<i64> {
        let was_run = self.only_on.as_ref().is_none_or(|run| run.contains(&input));
        was_run.then(|| self.gains.get(&input).copied().unwrap_or(0))
    }
}

/// Where a variant stands with a holdout.
pub(crate) struct Turn<'a> {
    /// 1 for the first variant that the holdout judges.
    pub(crate) number: usize,
    pub(crate) level: f64,
    /// The level for whatever is tested next, before this test has spent anything.
    pub(crate) next_level: f64,
    /// The earlier tests of the same variant, oldest first.
    pub(crate) repeats: Vec<&'a Judgment>,
    /// Those of them that were made in this same turn.
    in_this_turn: Vec<&'a Judgment>,
    /// True if those tests left none of today's inputs unseen.
    pub(crate) has_nothing_new: bool,
    /// Every earlier judgment of the same text against the same prompt, by whatever model or method, oldest first.
    pub(crate) of_the_same_text: Vec<&'a Judgment>,
    /// How many of the inputs that the holdout last judged on are not among today's.
    pub(crate) left_out: usize,
}

impl Claim {
    pub(crate) fn of(before_hash: &str, after: &Run, variant_text: &str) -> Self {
        let PromptSettings { max_tokens, think, schema, tools, .. } =
            after.target.settings().cloned().unwrap_or_default();
        Self {
            before: before_hash.into(),
            after: after.prompt_hash.clone(),
            words: Some(fingerprint(variant_text.split_whitespace().collect::<Vec<_>>().join(" "))),
            digest: after.model.as_ref().map(|model| model.digest.clone()),
            method: Some(
                json!([after.target.flags(), think, schema, tools, after.scorer, after.judge_digest()]).to_string(),
            ),
            max_tokens,
            was_cut_off: after.rows.iter().any(|row| row.was_cut_off),
        }
    }

    /// Returns true if it only records that the prompt in force was scored.
    fn is_of_the_prompt_in_force(&self) -> bool {
        self.before == self.after
    }

    fn has_the_text_of(&self, other: &Self) -> bool {
        self.after == other.after || self.words.is_some() && self.words == other.words
    }

    fn is_same(&self, later: &Self) -> bool {
        self.has_the_text_of(later)
            && (self.before == later.before || self.is_of_the_prompt_in_force())
            && self.digest == later.digest
            && self.method.as_ref().zip(later.method.as_ref()).is_none_or(|(one, other)| one == other)
            && (!self.was_cut_off || self.max_tokens == later.max_tokens)
    }
}

/// One variant's share of the allowance.
struct Account<'a> {
    first: &'a Judgment,
    level: f64,
    spent: Option<f64>,
    judgments: Vec<&'a Judgment>,
}

impl Account<'_> {
    /// The same variant on cases that it has not met is a new test, and pays for itself.
    fn covers(&self, claim: &Claim, inputs: &HashSet<u64>) -> bool {
        self.first.claim.is_same(claim) && inputs.is_subset(&self.first.inputs)
    }
}

fn level_after(accounts: &[Account]) -> f64 {
    let spent = accounts.iter().map(|account| account.spent.unwrap_or(account.level * USUAL_SHARE_SPENT));
    match accounts {
        [] => SIGNIFICANCE,
        _ => (ALLOWANCE - spent.sum::<f64>()).max(0.0) * SHARE_FOR_A_LATER_VARIANT,
    }
}

/// Those of `history` that were made on this holdout. A holdout is the same one until more than half of its
/// inputs are new.
fn on_holdout<'a>(history: &'a [Judgment], inputs: &HashSet<u64>) -> Vec<&'a Judgment> {
    let is_same = |earlier: &&Judgment| 2 * inputs.intersection(&earlier.inputs).count() >= inputs.len().max(1);
    history.iter().filter(is_same).collect()
}

/// Leaves out the scores of SOUL.md that tried nothing: the first, and those of a prompt that a gate has adopted or has
/// measured variants against. Any other is a variant that was tried by editing SOUL.md itself.
fn without_routine_scores<'a>(mut history: Vec<&'a Judgment>, in_force: &str) -> Vec<&'a Judgment> {
    let (scores, gates): (Vec<&Claim>, Vec<&Claim>) =
        history.iter().map(|it| &it.claim).partition(|it| it.is_of_the_prompt_in_force());
    let first = scores.first().map(|claim| claim.after.as_str());
    let mut routine: HashSet<&str> =
        gates.iter().map(|claim| claim.before.as_str()).chain(first).chain([in_force]).collect();
    // Each prompt is kept at most once as a score, and never after a gate has had it as its variant.
    history.retain(|&Judgment { claim, .. }| routine.insert(&claim.after) || !claim.is_of_the_prompt_in_force());
    history
}

impl<'a> Turn<'a> {
    /// `history` is oldest first, and may hold the judgments of other holdouts.
    pub(crate) fn of(claim: &Claim, inputs: &HashSet<u64>, history: &'a [Judgment]) -> Self {
        let history = on_holdout(history, inputs);
        let left_out = history.last().map_or(0, |latest| latest.inputs.difference(inputs).count());
        let (history, mut accounts) = (without_routine_scores(history, &claim.before), Vec::<Account>::new());
        let has_its_text =
            |earlier: &&Judgment| earlier.claim.has_the_text_of(claim) && earlier.claim.before == claim.before;
        for earlier in &history {
            let spent = earlier.tested.as_ref().map(|tested| tested.spent);
            match accounts.iter_mut().find(|account| account.covers(&earlier.claim, &earlier.inputs)) {
                Some(account) => {
                    account.spent = account.spent.or(spent);
                    account.judgments.push(earlier);
                }
                None => {
                    let level = level_after(&accounts);
                    accounts.push(Account { first: earlier, level, spent, judgments: vec![earlier] });
                }
            }
        }
        let own = accounts.iter().position(|account| account.covers(claim, inputs));
        let next_level = level_after(&accounts);
        let in_this_turn = own.iter().flat_map(|own| &accounts[*own].judgments).copied();
        Self {
            in_this_turn: in_this_turn.filter(|earlier| earlier.claim.is_same(claim)).collect(),
            number: own.unwrap_or(accounts.len()) + 1,
            level: own.map_or(next_level, |own| accounts[own].level),
            next_level,
            of_the_same_text: history.iter().copied().filter(has_its_text).collect(),
            left_out,
            repeats: history.into_iter().filter(|earlier| earlier.claim.is_same(claim)).collect(),
            has_nothing_new: own.is_some(),
        }
    }

    /// The level that would apply if more cases were added after a test that spent `spent`.
    pub(crate) fn level_with_more_cases(&self, spent: f64) -> f64 {
        match (self.has_nothing_new, self.number) {
            (true, _) => self.next_level,
            (false, 1) => (ALLOWANCE - spent) * SHARE_FOR_A_LATER_VARIANT,
            (false, _) => self.next_level - spent * SHARE_FOR_A_LATER_VARIANT,
        }
    }

    /// What this variant gained on an input the first time that it was tested on it.
    pub(crate) fn first_gain(&self, input: u64) -> Option<i64> {
        let mut tests = self.repeats.iter().filter(|earlier| earlier.inputs.contains(&input));
        tests.find_map(|earlier| earlier.tested.as_ref()?.gain_on(input))
    }

    /// The test that this variant was first judged by, and must go on passing. Scores that were shown with no test
    /// count as the exact one, since whoever has read them could tell which test would pass.
    pub(crate) fn first_test(&self) -> Option<Test> {
        self.repeats.first().map(|first| first.tested.as_ref().map_or(Test::Exact, |tested| tested.test))
    }

    /// Returns false if a sequential gate must not pass this variant on a part of the cases. That part could miss
    /// what made it regress before, and the exact test needs the whole holdout.
    pub(crate) fn may_be_sampled(&self) -> bool {
        let has_regressed = self.of_the_same_text.iter().any(|earlier| earlier.verdict == Some(Verdict::Regressed));
        !has_regressed && self.first_test() != Some(Test::Exact)
    }

    /// The best p-value that a test with no new input may have: that of the first test in its turn. Of a gate
    /// that kept only its verdict, any but `better` counts as no gain.
    pub(crate) fn first_p_value(&self) -> Option<f64> {
        let p_value = |earlier: &&Judgment| match (&earlier.tested, earlier.verdict) {
            (Some(tested), _) => (!tested.was_interrupted).then_some(tested.p_value),
            (None, verdict) => verdict.map(|verdict| if verdict == Verdict::Better { 0.0 } else { 1.0 }),
        };
        self.in_this_turn.iter().find_map(p_value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(variant: usize, inputs: std::ops::Range<u64>, spent: f64) -> Judgment {
        Judgment {
            claim: Claim { before: "seed".into(), after: variant.to_string(), ..Claim::default() },
            verdict: Some(Verdict::Unproven),
            tested: Some(Tested { p_value: 0.5, spent, ..Tested::default() }),
            inputs: inputs.collect::<HashSet<_>>().into(),
            broke: Vec::new(),
        }
    }

    fn turn(history: &[Judgment], variant: usize, inputs: std::ops::Range<u64>) -> Turn<'_> {
        let Judgment { claim, inputs, .. } = judged(variant, inputs, 0.0);
        Turn::of(&claim, &inputs, history)
    }

    #[test]
    fn no_number_of_variants_spends_more_than_the_allowance() {
        let (mut history, mut levels) = (Vec::new(), Vec::new());
        for variant in 0..60 {
            levels.push(turn(&history, variant, 0..10).level);
            history.push(judged(variant, 0..10, levels[variant]));
        }
        assert!(levels[0] == 0.05 && levels.windows(2).all(|pair| pair[1] < pair[0] && pair[1] > 0.0));
        assert!(levels.iter().sum::<f64>() <= ALLOWANCE);
    }

    #[test]
    fn an_input_that_was_not_run_has_no_first_result() {
        let tested = Tested { gains: [(0, 1)].into(), only_on: Some([0, 1].into()), ..Tested::default() };
        let history = [Judgment { tested: Some(tested), ..judged(1, 0..10, 0.0) }];
        assert_eq!([0, 1, 2].map(|input| turn(&history, 1, 0..10).first_gain(input)), [Some(1), Some(0), None]);
    }

    #[test]
    fn a_variant_keeps_its_turn_and_only_a_mostly_new_holdout_starts_afresh() {
        let history = [judged(1, 0..10, 0.03), judged(2, 0..10, 0.0), judged(1, 0..10, 0.03)];
        for (variant, inputs, number) in
            [(1, 0..10, 1), (1, 0..6, 1), (2, 0..10, 2), (3, 0..10, 3), (1, 0..11, 3), (3, 0..20, 3), (3, 0..21, 1)]
        {
            assert_eq!(turn(&history, variant, inputs.clone()).number, number, "{variant} on {inputs:?}");
        }
        assert_eq!(
            [turn(&history, 1, 0..6).first_p_value(), turn(&history, 1, 0..11).first_p_value()],
            [Some(0.5), None]
        );
    }
}
