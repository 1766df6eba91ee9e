//! Holds both crates to their layers, by reading the `crate::` and `super::` paths in their source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// The folders of each crate, highest first. A folder may use only those after it.
const HARNESS: [&str; 6] = ["cli", "owner", "app", "report", "adapters", "engine"];
const AGENT: [&str; 5] = ["assistant", "data", "domain", "llm", "support"];

/// The text of each file of a crate, by its path under `src/`.
type Sources = BTreeMap<String, String>;
type ModulePath = Vec<String>;

fn sources(package: &str) -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let (mut found, mut folders) = (Sources::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
                found.insert(name, std::fs::read_to_string(&path).unwrap());
            }
        }
    }
    found
}

fn module_of(file: &str) -> ModulePath {
    file.trim_end_matches(".rs").split('/').filter(|part| !["mod", "lib"].contains(part)).map(str::to_owned).collect()
}

/// Every path inside its own crate that a file names, from the crate's root.
fn paths_used(file: &str, text: &str) -> Vec<ModulePath> {
    static PATH: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{((?:[^{}]|\{[^{}]*\})*)\})?").unwrap()
    });
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n").replace("pub(crate)", "").replace("pub(super)", "").replace("pub(in crate::", "");
    let tests_begin = code.find("mod tests {").unwrap_or(code.len());
    let mut used = Vec::new();
    for found in PATH.captures_iter(&code) {
        let mut base = module_of(file);
        base.extend((found.get(0).unwrap().start() > tests_begin).then(|| "tests".to_owned()));
        for part in found[1].split("::") {
            match part {
                "crate" => base.clear(),
                "super" => drop(base.pop()),
                name => base.push(name.into()),
            }
        }
        let listed = found.get(2).map_or("", |list| list.as_str()).split(',');
        let names = listed.map(|item| item.trim().split("::").next().unwrap().to_owned());
        used.extend(names.map(|name| base.iter().cloned().chain((!name.is_empty()).then_some(name)).collect()));
    }
    used
}

/// Each use of a higher layer, or of the crate's root, which could hide one.
fn uses_from_above(sources: &Sources, layers: &[&str]) -> Vec<String> {
    let rank = |path: &ModulePath| layers.iter().position(|layer| path.first().is_some_and(|top| top == layer));
    let mut problems = Vec::new();
    for (file, text) in sources.iter().filter(|(file, _)| file.contains('/')) {
        let own = rank(&module_of(file));
        problems.extend(own.is_none().then(|| format!("{file} is in no layer")));
        let above = paths_used(file, text).into_iter().filter(|path| !path.is_empty() && rank(path) < own);
        problems.extend(above.map(|path| format!("{file} uses {}", path.join("::"))));
    }
    problems
}

/// The folders, at any depth, that use something beside them which in turn uses them.
fn folders_in_a_cycle(sources: &Sources) -> Vec<String> {
    let mut uses: BTreeMap<ModulePath, BTreeSet<ModulePath>> = BTreeMap::new();
    for (file, text) in sources {
        let own = module_of(file);
        for path in paths_used(file, text) {
            // The two siblings are where the paths first differ.
            if let Some(depth) = own.iter().zip(&path).position(|(a, b)| a != b) {
                uses.entry(own[..=depth].into()).or_default().insert(path[..=depth].into());
            }
        }
    }
    let reaches_itself = |start: &ModulePath| {
        let (mut seen, mut to_visit) = (BTreeSet::new(), vec![start]);
        while let Some(module) = to_visit.pop() {
            to_visit.extend(uses.get(module).into_iter().flatten().filter(|used| seen.insert(*used)));
        }
        seen.contains(start)
    };
    let folders = sources.keys().filter(|file| file.ends_with("/mod.rs")).map(|file| module_of(file));
    folders.filter(reaches_itself).map(|folder| folder.join("/")).collect()
}

#[test]
fn a_folder_uses_only_those_below_it() {
    for (package, layers) in [("harness", HARNESS.as_slice()), ("agent", &AGENT)] {
        let sources = sources(package);
        assert_eq!(uses_from_above(&sources, layers), [""; 0]);
        assert_eq!(folders_in_a_cycle(&sources), [""; 0]);
    }
}

#[test]
fn an_upward_use_and_a_cycle_are_both_found() {
    let planted = [
        ("high/mod.rs", "use crate::low::{a, b};"),
        ("low/a/mod.rs", "use super::{b::Thing, c};"),
        ("low/b.rs", "fn f() { crate::low::a::g() }"),
        ("low/c.rs", "use crate::Hidden;"),
        ("low/d.rs", "use super::super::high::X;"),
    ];
    let sources: Sources = planted.into_iter().map(|(file, text)| (file.into(), text.into())).collect();
    assert_eq!(uses_from_above(&sources, &["high", "low"]), ["low/c.rs uses Hidden", "low/d.rs uses high::X"]);
    assert_eq!(folders_in_a_cycle(&sources), ["high", "low/a"]);
}

#[test]
fn the_engine_names_nothing_of_the_agents_subject() {
    let tools = munshi_agent::internal::purposes().map(|(tool, _)| tool).filter(|tool| tool.contains('_'));
    let words: Vec<&str> =
        ["gst", "hsn", "tariff", "invoice", "supplier", "fta", "cepa"].into_iter().chain(tools).collect();
    let pattern = Regex::new(&format!("(?i)(?:^|[^a-z])(?:{})", words.join("|"))).unwrap();
    assert!(pattern.is_match("fn read_tariff()") && pattern.is_match("Use compute_tax."));
    for (file, text) in sources("harness").iter().filter(|(file, _)| file.starts_with("engine/")) {
        assert_eq!(pattern.find(text).map(|found| found.as_str()), None, "{file}");
    }
}

#[test]
fn each_crate_has_one_hidden_module() {
    for package in ["harness", "agent"] {
        assert_eq!(sources(package).values().map(|text| text.matches("doc(hidden)").count()).sum::<usize>(), 1);
    }
}
