//! What the property tests of every layer share.

/// A proptest configuration with a fixed seed, so that a property that fails once fails on every run.
pub(crate) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2017),
        failure_persistence: None,
        ..Default::default()
    }
}
