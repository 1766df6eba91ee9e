//! What the commands that run cases share: loading them, counting looks, and leaving a report.

use std::path::PathBuf;

use munshi_agent::internal::Classifier;
use munshi_agent::model::{Cache, Model};
use serde::Serialize;

use super::Context;
use super::args::RunArgs;
use super::output::{note, progress_bar, warn, write_json};
use crate::case::load_with_warnings;
use crate::home::{fill_atomically, write_atomically};
use crate::ledger::{Ledger, now};
use crate::report::{Page, REPORT_FORMAT};
use crate::scorer::Scorer;
use crate::{Case, Error, Eval, Target};

/// After this many looks at the 5% level, one false `better` is more likely than two in five.
const WORN_AFTER_LOOKS: u32 = 10;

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
