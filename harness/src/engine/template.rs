//! Fills a text's `{{variables}}` from a case.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::case::Case;
use super::text::listed;

/// Ends a template that would loop for ever.
const MOST_STEPS: u64 = 5_000_000;

/// Matches where a template would use a variable. Doubled braces round JSON do not match.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{-?\s*(\w[\w -]*?)\s*(?:-?\}\}|[|.\[])|\{%-?\s*(?:if(?: not)?|for [\w, ]+? in)\s+(\w+)").unwrap()
});

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    // `{% if note %}` may test for a variable that a case lacks, but printing one is an error.
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_keep_trailing_newline(true);
    environment.set_fuel(Some(MOST_STEPS));
    environment.set_formatter(|out, state, value| match (state.auto_escape(), value.kind()) {
        // A list, an object or a truth value is shown as JSON, as its case has it.
        (AutoEscape::None, ValueKind::Seq | ValueKind::Map | ValueKind::Bool) => {
            Ok(out.write_str(&serde_json::json!(value).to_string())?)
        }
        _ => minijinja::escape_formatter(out, state, value),
    });
    environment
});

/// A column's heading as a template can spell it.
fn identifier(name: &str) -> String {
    name.trim().replace(|c: char| !c.is_alphanumeric(), "_")
}

/// Returns true if a template that uses `used` means the column `name` by one of them.
pub(crate) fn is_among(name: &str, used: &BTreeSet<String>) -> bool {
    !used.is_empty() && spellings(name).iter().any(|spelling| used.contains(spelling))
}

/// A column may also be named in lower case.
fn spellings(name: &str) -> [String; 2] {
    [identifier(name).to_lowercase(), identifier(name)]
}

/// The names that `text` seems to use as variables.
pub(crate) fn placeholders(text: &str) -> BTreeSet<String> {
    let named = |found: Captures| found.get(1).or(found.get(2)).map(|name| identifier(name.as_str()));
    PLACEHOLDER.captures_iter(text).filter_map(named).collect()
}

/// The names that a set of cases gives to templates.
#[derive(Default)]
pub(crate) struct Vocabulary {
    names: BTreeSet<String>,
    has_object_inputs: bool,
}

impl Vocabulary {
    pub(crate) fn of(cases: &[Case]) -> Self {
        let names: BTreeSet<&String> = cases.iter().flat_map(|case| case.vars.keys().chain(&case.input_name)).collect();
        Self {
            names: names.into_iter().flat_map(|name| spellings(name)).chain(["input".into()]).collect(),
            has_object_inputs: cases.iter().any(|case| case.input.is_object()),
        }
    }

    /// Returns false if the cases have nothing to fill `text` with, so that its braces are just text.
    pub(crate) fn fills(&self, text: &str) -> bool {
        placeholders(text).iter().any(|name| self.has_object_inputs || self.names.contains(name))
    }
}

/// What a template may use.
pub(crate) struct Variables(Map<String, Value>);

/// A filled template.
pub(crate) struct Filled {
    pub(crate) text: String,
    pub(crate) used: BTreeSet<String>,
}

impl Variables {
    /// A null is left out, so that using it is an error and never the word "none".
    pub(crate) fn of(case: &Case) -> Self {
        let input = case.input_as_written();
        let whole = ["input"].into_iter().chain(case.input_name.as_deref()).map(|name| (name, &*input));
        let fields = case.vars.iter().chain(input.as_object().into_iter().flatten());
        let named = whole.chain(fields.map(|(name, value)| (name.as_str(), value)));
        Self(
            named
                .filter(|(_, value)| !value.is_null())
                .flat_map(|(name, value)| spellings(name).map(|spelling| (spelling, value.clone())))
                .collect(),
        )
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// Rewrites the value of every variable that is text.
    pub(crate) fn escape(&mut self, escaped: impl Fn(&str) -> String) {
        for value in self.0.values_mut() {
            if let Value::String(text) = value {
                *text = escaped(text);
            }
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(&identifier(name))
    }

    /// Values are put in as they are, and are never themselves read as a template.
    pub(crate) fn fill(&self, template: &str) -> Result<Filled, String> {
        self.fill_named("text", template)
    }

    /// As [`fill`](Self::fill), with each value written as JSON.
    pub(crate) fn fill_json(&self, template: &str) -> Result<Filled, String> {
        self.fill_named("text.json", template)
    }

    /// The engine chooses how to escape values by the ending of a template's name.
    fn fill_named(&self, name: &str, template: &str) -> Result<Filled, String> {
        let template = PLACEHOLDER.replace_all(template, |found: &Captures| match found.get(1).map(|it| it.as_str()) {
            Some(heading) if self.get(heading).is_some() => found[0].replacen(heading, &identifier(heading), 1),
            _ => found[0].to_owned(),
        });
        let advice = "to send braces as they are, put them between {% raw %} and {% endraw %}";
        let compiled = ENVIRONMENT.template_from_named_str(name, &template);
        let compiled = compiled.map_err(|error| format!("the template cannot be read: {error}; {advice}"))?;
        let used: BTreeSet<String> = compiled.undeclared_variables(false).into_iter().collect();
        let text = compiled.render(&self.0).map_err(|error| {
            let absent =
                listed(used.iter().filter(|name| !self.0.contains_key(*name)).map(|name| format!("{{{{{name}}}}}")));
            match error.kind() == ErrorKind::UndefinedError && !absent.is_empty() {
                true => format!("nothing fills {absent}; its variables are {}", listed(self.0.keys())),
                false => format!("the template cannot be filled: {error}"),
            }
        })?;
        Ok(Filled { text, used })
    }
}

impl Filled {
    pub(crate) fn uses(&self, name: &str) -> bool {
        is_among(name, &self.used)
    }
}

/// The extra columns of `case` that `prompt` uses, which are then as much a part of its question as its input is.
pub(crate) fn used_columns<'a>(case: &'a Case, used: &BTreeSet<String>) -> impl Iterator<Item = &'a Value> {
    case.vars.iter().filter(move |(name, _)| is_among(name, used)).map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::case::case;

    fn filled(template: &str) -> Result<String, String> {
        let input = json!({"q": "<b>{{ secret }}", "Full Name": "Ann", "list": [1, "a"], "empty": null});
        Variables::of(&case(json!({"id": 1, "input": input, "expect": "y"}))).fill(template).map(|it| it.text)
    }

    #[test]
    fn values_go_in_as_they_are() {
        assert_eq!(filled("{{q}} {{ Full Name }} {{list}}\n").unwrap(), "<b>{{ secret }} Ann [1,\"a\"]\n");
        assert_eq!(filled("{{full_name}} {{ 1 == 1 }}").unwrap(), "Ann true");
        assert_eq!(filled("{% if note %}{{ note }}{% endif %}{{ list[1] | upper }}").unwrap(), "A");
    }

    #[test]
    fn what_cannot_be_filled_is_an_error() {
        for (template, problem) in [
            ("{{q}} {{qq}}", "nothing fills {{qq}}"),
            ("{{empty}}", "nothing fills {{empty}}"),
            ("{{ list.x }}", "cannot be filled"),
            ("{{q}} {{\"a\": 1}}", "{% raw %}"),
            ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "fuel"),
        ] {
            assert!(filled(template).unwrap_err().contains(problem), "{template}");
        }
    }

    #[test]
    fn braces_are_text_unless_the_cases_could_fill_them() {
        let vocabulary = |input| Vocabulary::of(&[case(json!({"id": 1, "input": input, "expect": "y"}))]);
        let (plain, object) = (vocabulary(json!("x")), vocabulary(json!({"q": "x"})));
        assert!(plain.fills("{{ input }}") && object.fills("{{typo}}") && object.fills("{% if q %}"));
        assert!(!plain.fills("Write {{name}}.") && !object.fills(r#"Reply {{"a": {"b": 1}}}"#));
    }
}
