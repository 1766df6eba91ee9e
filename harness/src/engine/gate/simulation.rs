//! Plays gates on invented outcomes, through the same code that chooses a real gate's batches.

use serde_json::json;

use super::Test;
use super::holdout::Holdout;
use super::looks::{Claim, Turn};
use super::outcomes::{Batch, Outcomes};
use super::sequential::Sequential;
use super::settle::{Exact, Parts};
use crate::engine::case::Case;
use crate::engine::eval::Outcome::{self, Fail, Pass};
use crate::engine::overlap::tests::cases;
use crate::engine::overlap::{Overlap, Quoting};
use crate::engine::stats::SIGNIFICANCE;

/// The chance that a case is fixed, and the chance that it is broken.
type Odds = (f64, f64);

fn suite(holdout: usize, train: usize) -> Vec<Case> {
    let row = |n| json!({"input": format!("case {n}"), "split": if n < holdout { "holdout" } else { "train" }});
    cases(&Vec::from_iter((0..holdout + train).map(row)))
}

fn draw(random: &mut fastrand::Rng, (fixed, broken): Odds) -> [Outcome; 2] {
    match random.f64() {
        luck if luck < fixed => [Fail, Pass],
        luck if luck < fixed + broken => [Pass, Fail],
        _ => [if random.f64() < 0.7 { Pass } else { Fail }; 2],
    }
}

/// Returns what the gate saw, and how many trials that took.
fn play(truth: &[[Outcome; 2]], next: impl Fn(&Outcomes) -> Option<Batch>) -> (Outcomes, usize) {
    let (mut seen, mut trials) = (Outcomes::unknown(truth.len()), 0);
    while let Some(batch) = next(&seen) {
        trials += batch.size();
        for (side, cases) in batch.0.iter().enumerate() {
            cases.iter().for_each(|case| seen.set(side, *case, truth[*case][side]));
        }
    }
    (seen, trials)
}

fn whole(truth: &[[Outcome; 2]]) -> Outcomes {
    play(truth, |seen| seen.lacking(0..truth.len()).if_any()).0
}

fn regresses(parts: &Parts, seen: &Outcomes) -> bool {
    parts.has_regressed(seen)
        || seen.so_far(parts.train_and_val.iter().copied()).p_of_loss(parts.overlap) <= SIGNIFICANCE
}

/// Each pair is for the exact test on every case, and then for the sequential test.
#[derive(Debug)]
struct Figures {
    better: [f64; 2],
    regressed: [f64; 2],
    median_calls: usize,
}

/// Gates on 96 holdout cases. `odds` are for those, and then for the train cases.
fn simulate(gates: usize, train: usize, odds: [Odds; 2], level: f64) -> Figures {
    let (cases, mut random) = (suite(96, train), fastrand::Rng::with_seed(1));
    let overlap = Overlap::of(&cases);
    let (parts, holdout) =
        (Parts::of(&overlap, |_| false), Holdout::of(&overlap, Quoting { variant: "", current: "" }));
    let mut turn = Turn::of(&Claim::default(), &holdout.inputs, &[]);
    turn.level = level;
    let gate = Sequential { parts: &parts, holdout: &holdout, turn: &turn, samples_train_and_val: true };
    let (mut better, mut regressed, mut calls) = ([0.0; 2], [0.0; 2], Vec::new());
    for _ in 0..gates {
        let truth = Vec::from_iter((0..cases.len()).map(|case| draw(&mut random, odds[usize::from(case >= 96)])));
        let (sampled, trials) = play(&truth, |seen| gate.next(seen));
        for (at, (test, seen)) in [(Test::Exact, whole(&truth)), (Test::Sequential, sampled)].iter().enumerate() {
            if regresses(&parts, seen) {
                regressed[at] += 1.0;
            } else if holdout.p_value(*test, seen, &turn) <= level {
                better[at] += 1.0;
            }
        }
        calls.push(trials);
    }
    calls.sort_unstable();
    let shares = |counts: [f64; 2]| counts.map(|count| count / gates as f64);
    Figures { better: shares(better), regressed: shares(regressed), median_calls: calls[gates / 2] }
}

#[test]
fn the_sequential_test_is_fooled_at_most_at_its_level() {
    for level in [0.05, 0.2] {
        let fooled = simulate(600, 0, [(0.25, 0.25); 2], level).better[1];
        assert!(level / 4.0 < fooled && fooled <= level, "{fooled} at {level}");
    }
}

#[test]
fn a_large_gain_is_proven_in_about_fifty_calls() {
    let Figures { better, median_calls, .. } = simulate(200, 0, [(0.38, 0.03); 2], 0.05);
    assert!(better[1] > 0.98 && median_calls <= 50, "{better:?} in {median_calls}");
}

#[test]
fn a_sample_of_train_and_val_catches_a_large_fall() {
    let Figures { regressed, .. } = simulate(200, 96, [(0.38, 0.03), (0.03, 0.38)], 0.05);
    assert!(regressed[1] > 0.97, "{regressed:?}");
}

#[test]
fn an_exact_gate_that_stops_early_has_the_verdict_of_a_whole_one() {
    let (mut cases, mut random, mut saved) = (suite(40, 40), fastrand::Rng::with_seed(2), 0);
    for (at, case) in cases.iter_mut().enumerate() {
        (case.pinned, case.group) = (at % 40 == 7, format!("group {}", at * 2 / 3));
    }
    let overlap = Overlap::of(&cases);
    let (parts, holdout) =
        (Parts::of(&overlap, |id| id.starts_with('7')), Holdout::of(&overlap, Quoting { variant: "", current: "" }));
    let turn = Turn::of(&Claim::default(), &holdout.inputs, &[]);
    for round in 0..300 {
        let gate = Exact { parts: &parts, repeats: 1, changes_a_lock: false, may_skip_train_and_val: round % 3 > 0 };
        let odds = [(); 2].map(|()| (random.f64() * 0.4, random.f64() * 0.3));
        let truth = Vec::from_iter((0..80).map(|case| draw(&mut random, odds[case / 40])));
        let (seen, trials) = play(&truth, |seen| gate.next(seen));
        let verdict = |seen: &Outcomes| (!regresses(&parts, seen)).then(|| holdout.p_value(Test::Exact, seen, &turn));
        assert_eq!(verdict(&seen), verdict(&whole(&truth)), "round {round}");
        assert!(trials == 160 || gate.may_skip_train_and_val || trials <= 140 && verdict(&seen).is_none());
        saved += 160 - trials;
    }
    assert!(saved > 300 * 20, "{saved}");
}

#[test]
#[ignore = "prints the simulated figures for the documentation"]
fn figures() {
    let gain = |points: f64| (0.03 + points / 100.0, 0.03);
    for odds in [(0.05, 0.05), (0.15, 0.15), (0.5, 0.5), gain(10.0), gain(20.0), gain(35.0)] {
        println!("{odds:.2?}, holdout alone: {:?}", simulate(4000, 0, [odds; 2], 0.05));
        println!("{odds:.2?}, with 96 train: {:?}", simulate(1000, 96, [odds; 2], 0.05));
    }
    println!("a later variant: {:?}", simulate(4000, 0, [gain(35.0); 2], 0.004));
    for fall in [0.0, 10.0, 20.0, 35.0] {
        let odds = [gain(35.0), (0.03, gain(fall).0)];
        println!("train falls {fall} points: {:?}", simulate(1000, 96, odds, 0.05));
    }
}
