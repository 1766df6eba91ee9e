//! Flags, environment and settings, resolved once into what the commands need.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;
use munshi_agent::desk::Desk;
use munshi_agent::model::{Cache, Model, ModelError};
use munshi_agent::sales::Warehouse;
use munshi_agent::tariff::{Meaning, Tariff};
use munshi_agent::{Agent, Classifier};
use serde::Serialize;
use tokio::sync::Notify;

use super::args::{Global, RunArgs};
use super::output::{embedding_progress, note, print, progress_bar, warn, write_json};
use crate::case::load_with_warnings;
use crate::home::{Home, fill_atomically, write_atomically};
use crate::ledger::{Ledger, now};
use crate::report::{Page, REPORT_FORMAT};
use crate::scorer::Scorer;
use crate::settings::Settings;
use crate::{Case, Error, Eval, Target, Variant};

/// After this many looks at the 5% level, one false `better` is more likely than two in five.
const WORN_AFTER_LOOKS: u32 = 10;

pub(crate) struct Context {
    pub(crate) home: Home,
    pub(crate) settings: Settings,
    pub(crate) flags: Global,
    pub(super) connected: RefCell<Vec<Model>>,
    pub(super) runs_programs: Notify,
}

/// Cases, and the means to run them.
pub(super) struct Bench {
    pub(super) paths: Vec<PathBuf>,
    pub(super) cases: Vec<Case>,
    pub(super) target: Target,
}

/// A report file: its format number, then the command's own JSON.
#[derive(Serialize)]
struct ReportFile<T> {
    format: u32,
    report: PathBuf,
    #[serde(flatten)]
    result: T,
}

impl Context {
    pub(crate) fn new(flags: Global, may_be_new: bool) -> Result<Self, Error> {
        let home = Home::at(flags.home.clone().unwrap_or_else(|| ".".into()));
        if home.folder().is_file() {
            return Err(Error::Usage(format!("the home {} is a file; give a folder", home.folder().display())));
        }
        if !may_be_new && !home.folder().exists() {
            warn(&format!("the home {} does not exist yet", home.folder().display()));
        }
        Ok(Self {
            settings: Settings::read(&home)?,
            home,
            flags,
            connected: RefCell::default(),
            runs_programs: Notify::new(),
        })
    }

    pub(crate) fn as_of(&self) -> Date {
        self.flags.as_of.unwrap_or_else(today)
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
    pub(crate) async fn agent(&self) -> Result<Agent, Error> {
        self.agent_on(self.model().await?)
    }

    /// For work that is worth doing without the model, should it be down. A set-up that would send
    /// her data away is still refused.
    pub(crate) async fn agent_or_rules(&self) -> Result<Agent, Error> {
        match self.model().await {
            Err(Error::Model(error))
                if !matches!(
                    error,
                    ModelError::NotLoopback(_) | ModelError::CloudModel(_) | ModelError::BadUrl { .. }
                ) =>
            {
                warn(&format!("going on by rules alone, with no advice from the model: {error}"));
                self.agent_on(None)
            }
            model => self.agent_on(model?),
        }
    }

    pub(super) fn agent_on(&self, model: Option<Model>) -> Result<Agent, Error> {
        // Rules do not read the prompt, so with no model there is nothing to say about it.
        let soul = if model.is_some() { self.variant(None)? } else { self.home.soul()? }.soul;
        model.iter().for_each(|model| self.warn_if_moved(model));
        let agent = Agent::new(soul, model, self.as_of()).at_home(self.home.folder());
        Ok(agent.with_rules(self.settings.rules()).with_classifier(self.classifier()?))
    }

    fn classifier(&self) -> Result<Classifier, Error> {
        let tariff = Tariff::existing(self.home.folder())?.map(Arc::new);
        let name = self.flags.embedding_model.as_deref().or(self.settings.embedding_model.as_deref());
        let meaning = match name.and_then(super::servers::real_model).filter(|_| tariff.is_some()) {
            Some(name) => Some(Arc::new(Meaning::new(
                (self.endpoints(&[], name)?, name.into(), self.limits()),
                self.home.state("vectors.sqlite"),
                embedding_progress(),
            ))),
            None => None,
        };
        Ok(Classifier { tariff, meaning, model_chooses: self.settings.model_chooses_code.unwrap_or(true) })
    }

    pub(crate) fn desk(&self) -> Result<Desk, Error> {
        Ok(Desk::open(self.home.folder(), self.settings.rules(), self.as_of())?)
    }

    pub(crate) fn warehouse(&self) -> Result<Warehouse, Error> {
        Ok(Warehouse::open(self.home.folder(), self.settings.sales.clone(), today())?)
    }

    pub(super) fn bench(&self, args: &RunArgs) -> Result<Bench, Error> {
        let mut paths: Vec<PathBuf> = args.cases.iter().map(|path| self.locate(path)).collect();
        if paths.is_empty() {
            crate::desk::write_lessons(&self.home)?;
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
        let target = match (&args.target, args.choices) {
            (Target::Prompt { .. }, true) => Target::prompt_with_choices(&cases)?,
            (_, true) => return Err(Error::Usage("--choices goes with --target prompt".into())),
            (target, false) => target.clone(),
        };
        if matches!(target, Target::Command(_)) || matches!(args.scorer, Scorer::Command(_)) {
            self.runs_programs.notify_one();
        }
        Ok(Bench { paths, cases, target })
    }

    pub(super) fn cache(&self) -> Result<Cache, Error> {
        Ok(Cache::open(&self.home.state("cache.sqlite"))?)
    }

    pub(super) async fn eval(&self, args: &RunArgs, bench: &Bench) -> Result<Eval, Error> {
        // Another agent may need no server of ours, so the default model is not pressed on it.
        let has_its_own = matches!(bench.target, Target::Command(_)) && self.chosen_model().is_none();
        let eval = self.eval_of(if has_its_own { None } else { self.model().await? }, args, bench).await?;
        eval.model.iter().for_each(|model| self.warn_if_moved(model));
        Ok(eval)
    }

    pub(super) async fn eval_of(&self, model: Option<Model>, args: &RunArgs, bench: &Bench) -> Result<Eval, Error> {
        let model = match model {
            Some(model) if !args.no_cache => Some(model.cached(self.cache()?)),
            uncached => uncached,
        };
        let eval = Eval::new(bench.target.clone(), model);
        let jobs = args.jobs.or(self.settings.jobs).map_or(eval.jobs, usize::from);
        let (scorer, deadline) = (args.scorer.clone(), self.limits().deadline);
        let classifier = if bench.target == Target::Agent { self.classifier()? } else { Classifier::default() };
        // A run names its embedding model, and one that is missing is a bad set-up and not a run of errors.
        if let Some(meaning) = &classifier.meaning {
            meaning.model().await?;
        }
        Ok(Eval { classifier, jobs, repeats: args.repeats, scorer, deadline, progress: progress_bar(), ..eval })
    }

    /// Call before running `cases`, so that an interrupted look counts too.
    pub(super) fn count_look(&self, ledger: &Ledger, eval: &Eval, cases: &[Case]) -> Result<Option<u32>, Error> {
        eval.check(cases)?;
        let looks = ledger.count_look(cases)?;
        tell_of_looks(looks);
        Ok(looks)
    }

    /// Notes a run in the ledger, writes its report as JSON and as the `full` page, and shows it.
    pub(super) fn conclude<T: Serialize>(
        &self,
        ledger: &Ledger,
        (command, summary): (&str, &serde_json::Value),
        result: T,
        [full, shown]: [&Page; 2],
    ) -> Result<(), Error> {
        let record = || {
            let number = ledger.record_run(command, &summary.to_string())?;
            let report = self.home.join(format!("reports/{}-{number:04}-{command}.json", &now()[..10]));
            let file = ReportFile { format: REPORT_FORMAT, report, result };
            fill_atomically(&file.report, |out| write_json(out, &file))?;
            write_atomically(&file.report.with_extension("md"), full.markdown())?;
            note(&format!("Report: {}", file.report.with_extension("md").display()));
            Ok(file)
        };
        // What took an hour to find out is worth reading even if it cannot be kept.
        self.show(&record().inspect_err(|_: &Error| note(&shown.plain()))?, shown)
    }

    pub(super) fn show(&self, json: &impl Serialize, page: &Page) -> Result<(), Error> {
        print(|out| match self.flags.json {
            true => write_json(out, json),
            false => out.write_all(page.plain().as_bytes()),
        })
    }
}

pub(super) fn today() -> Date {
    jiff::ZonedDateTime::now().date()
}

pub(super) fn tell_of_looks(looks: Option<u32>) {
    match looks {
        Some(looks @ WORN_AFTER_LOOKS..) => {
            warn(&format!(
                "the holdout is worn: this is look {looks} at it, and each gives luck another chance; replace it with new cases"
            ));
        }
        Some(looks) => note(&format!("This is look {looks} at the holdout.")),
        None => {}
    }
}
