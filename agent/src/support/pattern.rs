//! Constant regular expressions, compiled when they are first used.

macro_rules! pattern {
    ($name:ident = $source:literal) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a constant pattern"));
    };
}
pub(crate) use pattern;
