//! Brings a promptfoo config into a home. It never runs code, fetches nothing, and replaces no file.

mod assertions;
mod cases;
mod http;
mod omissions;
mod prompts;
mod providers;
mod sources;
mod templates;
mod test_files;

use std::path::Path;

use munshi_agent::FileError;
use serde::Serialize;
use serde_json::Value;

use cases::Templates;
pub(crate) use omissions::Omission;
use omissions::Omissions;
use prompts::Prompt;
use providers::Providers;
use sources::Sources;

use super::context::Context;
use super::home::Home;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;
use crate::engine::text::listed;

/// The keys of a config that are imported, or that only other keys refer to.
const CONFIG_KEYS: [&str; 11] = [
    "description",
    "prompts",
    "providers",
    "targets",
    "tests",
    "defaultTest",
    "scenarios",
    "assertionTemplates",
    "definitions",
    "$schema",
    "$defs",
];
const SETTINGS: &str = "munshi.toml";

#[derive(Serialize)]
pub(crate) struct Imported {
    /// Paths within the home.
    pub(crate) written: Vec<String>,
    pub(crate) prompts: usize,
    pub(crate) cases: usize,
    pub(crate) not_imported: Vec<Omission>,
    /// What the user should know or do before running `command`.
    pub(crate) notes: Vec<String>,
    /// What must be supplied before anything can be run.
    pub(crate) missing: Vec<String>,
    /// `None` if anything is missing, since a command would then score some other prompt or model.
    pub(crate) command: Option<String>,
}

/// Where the parts of one config go in the home.
struct Layout {
    prompts: Vec<String>,
    cases: String,
    settings: String,
}

pub(crate) fn import(context: &Context, file: &Path) -> Result<Imported, Error> {
    let (sources, mut omissions) = (Sources::beside(file), Omissions::default());
    let config = sources.data(file)?;
    let Some(keys) = config.as_object().filter(|keys| keys.contains_key("tests") || keys.contains_key("scenarios"))
    else {
        return Err(FileError::new(file, "has no `tests` or `scenarios`; name a promptfoo config that has some").into());
    };
    let mut prompts = prompts::read_prompts(&config, &sources, &mut omissions);
    let providers = Providers::read(&config, &sources, &mut omissions);
    let service = providers.service.as_ref();
    let needs_a_prompt = service.is_none_or(|service| service.sends_the_prompt());
    if config["prompts"].is_null() && !needs_a_prompt {
        // This drops promptfoo's default prompt, which the service would never see.
        prompts.clear();
    }
    let cases = cases::read_cases(&config, Templates { prompts: &prompts, service }, &sources, &mut omissions);
    for key in keys.keys().filter(|key| !CONFIG_KEYS.contains(&key.as_str())) {
        omissions.add("the config", format!("`{key}` is not imported"));
    }
    if cases.is_empty() {
        let reasons: String = omissions.list.iter().map(|omission| format!("\n  {}", omission.line())).collect();
        return Err(
            FileError::new(file, format!("has no test that can be imported, so nothing was written{reasons}")).into()
        );
    }

    let layout = Layout::within(&context.home, file, &prompts);
    let mut contents: Vec<(&String, String)> =
        layout.prompts.iter().zip(&prompts).map(|(name, prompt)| (name, prompt.text.clone())).collect();
    contents.push((&layout.cases, cases.iter().map(|case| format!("{case}\n")).collect()));
    contents.push((&layout.settings, providers.settings().to_string()));
    write_new(&context.home, &contents)?;
    let usable = usable_prompts(&prompts, &layout, &cases, &mut omissions);
    let mut missing = Vec::new();
    if needs_a_prompt && usable.is_empty() {
        missing.push(
            "No prompt could be imported in working order. Write yours in SOUL.md, with {{name}} for each variable."
                .into(),
        );
    }
    if providers.are_all_left_out() {
        missing.push(
            "No provider could be imported. Name a model with --model, or your service or program with --target."
                .into(),
        );
    }
    Ok(Imported {
        written: contents.iter().map(|(name, _)| (*name).clone()).collect(),
        prompts: prompts.len(),
        cases: cases.len(),
        not_imported: omissions.list,
        notes: notes(&layout, &providers),
        command: missing.is_empty().then(|| command(context, &layout, &usable, &providers, &cases)),
        missing,
    })
}

/// Returns the files of the prompts that every case can fill, and lists the others.
fn usable_prompts(prompts: &[Prompt], layout: &Layout, cases: &[Value], omissions: &mut Omissions) -> Vec<String> {
    let usable = |(prompt, file): (&Prompt, &String)| {
        let tried = templates::try_on_cases(&prompt.text, cases).map_err(|why| format!("{why}; edit {file}"));
        omissions.keep(&prompt.place, tried).map(|()| file.clone())
    };
    prompts.iter().zip(&layout.prompts).filter_map(usable).collect()
}

impl Omission {
    pub(crate) fn line(&self) -> String {
        format!("{}: {}", listed(&self.places), self.why)
    }
}

impl Layout {
    fn within(home: &Home, config: &Path, prompts: &[Prompt]) -> Self {
        let own =
            slug(&config.file_stem().unwrap_or_default().to_string_lossy().replace("promptfooconfig", "promptfoo"));
        let own = if own.is_empty() { "promptfoo".into() } else { own };
        let name = |(prompt, number): (&Prompt, usize)| match number {
            1 if !home.soul_path().exists() => "SOUL.md".into(),
            _ => format!("variants/{}.md", slug(&format!("{own} {number} {}", prompt.name))),
        };
        Self {
            prompts: prompts.iter().zip(1..).map(name).collect(),
            cases: format!("cases/{own}.jsonl"),
            settings: if home.join(SETTINGS).exists() { format!("munshi.{own}.toml") } else { SETTINGS.into() },
        }
    }
}

fn slug(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}

fn write_new(home: &Home, contents: &[(&String, String)]) -> Result<(), Error> {
    let existing: Vec<_> = contents
        .iter()
        .map(|(name, _)| name)
        .filter(|name| home.join(name).is_symlink() || home.join(name).exists())
        .collect();
    if !existing.is_empty() {
        let advice = "delete that, or import into another --home";
        return Err(Error::Usage(format!(
            "the home already has {}, so nothing was written; {advice}",
            listed(existing)
        )));
    }
    let mut files = StagedFiles::default();
    for (name, text) in contents {
        files.write(&home.join(name), text)?;
    }
    files.commit()?;
    home.mark_changed();
    Ok(())
}

fn notes(layout: &Layout, providers: &Providers) -> Vec<String> {
    let mut notes = vec!["Each case is in the val split, unless its test's metadata names another.".to_owned()];
    if layout.settings != SETTINGS {
        notes.push(format!("Your {SETTINGS} was kept. Copy the settings in {} into it.", layout.settings));
    }
    if let Some(service) = &providers.service {
        notes.push("If the service is on another machine, add --allow-remote.".into());
        if !service.sends_the_prompt() {
            notes.push("Its request holds no prompt, so a run scores the service alone.".into());
        }
        if !service.environment.is_empty() {
            notes.push(format!("Its headers need these environment variables: {}.", service.environment.join(", ")));
        }
    }
    notes
}

/// The command that runs what was imported, and nothing else that the home may hold.
fn command(context: &Context, layout: &Layout, prompts: &[String], providers: &Providers, cases: &[Value]) -> String {
    let path = |name: &String| context.home.join(name).display().to_string();
    let is_comparison = prompts.len() > 1 || providers.models.len() > 1;
    let mut words = vec!["munshi".to_owned(), if is_comparison { "compare" } else { "eval" }.into()];
    if is_comparison {
        words.extend(prompts.iter().map(path));
    }
    let settings_apply = layout.settings == SETTINGS;
    let needs_judge = cases.iter().any(|case| has_judge(&case["checks"]));
    let judge = providers.judge.as_ref().or(providers.models.first()).map(String::as_str).or(context.model_name());
    let flags = [
        ("--variant", prompts.first().filter(|name| !is_comparison && *name != "SOUL.md").map(path)),
        ("--cases", Some(path(&layout.cases))),
        ("--target", (!settings_apply).then(|| providers.target())),
        ("--model", providers.models.first().filter(|_| !settings_apply && providers.models.len() == 1).cloned()),
        ("--models", (providers.models.len() > 1).then(|| providers.models.join(","))),
        ("--judge-model", judge.filter(|_| needs_judge).map(str::to_owned)),
        ("--home", context.flags.home.as_ref().map(|home| home.display().to_string())),
    ];
    words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten());
    shell_words::join(words)
}

fn has_judge(checks: &Value) -> bool {
    checks.as_array().into_iter().flatten().any(|check| check["scorer"] == "judge" || has_judge(&check["expect"]))
}
