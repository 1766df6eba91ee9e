//! Gathers a config's tests, from the config itself and from the files that it names.

use std::path::Path;
use std::sync::LazyLock;

use munshi_agent::internal::import::read_table_as_written;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::omissions::Omissions;
use super::sources::{Sources, ending, items, parse_json};
use super::templates::pattern;

/// Each test, with the place by which a message names it.
pub(super) fn gather(tests: &Value, sources: &Sources, omissions: &mut Omissions) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for (test, number) in items(tests).iter().zip(1..) {
        let place = format!("test {number}");
        let Some(reference) = test.as_str().or(test["path"].as_str()) else {
            found.push((place, test.clone()));
            continue;
        };
        for path in omissions.keep(&place, sources.paths(reference)).unwrap_or_default() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let tests = omissions.keep(&place, tests_in(&path, sources)).unwrap_or_default();
            found.extend(tests.into_iter().zip(1..).map(|(test, number)| (format!("test {number} of {name}"), test)));
        }
    }
    found
}

fn tests_in(path: &Path, sources: &Sources) -> Result<Vec<Value>, String> {
    let text = || sources.text(path).map_err(|error| error.to_string());
    let tests = match ending(path).as_str() {
        ending @ ("csv" | "tsv") => {
            let rows = read_table_as_written(path, &text()?, ending == "tsv").map_err(|error| error.to_string())?;
            let Some((header, rows)) = rows.split_first() else { return Ok(Vec::new()) };
            let test = |row: &munshi_agent::internal::import::Row| {
                if row.cells.iter().skip(header.cells.len()).any(|cell| !cell.trim().is_empty()) {
                    let advice = "put quotation marks round a cell that holds the separator";
                    return Err(format!("{}, row {}: a cell is under no heading; {advice}", path.display(), row.line));
                }
                Ok(test_of_row(&header.cells, &row.cells))
            };
            return rows.iter().map(test).collect();
        }
        "jsonl" => {
            let parse = |(line, row)| parse_json(line).map_err(|why| format!("{}, row {row}: {why}", path.display()));
            text()?.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).map(parse).collect::<Result<_, _>>()?
        }
        _ => items(&sources.data(path).map_err(|error| error.to_string())?).to_vec(),
    };
    // A record with none of a test's own keys is a set of variables.
    let is_test = |test: &Value| !test.is_object() || test.get("vars").is_some() || test.get("assert").is_some();
    Ok(tests.into_iter().map(|test| if is_test(&test) { test } else { json!({"vars": test}) }).collect())
}

/// A heading that starts with two underscores is promptfoo's own, and any other is a variable.
fn test_of_row(headings: &[String], cells: &[String]) -> Value {
    let (mut test, mut vars, mut assertions, mut metric) = (json!({}), Map::new(), Vec::new(), None);
    for (heading, cell) in headings.iter().zip(cells.iter().map(String::as_str).chain(std::iter::repeat(""))) {
        match heading.trim().strip_prefix("__") {
            None => drop(vars.insert(heading.trim().into(), cell.into())),
            Some(_) if cell.trim().is_empty() => {}
            Some(key) if key.starts_with("expected") => assertions.push(assertion_of_cell(cell.trim())),
            Some("metric") => metric = Some(cell),
            Some(key @ ("prefix" | "suffix")) => test["options"][key] = cell.into(),
            Some(key) => match key.strip_prefix("metadata:").map(|name| (name, name.strip_suffix("[]"))) {
                Some((_, Some(list))) => test["metadata"][list] = cell.split(',').map(str::trim).collect(),
                Some((name, None)) => test["metadata"][name] = cell.into(),
                None if key == "description" || key == "providerOutput" => test[key] = cell.into(),
                None => test[heading.trim()] = cell.into(),
            },
        }
    }
    assertions.iter_mut().for_each(|assertion| assertion["metric"] = metric.into());
    (test["vars"], test["assert"]) = (vars.into(), assertions.into());
    test
}

/// A cell such as `icontains: paris` or `latency(500)`. Any other text is the answer itself, so the types that cannot
/// be imported must be known here too.
fn assertion_of_cell(cell: &str) -> Value {
    static TYPED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?sx)^( (?:not-)? (?:
                equals | i?contains(?:-[a-z]+)? | starts-with | regex | latency | cost | grade | llm-rubric | g-eval
              | is-(?:json|html|xml|sql|refusal|valid-[a-z-]+) | factuality | model-graded-[a-z]+ | answer-relevance
              | context-(?:faithfulness|recall|relevance) | javascript | python | ruby | fn | eval | webhook | similar
              | classifier | moderation | guardrails | levenshtein | bleu | gleu | meteor | rouge-n | perplexity(?:-score)?
              | finish-reason | word-count | tool-call-f1 | select-best | search-rubric
            )) (?:\(([0-9.]+)\))? (?::(.*))? $",
        )
    });
    let Some(found) = TYPED.captures(cell) else { return json!({"type": "equals", "value": cell}) };
    let kind = match &found[1] {
        "grade" => "llm-rubric",
        "fn" | "eval" => "javascript",
        kind => kind,
    };
    let threshold = found.get(2).and_then(|number| number.as_str().parse::<f64>().ok());
    json!({"type": kind, "threshold": threshold, "value": found.get(3).map(|value| value.as_str().trim())})
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_cell_is_its_own_answer_unless_it_starts_with_a_type(value in "[A-Z0-9][ -~\n]{0,12}[a-z]") {
            prop_assert_eq!(assertion_of_cell(&value), json!({"type": "equals", "value": value}));
            let typed = json!({"type": "not-icontains", "threshold": null, "value": value});
            prop_assert_eq!(assertion_of_cell(&format!("not-icontains: {value}")), typed);
        }
    }
}
