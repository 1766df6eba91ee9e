//! The confidence interval of a success rate.

const Z_95: f64 = 1.959_963_984_540_054;

/// Wilson's 95% interval. Unlike mean ± 1.96 SE, it does not claim certainty from 9 of 9.
pub fn wilson(correct: usize, total: usize) -> [f64; 2] {
    if total == 0 {
        return [0.0, 1.0];
    }
    let (n, share, z2) = (total as f64, correct as f64 / total as f64, Z_95 * Z_95);
    let centre = (share + z2 / (2.0 * n)) / (1.0 + z2 / n);
    let half = Z_95 * (share * (1.0 - share) / n + z2 / (4.0 * n * n)).sqrt() / (1.0 + z2 / n);
    [if correct == 0 { 0.0 } else { centre - half }, if correct == total { 1.0 } else { centre + half }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_published_values() {
        let percent = |correct, total| wilson(correct, total).map(|bound| (bound * 100.0).round() as u32);
        assert_eq!(
            [percent(9, 9), percent(9, 11), percent(2, 2), percent(0, 9)],
            [[70, 100], [52, 95], [34, 100], [0, 30]]
        );
    }
}
