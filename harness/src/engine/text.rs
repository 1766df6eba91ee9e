//! Shortens values and text for messages.

pub(crate) use munshi_agent::internal::words::plain_text;
use munshi_agent::model::Identity;
use serde_json::Value;

const IDS_LISTED: usize = 20;
pub(crate) const ID_CHARS: usize = 100;

/// On one line, and no longer than `limit` characters.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The telling part of an answer or an input, on one short line.
pub(crate) fn gist(answer: &Value) -> String {
    let telling = ["text", "verdict"].iter().find_map(|field| answer.get(field)).unwrap_or(answer);
    if telling.is_null() { "no answer".into() } else { clipped(&in_words(telling).replace('\n', "; "), 100) }
}

/// The first few of `ids`, so that no list can swamp a report. The JSON has them all.
pub(crate) fn listed(ids: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut ids = ids.into_iter();
    let shown: Vec<String> = ids.by_ref().take(IDS_LISTED).map(|id| clipped(id.as_ref(), ID_CHARS)).collect();
    match ids.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// An input or an answer as a person would write it down, with a line for each of its fields.
pub(crate) fn in_words(value: &Value) -> String {
    fn joined(value: &Value, between: &str) -> String {
        let parts: Vec<String> = match value {
            Value::Object(fields) => (fields.iter().filter(|(_, value)| !value.is_null()))
                .map(|(name, value)| {
                    let colon = if between == "\n" { ":" } else { "" };
                    format!("{}{colon} {}", name.replace('_', " "), joined(value, ", "))
                })
                .collect(),
            Value::Array(items) => items.iter().map(|item| joined(item, ", ")).collect(),
            Value::Bool(is_so) => vec![if *is_so { "yes" } else { "no" }.into()],
            plain => vec![plain_text(plain)],
        };
        parts.join(between)
    }
    joined(value, "\n")
}

/// A test's level, to two significant digits.
pub(crate) fn level_text(level: f64) -> String {
    let places = (1.0 - level.max(1e-12).log10().floor()) as usize;
    format!("{level:.places$}").trim_end_matches('0').into()
}

pub(crate) fn chance(p_value: f64) -> String {
    if p_value < 0.001 {
        "p < 0.001".into()
    } else if p_value < 0.01 {
        format!("p = {p_value:.4}")
    } else {
        format!("p = {p_value:.3}")
    }
}

/// Enough of a hash to tell it from others.
pub(crate) fn short(hash: &str) -> String {
    hash.trim_start_matches("sha256:").chars().take(12).collect()
}

pub(crate) fn model_name(model: Option<&Identity>) -> String {
    model.map_or("rules alone".into(), |model| format!("{} (digest {})", model.name, short(&model.digest)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_is_capped_and_on_one_line() {
        assert_eq!(listed(["a\nb", "c"]), "a b, c");
        assert!(listed((0..1000).map(|id| id.to_string())).ends_with("18, 19 and 980 more"));
    }

    #[test]
    fn a_record_is_put_in_words() {
        let pair = json!({"our_books": {"name": "Looms", "paid": false, "note": null}, "sizes": [1, 2]});
        assert_eq!(in_words(&pair), "our books: name Looms, paid no\nsizes: 1, 2");
    }

    #[test]
    fn a_level_keeps_two_digits() {
        assert_eq!([0.05, 0.003875, 0.000_061_2].map(level_text), ["0.05", "0.0039", "0.000061"]);
    }
}
