//! Turns a config's tests into cases.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::assertions::check_for;
use super::http::Service;
use super::omissions::Omissions;
use super::prompts::Prompt;
use super::sources::{Sources, items};
use super::templates::{has_default, render};
use super::test_files::gather;
use crate::engine::case::Split;
use crate::engine::text::{clipped, plain_text};

/// Lists of variables multiply, so a few short ones can ask for millions of cases.
const MAX_COMBINATIONS: usize = 10_000;
const TEST_KEYS: [&str; 6] = ["description", "name", "vars", "assert", "metadata", "options"];
/// What Munshi puts in an HTTP request when a case has no variable of that name.
const REQUEST_VARIABLES: [&str; 5] = ["prompt", "messages", "input", "id", "session"];

type Fields = Map<String, Value>;

/// What a test's variables fill.
#[derive(Clone, Copy)]
pub(super) struct Templates<'a> {
    pub(super) prompts: &'a [Prompt],
    pub(super) service: Option<&'a Service>,
}

pub(super) fn read_cases(
    config: &Value,
    templates: Templates,
    sources: &Sources,
    omissions: &mut Omissions,
) -> Vec<Value> {
    let defaults = omissions.keep("defaultTest", sources.data_or_inline(&config["defaultTest"])).unwrap_or_default();
    let mut tests: Vec<(String, Vec<Value>)> =
        gather(&config["tests"], sources, omissions).into_iter().map(|(place, test)| (place, vec![test])).collect();
    for (scenario, number) in items(&config["scenarios"]).iter().zip(1..) {
        let place = format!("scenario {number}");
        for scenario in items(&omissions.keep(&place, sources.data_or_inline(scenario)).unwrap_or_default()) {
            let own = gather(&scenario["tests"], sources, omissions);
            for (_, settings) in gather(&scenario["config"], sources, omissions) {
                let layered =
                    |(test, own): &(String, Value)| (format!("{place}, {test}"), vec![settings.clone(), own.clone()]);
                tests.extend(own.iter().map(layered));
            }
        }
    }
    list_ignored_keys("defaultTest", &defaults, omissions);
    let mut cases = Vec::new();
    for (mut place, layers) in tests {
        if let Some(description) = layers.iter().rev().find_map(|layer| layer["description"].as_str()) {
            place = format!("{place} ({})", clipped(description, 40));
        }
        layers.iter().for_each(|layer| list_ignored_keys(&place, layer, omissions));
        let made = Test::of(&defaults, &layers, sources).and_then(|test| {
            let each = test.combinations()?.into_iter();
            Ok(each.map(|vars| test.case(vars, templates, sources, (&place, omissions))).collect::<Vec<_>>())
        });
        for case in made.unwrap_or_else(|why| vec![Err(why)]) {
            cases.extend(omissions.keep(&place, case.map_err(|why| format!("the test is left out: {why}"))));
        }
    }
    cases
}

fn list_ignored_keys(place: &str, test: &Value, omissions: &mut Omissions) {
    let keys = |value: &Value| value.as_object().into_iter().flat_map(Map::keys).cloned().collect::<Vec<_>>();
    for key in keys(test).iter().filter(|key| !TEST_KEYS.contains(&key.as_str())) {
        let effect = if key.ends_with("threshold") { ", so every check must hold" } else { "" };
        omissions.add(place, format!("`{key}` is not imported{effect}"));
    }
    for key in keys(&test["options"]) {
        match key.as_str() {
            "disableVarExpansion" | "disableDefaultAsserts" => {}
            // The default grader is read with the providers.
            "provider" if place == "defaultTest" => {}
            "transform" | "postprocess" => {
                omissions.add(place, "a transform is never run, so checks see the whole reply")
            }
            _ => omissions.add(place, format!("`options.{key}` is not imported")),
        }
    }
}

/// A test, laid over its scenario's settings and the defaults.
#[derive(Default)]
struct Test {
    vars: Fields,
    metadata: Fields,
    assertions: Vec<Value>,
    expands_lists: bool,
}

impl Test {
    fn of(defaults: &Value, layers: &[Value], sources: &Sources) -> Result<Self, String> {
        let mut test = Self { expands_lists: true, ..Self::default() };
        for layer in [defaults].into_iter().chain(layers) {
            if layer["options"].get("transformVars").is_some() {
                return Err("its variables are made by code, which is never run".into());
            }
            if layer.get("providerOutput").is_some() {
                return Err("it grades a fixed output, and not a model's".into());
            }
            if layer["options"]["disableDefaultAsserts"] == true {
                test.assertions.clear();
            }
            for vars in items(&layer["vars"]) {
                let Value::Object(vars) = sources.data_or_inline(vars)? else {
                    return Err("its vars are not a mapping".into());
                };
                test.vars.extend(vars);
            }
            for assertion in items(&layer["assert"]) {
                test.assertions.extend_from_slice(items(&sources.data_or_inline(assertion)?));
            }
            test.metadata.extend(layer["metadata"].as_object().cloned().unwrap_or_default());
            let description = layer.get("description").or(layer.get("name"));
            test.metadata.extend(description.map(|text| ("description".to_owned(), text.clone())));
            test.expands_lists &= layer["options"]["disableVarExpansion"] != true;
        }
        for value in test.vars.values_mut() {
            *value = with_files_read(value.take(), sources)?;
        }
        Ok(test)
    }

    /// Promptfoo runs a test once for each item of a variable that is a list of strings.
    fn combinations(&self) -> Result<Vec<Fields>, String> {
        let mut all = vec![Fields::new()];
        for (name, value) in &self.vars {
            let is_choice = self.expands_lists && value[0].is_string();
            let choices = if is_choice { items(value) } else { std::slice::from_ref(value) };
            if all.len() * choices.len() > MAX_COMBINATIONS {
                return Err(format!("its lists are over the limit of {MAX_COMBINATIONS} combinations"));
            }
            let with = |vars: &Fields, choice: &Value| {
                vars.clone().into_iter().chain([(name.clone(), choice.clone())]).collect()
            };
            all = all.iter().flat_map(|vars| choices.iter().map(|choice| with(vars, choice))).collect();
        }
        Ok(all)
    }

    fn case(
        &self,
        given: Fields,
        templates: Templates,
        sources: &Sources,
        (place, omissions): (&str, &mut Omissions),
    ) -> Result<Value, String> {
        // One variable may quote another. Braces that name none are the test's own text.
        let filled = |value: &Value| match value {
            Value::String(text) => render(text, &given).map_or_else(|_| value.clone(), Value::from),
            Value::Null => "".into(),
            other => other.clone(),
        };
        let mut vars: Fields = given.iter().map(|(name, value)| (name.clone(), filled(value))).collect();
        let check = |assertion| omissions.keep(place, check_for(assertion, &vars, sources));
        let checks: Vec<Value> = self.assertions.iter().filter_map(check).collect();
        if checks.is_empty() {
            return Err("it has no assertion that Munshi can check, so it would always pass".into());
        }
        let input = take_input(&mut vars, templates)?;
        let mut metadata = self.metadata.clone();
        let split = metadata.get("split").and_then(|name| Split::named(&plain_text(name)));
        if split.is_some() {
            metadata.shift_remove("split");
        }
        // Under `metadata`, a name such as `tier` or `answer` cannot be taken for one of a case's own.
        metadata.extend(vars);
        let mut case = json!({"split": split.unwrap_or(Split::Val), "input": input, "checks": checks});
        if !metadata.is_empty() {
            case["metadata"] = metadata.into();
        }
        Ok(case)
    }
}

/// A field of the input that a prompt does not use is sent to the model as well. So the input holds only what every
/// prompt uses, unless they have nothing in common. If they use nothing, it holds what the service's request uses.
fn take_input(vars: &mut Fields, Templates { prompts, service }: Templates) -> Result<Value, String> {
    let requested: BTreeSet<&String> = service.iter().flat_map(|service| &service.variables).collect();
    let users = |name: &String| prompts.iter().filter(|prompt| prompt.variables.contains(name)).count();
    let used_by = |count| -> BTreeSet<String> { vars.keys().filter(|name| users(name) >= count).cloned().collect() };
    let in_request: BTreeSet<String> = vars.keys().filter(|name| requested.contains(name)).cloned().collect();
    // In a request, `{{input}}` is a case's whole input, so a variable of that name must be the whole of it.
    let is_whole = in_request.contains("input");
    let names = if is_whole {
        Some(BTreeSet::from(["input".to_owned()]))
    } else if prompts.is_empty() && !in_request.is_empty() {
        Some(in_request)
    } else {
        [used_by(prompts.len()), used_by(1), in_request].into_iter().find(|names| !names.is_empty())
    };
    let names = names.ok_or("it has none of the variables that the prompts use")?;
    let input: Fields = vars
        .iter()
        .filter(|(name, _)| names.contains(*name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    // Promptfoo prints nothing for a variable that a test does not give, where Munshi would stop.
    for prompt in prompts {
        for name in prompt.variables.iter().filter(|name| !has_default(&prompt.text, name)) {
            vars.entry(name).or_insert("".into());
        }
    }
    let request = service.and_then(|service| service.table.get("request")?.as_str()).unwrap_or_default();
    for name in
        requested.iter().filter(|name| !REQUEST_VARIABLES.contains(&name.as_str()) && !has_default(request, name))
    {
        vars.entry(*name).or_insert("".into());
    }
    vars.retain(|name, _| !names.contains(name));
    match input.get("input").filter(|_| is_whole) {
        Some(whole) if plain_text(whole).trim().is_empty() => Err("its `input` is empty".into()),
        Some(whole) => Ok(whole.clone()),
        None => Ok(input.into()),
    }
}

fn with_files_read(value: Value, sources: &Sources) -> Result<Value, String> {
    match value {
        Value::Array(values) => {
            let mut read = Vec::new();
            for value in values {
                let is_reference = value.is_string();
                match with_files_read(value, sources)? {
                    Value::Array(several) if is_reference => read.extend(several),
                    one => read.push(one),
                }
            }
            Ok(read.into())
        }
        Value::String(reference) if reference.starts_with("file://") => {
            let read = |path: &std::path::PathBuf| sources.text(path).map(|text| Value::from(text.trim()));
            let texts: Result<Vec<Value>, _> = sources.paths(&reference)?.iter().map(read).collect();
            let mut texts = texts.map_err(|error| error.to_string())?;
            Ok(if texts.len() == 1 { texts.remove(0) } else { texts.into() })
        }
        Value::String(reference) if reference.starts_with("package:") => {
            Err("a variable is made by code, which is never run".into())
        }
        other => Ok(other),
    }
}
