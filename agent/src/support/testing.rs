//! What the property tests of every layer share.

/// The same inputs on every run, so that a failing property fails again.
pub(crate) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2017),
        failure_persistence: None,
        ..Default::default()
    }
}
