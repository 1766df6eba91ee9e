//! Finds the texts that are nearly the same, without comparing every pair. This is MinHash: texts that
//! share most of their runs of characters probably agree on the smallest hash of those runs.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Sets;

const RUN_CHARS: usize = 4;
/// A shorter text differs from unrelated ones by too few characters to tell.
const FEWEST_CHARS: usize = 14;
/// A long text is represented by this many of its runs, chosen by their hashes.
const RUNS_KEPT: usize = 200;
/// Near copies have this share of their runs in common. One slip in twenty letters leaves about that.
const LEAST_SHARED: f64 = 0.75;
/// Two texts are compared if they agree on every hash of any band. These sizes miss 3 in 1,000 of the pairs
/// that only just qualify.
const BANDS: u64 = 24;
const HASHES_IN_A_BAND: u64 = 3;
/// Each text is compared with at most this many of those that agree with it on a band.
const MOST_COMPARED: usize = 4;

/// Joins the positions of the texts that are nearly the same. Only those of one kind are compared.
pub(super) fn alike<'a>(texts: impl Iterator<Item = (String, &'a str)>) -> Sets {
    let sketches: Vec<Vec<u64>> = texts.map(|(kind, text)| sketch(&kind, text)).collect();
    let mut sets = Sets::apart(sketches.len());
    for band in 0..BANDS {
        let mut earlier: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, sketch) in sketches.iter().enumerate().filter(|(_, sketch)| !sketch.is_empty()) {
            let smallest = |row| sketch.iter().map(|run| rehashed(*run, band * HASHES_IN_A_BAND + row)).min();
            let agreeing = earlier.entry(hashed((0..HASHES_IN_A_BAND).map(smallest).collect::<Vec<_>>())).or_default();
            for other in agreeing.iter().rev().take(MOST_COMPARED) {
                if sets.first(*other) != sets.first(at) && shared(sketch, &sketches[*other]) >= LEAST_SHARED {
                    sets.join(*other, at);
                }
            }
            agreeing.push(at);
        }
    }
    sets
}

/// The smallest hashes of a text's runs, in order.
fn sketch(kind: &str, text: &str) -> Vec<u64> {
    let (kind, chars) = (hashed(kind), text.chars().collect::<Vec<_>>());
    if chars.len() < FEWEST_CHARS {
        return Vec::new();
    }
    let mut runs: Vec<u64> = chars.windows(RUN_CHARS).map(|run| hashed((kind, run))).collect();
    runs.sort_unstable();
    runs.dedup();
    runs.truncate(RUNS_KEPT);
    runs.shrink_to_fit();
    runs
}

fn shared(one: &[u64], other: &[u64]) -> f64 {
    let common = one.iter().filter(|run| other.binary_search(run).is_ok()).count();
    2.0 * common as f64 / (one.len() + other.len()) as f64
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The `which`th of a family of unrelated hashes, made cheaply from one.
fn rehashed(hash: u64, which: u64) -> u64 {
    fastrand::Rng::with_seed(hash ^ which.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_planted_copy_among_unrelated_texts_and_nothing_else() {
        let mut random = fastrand::Rng::with_seed(1);
        let originals: Vec<String> = (0..150).map(|n| (0..30 + n * 5).map(|_| random.lowercase()).collect()).collect();
        let slips: Vec<String> = originals.iter().map(|text| format!("{}0{}", &text[..12], &text[13..])).collect();
        let sets = alike(originals.iter().chain(&slips).map(|text| (String::new(), text.as_str())));
        assert!((0..300).all(|at| sets.first(at) == at % 150));
    }
}
