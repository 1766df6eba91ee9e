//! Statistics that hold for small case sets.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};

const Z_ONE_SIDED_5: f64 = 1.644_853_626_951_472;
const Z_POWER_80: f64 = 0.841_621_233_572_914;
/// Past this many steps the exact test gives way to its normal limit, which is then as good.
const EXACT_STEPS: u64 = 50_000_000;

/// The one-sided chance of so large a total gain if each group's net gain were as likely to have
/// been a loss. With one case a group, this is McNemar's exact test.
pub(crate) fn paired_p(group_gains: &[i64]) -> f64 {
    let sizes: Vec<u64> = group_gains.iter().map(|gain| gain.unsigned_abs()).filter(|size| *size > 0).collect();
    let won: u64 = group_gains.iter().filter(|gain| **gain > 0).map(|gain| gain.unsigned_abs()).sum();
    let (groups, weight) = (sizes.len() as u64, sizes.iter().sum::<u64>());
    if won == 0 {
        return 1.0;
    }
    if groups * weight <= EXACT_STEPS {
        let mut chances = vec![0.0; weight as usize + 1];
        chances[0] = 1.0;
        for size in sizes.iter().map(|size| *size as usize) {
            for sum in (0..chances.len()).rev() {
                chances[sum] = (chances[sum] + sum.checked_sub(size).map_or(0.0, |without| chances[without])) / 2.0;
            }
        }
        return chances[won as usize..].iter().sum();
    }
    if groups == weight {
        return Binomial::new(0.5, groups).map_or(1.0, |coins| coins.sf(won - 1));
    }
    let spread = sizes.iter().map(|size| (size * size) as f64).sum::<f64>().sqrt() / 2.0;
    Normal::standard().sf((won as f64 - 0.5 - weight as f64 / 2.0) / spread)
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

/// How many more independent cases would prove, four times in five, a true gain of the size seen.
/// `None` when no gain was seen.
pub(crate) fn more_cases_needed(fixed: usize, broken: usize, total: usize) -> Option<usize> {
    let gain = fixed.checked_sub(broken).filter(|net| *net > 0)? as f64 / total as f64;
    let changed = (fixed + broken) as f64 / total as f64;
    let by_formula = ((Z_ONE_SIDED_5 * changed.sqrt() + Z_POWER_80 * (changed - gain * gain).sqrt()) / gain).powi(2);
    // The exact test moves in whole cases, which costs about one more net fix.
    let needed = (by_formula + 1.0 / gain).ceil() as usize;
    Some(needed.saturating_sub(total).max(1).next_multiple_of(10))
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
    fn a_smaller_gain_needs_more_cases() {
        assert_eq!(more_cases_needed(3, 3, 50), None);
        assert_eq!(more_cases_needed(6, 2, 40), Some(100));
        assert!(more_cases_needed(5, 4, 40) > Some(1000));
    }
}
