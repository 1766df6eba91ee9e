//! Promptfoo's templates are Nunjucks, and Munshi's are MiniJinja. The two are nearly the same language.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use minijinja::{Environment, ErrorKind, UndefinedBehavior};
use regex::Regex;
use serde_json::{Map, Value};

#[expect(clippy::unwrap_used, reason = "every pattern is fixed")]
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

/// Ends a template that would loop for ever.
const MOST_STEPS: u64 = 5_000_000;

static ENGINE: LazyLock<Environment> = LazyLock::new(|| {
    let mut engine = Environment::new();
    engine.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    engine.set_keep_trailing_newline(true);
    engine.set_fuel(Some(MOST_STEPS));
    engine
});

pub(super) fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// Renames the one common filter that differs.
pub(super) fn translated(template: &str) -> String {
    static DUMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\{\{[^{}]*\|\s*)dump\b"));
    DUMP.replace_all(template, "${1}tojson").into()
}

/// The variables that a translated template needs from a test.
pub(super) fn variables(template: &str) -> Result<BTreeSet<String>, String> {
    let compiled = ENGINE.template_from_str(template).map_err(unusable)?;
    let mut names = compiled.undeclared_variables(false);
    names.retain(|name| ENGINE.globals().all(|(global, _)| global != name));
    if let Some(name) = ["env", "_conversation"].iter().find(|name| names.contains(**name)) {
        return Err(format!("its template reads `{name}`, which only promptfoo provides"));
    }
    // Filters are looked up only when they are reached, so a trial is the way to find a missing one.
    let blanks: Map<String, Value> = names.iter().map(|name| (name.clone(), "x".into())).collect();
    match compiled.render(blanks) {
        Err(error) if matches!(error.kind(), ErrorKind::UnknownFilter | ErrorKind::UnknownMethod) => {
            Err(unusable(error))
        }
        _ => Ok(names.into_iter().collect()),
    }
}

pub(super) fn render(text: &str, vars: &Map<String, Value>) -> Result<String, String> {
    if is_template(text) { ENGINE.render_str(&translated(text), vars).map_err(unusable) } else { Ok(text.into()) }
}

/// Fills a translated template from each imported case, and returns the first failure.
pub(super) fn try_on_cases(template: &str, cases: &[Value]) -> Result<(), String> {
    let compiled = ENGINE.template_from_str(template).map_err(unusable)?;
    cases.iter().zip(1..).try_for_each(|(case, number)| {
        let mut vars = Map::from_iter([("input".to_owned(), case["input"].clone())]);
        vars.extend([&case["metadata"], &case["input"]].into_iter().filter_map(Value::as_object).flat_map(Map::clone));
        compiled.render(vars).map(drop).map_err(|error| format!("{} with case {number}", unusable(error)))
    })
}

/// Whether the template says itself what to do when `name` is not given.
pub(super) fn has_default(template: &str, name: &str) -> bool {
    static GUARDED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(\w+)\s*(?:\|\s*(?:default|d)\b|is (?:not |un)?defined)"));
    GUARDED.captures_iter(template).any(|found| &found[1] == name)
}

fn unusable(error: minijinja::Error) -> String {
    format!("its template cannot be used ({})", error.detail().map_or(error.kind().to_string(), str::to_owned))
}
