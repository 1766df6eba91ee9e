//! Statistics that hold for small case sets.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};

/// The level of a test that stands alone.
pub(crate) const SIGNIFICANCE: f64 = 0.05;
const Z_POWER_80: f64 = 0.841_621_233_572_914;
/// Past this many steps the exact test gives way to its normal limit, which is then as good.
const EXACT_STEPS: u64 = 50_000_000;
/// The shares of its wealth that each of the sequential test's three gamblers stakes on every change being a fix.
/// The boldest proves a large gain soonest, and the most careful survives the breaks that come with a small one.
const STAKES: [f64; 3] = [0.3, 0.6, 0.9];
/// Past this many changes, a sequential test is simply taken to risk its whole level.
const MOST_CHANGES_TRACED: usize = 1000;

/// The one-sided chance of so large a total gain if each piece of evidence were as likely to have
/// been a loss. With one case a piece, this is McNemar's exact test.
pub(crate) fn paired_p(gains: &[i64]) -> f64 {
    let sizes = sizes(gains);
    let won: u64 = gains.iter().filter(|gain| **gain > 0).map(|gain| gain.unsigned_abs()).sum();
    let (pieces, weight) = (sizes.len() as u64, sizes.iter().sum::<u64>());
    if won == 0 {
        return 1.0;
    }
    if let Some(chances) = chances_of_winning(&sizes) {
        return chances[won as usize..].iter().sum();
    }
    if pieces == weight {
        return Binomial::new(0.5, pieces).map_or(1.0, |coins| coins.sf(won - 1));
    }
    let spread = sizes.iter().map(|size| (size * size) as f64).sum::<f64>().sqrt() / 2.0;
    Normal::standard().sf((won as f64 - 0.5 - weight as f64 / 2.0) / spread)
}

/// The chance that luck alone would pass the paired test at `level`, with changes of these sizes. It is
/// below `level`, since a count moves in whole steps, and it is 0 if too few cases changed to prove anything.
pub(crate) fn false_alarm_chance(gains: &[i64], level: f64) -> f64 {
    let Some(chances) = chances_of_winning(&sizes(gains)) else {
        return level;
    };
    let tails = chances.iter().rev().scan(0.0, |tail, chance| {
        *tail += chance;
        Some(*tail)
    });
    tails.take_while(|tail| *tail <= level).last().unwrap_or(0.0)
}

/// The e-value: what a stake of 1 has grown to. Luck alone ever takes it to `x` at most 1 time in `x`, however
/// often it is looked at (Ville's inequality).
fn e_value(fixed: usize, broken: usize) -> f64 {
    let wealth = |stake: f64| (fixed as f64 * stake.ln_1p() + broken as f64 * (-stake).ln_1p()).exp();
    STAKES.into_iter().map(wealth).sum::<f64>() / STAKES.len() as f64
}

/// A p-value that stays valid if the test is stopped whenever it looks good. `gains` must be in an order that
/// was fixed before any was known, and only the sign of each counts.
pub(crate) fn sequential_p(gains: &[i64]) -> f64 {
    let (mut fixed, mut broken, mut highest) = (0, 0, 1.0_f64);
    for gain in gains.iter().filter(|gain| **gain != 0) {
        *(if *gain > 0 { &mut fixed } else { &mut broken }) += 1;
        highest = highest.max(e_value(fixed, broken));
    }
    1.0 / highest
}

/// The chance that luck alone would pass the sequential test at `level`, if this many pieces changed.
pub(crate) fn sequential_false_alarm_chance(changed: usize, level: f64) -> f64 {
    if changed > MOST_CHANGES_TRACED {
        return level;
    }
    // For each number of fixes, the chance of having that many and not having passed yet.
    let (mut chances, mut passed) = (vec![1.0], 0.0);
    for seen in 1..=changed {
        chances.push(0.0);
        for fixed in (0..=seen).rev() {
            chances[fixed] = (chances[fixed] + fixed.checked_sub(1).map_or(0.0, |fewer| chances[fewer])) / 2.0;
            if chances[fixed] > 0.0 && 1.0 / e_value(fixed, seen - fixed) <= level {
                passed += std::mem::take(&mut chances[fixed]);
            }
        }
    }
    passed
}

fn sizes(gains: &[i64]) -> Vec<u64> {
    gains.iter().map(|gain| gain.unsigned_abs()).filter(|size| *size > 0).collect()
}

/// The chance of winning each total, if a fair coin decides each of `sizes`. `None` if that would take too long.
fn chances_of_winning(sizes: &[u64]) -> Option<Vec<f64>> {
    let weight: u64 = sizes.iter().sum();
    if sizes.len() as u64 * weight > EXACT_STEPS {
        return None;
    }
    let mut chances = vec![0.0; weight as usize + 1];
    chances[0] = 1.0;
    for size in sizes.iter().map(|size| *size as usize) {
        for sum in (0..chances.len()).rev() {
            chances[sum] = (chances[sum] + sum.checked_sub(size).map_or(0.0, |without| chances[without])) / 2.0;
        }
    }
    Some(chances)
}

/// How many pieces of evidence a variant must fix, while breaking none, to pass at `level`.
pub(crate) fn fewest_fixes(level: f64) -> usize {
    (-level.log2()).ceil() as usize
}

/// Holm's correction: with many comparisons, some look good by luck alone.
pub(crate) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));
    let (mut corrected, mut floor) = (vec![1.0; p_values.len()], 0.0_f64);
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - rank) as f64).min(1.0);
        corrected[index] = floor;
    }
    corrected
}

/// How many independent cases in all would prove at `level`, four times in five, a true gain of the size
/// seen. `None` when no gain was seen.
pub(crate) fn cases_needed(fixed: usize, broken: usize, total: usize, level: f64) -> Option<usize> {
    let gain = fixed.checked_sub(broken).filter(|net| *net > 0)? as f64 / total as f64;
    let (changed, z) = ((fixed + broken) as f64 / total as f64, Normal::standard().inverse_cdf(1.0 - level));
    let by_formula = ((z * changed.sqrt() + Z_POWER_80 * (changed - gain * gain).sqrt()) / gain).powi(2);
    // The exact test moves in whole cases, which costs about one more net fix.
    Some((by_formula + 1.0 / gain).ceil() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signs(fixed: usize, broken: usize) -> Vec<i64> {
        [vec![1; fixed], vec![-1; broken], vec![0; 7]].concat()
    }

    #[test]
    fn five_clean_fixes_are_the_least_that_prove_a_gain() {
        assert_eq!([paired_p(&signs(5, 0)), paired_p(&signs(4, 0)), paired_p(&signs(2, 0))], [0.03125, 0.0625, 0.25]);
        assert_eq!([paired_p(&signs(7, 1)), paired_p(&signs(0, 3)), paired_p(&[])], [9.0 / 256.0, 1.0, 1.0]);
    }

    #[test]
    fn the_sequential_test_takes_six_clean_fixes_and_keeps_its_best_moment() {
        assert!(sequential_p(&signs(5, 0)) > 0.05 && (sequential_p(&signs(6, 0)) - 3.0 / 68.649_906).abs() < 1e-9);
        assert_eq!(sequential_p(&signs(6, 9)), sequential_p(&signs(6, 0)));
        assert_eq!(
            [sequential_p(&[-1, -1, 1, 1, 1]), sequential_p(&[]), sequential_p(&[9])],
            [1.0, 1.0, sequential_p(&[1])]
        );
    }

    #[test]
    fn the_sequential_tests_risk_is_that_of_every_order_of_changes() {
        let order = |bits: u32| Vec::from_iter((0..12).map(|bit| if bits >> bit & 1 == 1 { 1 } else { -1 }));
        let passing = (0..1 << 12).filter(|bits| sequential_p(&order(*bits)) <= 0.05).count();
        assert_eq!(sequential_false_alarm_chance(12, 0.05), passing as f64 / 4096.0);
        assert_eq!([5, 6].map(|changed| sequential_false_alarm_chance(changed, 0.05)), [0.0, 1.0 / 64.0]);
        assert!([0.05, 0.004].into_iter().all(|level| sequential_false_alarm_chance(1000, level) < level));
    }

    #[test]
    fn near_duplicates_count_once() {
        assert_eq!([paired_p(&[10]), paired_p(&[5, 5])], [0.5, 0.25]);
    }

    #[test]
    fn large_sets_agree_with_the_normal_limit() {
        let doubled: Vec<i64> = signs(5082, 4918).iter().map(|gain| gain * 2).collect();
        for gains in [signs(5082, 4918), doubled] {
            assert!((paired_p(&gains) - 0.0515).abs() < 0.001);
        }
    }

    #[test]
    fn holm_corrects_in_order() {
        assert_eq!(holm(&[0.04, 0.01, 0.5, 0.03]), [0.09, 0.04, 0.5, 0.09]);
    }

    #[test]
    fn a_smaller_gain_or_a_stricter_level_needs_more_cases() {
        assert_eq!(cases_needed(3, 3, 50, 0.05), None);
        assert_eq!(cases_needed(6, 2, 40, 0.05), Some(132));
        assert!(cases_needed(5, 4, 40, 0.05) > Some(1000) && cases_needed(6, 2, 40, 0.005) > Some(200));
    }

    #[test]
    fn a_test_risks_only_what_its_changed_cases_could_reach() {
        let risks = [4, 5, 8].map(|changed| false_alarm_chance(&signs(2, changed - 2), 0.05));
        assert_eq!(risks, [0.0, 1.0 / 32.0, 9.0 / 256.0]);
        assert_eq!([fewest_fixes(0.05), fewest_fixes(0.03125), fewest_fixes(0.003)], [5, 5, 9]);
    }
}
