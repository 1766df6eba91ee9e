//! Flags, environment and settings, resolved once into what the commands need.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::civil::Date;
use munshi_agent::Agent;
use munshi_agent::model::{Cache, Endpoint, Limits, Model};
use serde::Serialize;

use super::args::{Global, RunArgs, TargetKind};
use super::output::{note, print, progress_bar, warn};
use crate::case::load_with_warnings;
use crate::home::{Home, write_atomically};
use crate::ledger::{Ledger, now};
use crate::report::Page;
use crate::settings::{Api, Settings};
use crate::{Case, Error, Eval, Target, Variant};

const DEFAULT_MODEL: &str = "qwen3:8b";
/// After this many looks at the 5% level, one false `better` is more likely than two in five.
const WORN_AFTER_LOOKS: u32 = 10;
const REPORT_FORMAT: u32 = 1;

pub(super) struct Context {
    pub(super) home: Home,
    pub(super) settings: Settings,
    pub(super) flags: Global,
}

/// Cases, and the means to run them.
pub(super) struct Bench {
    pub(super) paths: Vec<PathBuf>,
    pub(super) cases: Vec<Case>,
    pub(super) target: Target,
}

/// A report file: its format number, then the command's own JSON.
#[derive(Serialize)]
pub(super) struct Recorded<T> {
    format: u32,
    report: PathBuf,
    #[serde(flatten)]
    result: T,
}

impl Context {
    pub(super) fn new(flags: Global, may_be_new: bool) -> Result<Self, Error> {
        let home = Home::at(flags.home.clone().unwrap_or_else(|| ".".into()));
        if home.folder().is_file() {
            return Err(Error::Usage(format!("the home {} is a file; give a folder", home.folder().display())));
        }
        if !may_be_new && !home.folder().exists() {
            warn(&format!("the home {} does not exist yet", home.folder().display()));
        }
        Ok(Self { settings: Settings::read(&home)?, home, flags })
    }

    pub(super) fn as_of(&self) -> Date {
        self.flags.as_of.unwrap_or_else(|| jiff::ZonedDateTime::now().date())
    }

    /// `None` for rules alone.
    pub(super) fn model_name(&self) -> Option<&str> {
        let given = self.flags.model.as_deref().filter(|name| !name.is_empty()).or(self.settings.model.as_deref());
        Some(given.unwrap_or(DEFAULT_MODEL)).filter(|name| !name.eq_ignore_ascii_case("none"))
    }

    pub(super) fn endpoint(&self) -> Result<Endpoint, Error> {
        let url =
            self.flags.url.as_deref().filter(|url| !url.is_empty()).or(self.settings.url.as_deref()).unwrap_or("");
        Ok(if self.flags.allow_remote { Endpoint::anywhere(url) } else { Endpoint::local(url) }?)
    }

    pub(super) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.context = self.flags.context.or(self.settings.context).map_or(limits.context, u32::from);
        limits.deadline = self
            .flags
            .timeout
            .or(self.settings.timeout)
            .map_or(limits.deadline, |seconds| Duration::from_secs(seconds.get().min(86_400)));
        limits
    }

    pub(super) async fn connect(&self, name: &str) -> Result<Model, Error> {
        match self.flags.api.or(self.settings.api).unwrap_or(Api::Ollama) {
            Api::Ollama => Ok(Model::connect(&self.endpoint()?, name, self.limits()).await?),
        }
    }

    async fn model(&self) -> Result<Option<Model>, Error> {
        match self.model_name() {
            Some(name) => Ok(Some(self.connect(name).await?)),
            None => Ok(None),
        }
    }

    /// The variant at `path`, or else the prompt in force.
    pub(super) fn variant(&self, path: Option<&Path>) -> Result<Variant, Error> {
        if let Some(path) = path {
            return Variant::read(&self.locate(path));
        }
        if !self.home.soul_path().exists() {
            note("There is no SOUL.md in the home, so the built-in one is used.");
        }
        self.home.soul()
    }

    /// A path as the shell means it, or else inside the home.
    pub(super) fn locate(&self, path: &Path) -> PathBuf {
        Some(self.home.join(path)).filter(|inside| !path.exists() && inside.exists()).unwrap_or_else(|| path.into())
    }

    /// The agent as the owner meets it. Her conversations are never cached.
    pub(super) async fn agent(&self) -> Result<Agent, Error> {
        Ok(Agent::new(self.variant(None)?.soul, self.model().await?, self.as_of())
            .at_home(self.home.folder())
            .with_rules(self.settings.rules()))
    }

    pub(super) fn bench(&self, args: &RunArgs) -> Result<Bench, Error> {
        let mut paths: Vec<PathBuf> = args.cases.iter().map(|path| self.locate(path)).collect();
        if paths.is_empty() {
            let folder = self.home.join("cases");
            if !folder.exists() {
                return Err(Error::Usage(format!(
                    "there is no folder {}; run `munshi init`, or pass --cases",
                    folder.display()
                )));
            }
            paths.push(folder);
        }
        let (cases, warnings) = load_with_warnings(&paths)?;
        warnings.iter().for_each(|warning| warn(warning));
        let target = match (args.target, args.choices) {
            (TargetKind::Agent, true) => return Err(Error::Usage("--choices goes with --target prompt".into())),
            (TargetKind::Agent, false) => Target::Agent,
            (TargetKind::Prompt, true) => Target::prompt_with_choices(&cases)?,
            (TargetKind::Prompt, false) => Target::Prompt { choices: Vec::new() },
        };
        Ok(Bench { paths, cases, target })
    }

    pub(super) fn cache(&self) -> Result<Cache, Error> {
        Ok(Cache::open(&self.home.state("cache.sqlite"))?)
    }

    pub(super) async fn eval(&self, args: &RunArgs, bench: &Bench) -> Result<Eval, Error> {
        let model = match self.model().await? {
            Some(model) if !args.no_cache => Some(model.cached(self.cache()?)),
            uncached => uncached,
        };
        let eval = Eval::new(bench.target.clone(), model);
        let jobs = args.jobs.or(self.settings.jobs).map_or(eval.jobs, usize::from);
        Ok(Eval { jobs, repeats: args.repeats, progress: progress_bar(), ..eval })
    }

    /// Call before running `cases`, so that an interrupted look counts too.
    pub(super) fn count_look(&self, ledger: &Ledger, eval: &Eval, cases: &[Case]) -> Result<Option<u32>, Error> {
        eval.target.check(cases, eval.model.as_ref())?;
        let looks = ledger.count_look(cases)?;
        match looks {
            Some(looks @ WORN_AFTER_LOOKS..) => {
                warn(&format!(
                    "the holdout is worn: this is look {looks} at it, and each gives luck another chance; replace it with new cases"
                ));
            }
            Some(looks) => note(&format!("This is look {looks} at the holdout.")),
            None => {}
        }
        Ok(looks)
    }

    /// Notes a run in the ledger, and writes its report as JSON and Markdown.
    pub(super) fn record<T: Serialize>(
        &self,
        ledger: &Ledger,
        command: &str,
        summary: &serde_json::Value,
        result: T,
        page: &Page,
    ) -> Result<Recorded<T>, Error> {
        let number = ledger.record_run(command, &summary.to_string())?;
        let report = self.home.join(format!("reports/{}-{number:04}-{command}.json", &now()[..10]));
        let recorded = Recorded { format: REPORT_FORMAT, report, result };
        write_atomically(&recorded.report, as_json(&recorded)?)?;
        write_atomically(&recorded.report.with_extension("md"), page.markdown())?;
        note(&format!("Report: {}", recorded.report.with_extension("md").display()));
        Ok(recorded)
    }

    pub(super) fn show(&self, json: &impl Serialize, page: &Page) -> Result<(), Error> {
        print(|out| match self.flags.json {
            true => {
                serde_json::to_writer_pretty(&mut *out, json).map_err(std::io::Error::from).and_then(|()| writeln!(out))
            }
            false => out.write_all(page.plain().as_bytes()),
        })
    }
}

fn as_json(value: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string_pretty(value)
        .map(|json| json + "\n")
        .map_err(|error| Error::Usage(format!("cannot write JSON: {error}")))
}
