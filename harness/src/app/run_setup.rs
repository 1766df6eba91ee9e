//! Prepares to run cases: loads them, and connects the model.

use std::path::PathBuf;

use munshi_agent::model::{Cache, Model};

use super::context::Context;
use super::corrections::write_corrections;
use super::flags::RunArgs;
use crate::adapters::{adapter_for, load_with_warnings};
use crate::engine::case::{Case, Columns};
use crate::engine::error::Error;
use crate::engine::eval::Evaluator;
use crate::engine::files::files_under;
use crate::engine::program::Program;
use crate::engine::target::Target;
use crate::engine::variant::Variant;
use crate::report::progress;
use crate::report::terminal::warn;

/// The cases of a command, where they were read from, and the target that will run them.
pub(crate) struct Suite {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) columns: Columns,
    pub(crate) cases: Vec<Case>,
    pub(crate) target: Target,
}

impl Context {
    /// Reads the cases at `paths`, or else the home's, and returns the paths that it read.
    pub(crate) fn load_cases(&self, paths: &[PathBuf], columns: &Columns) -> Result<(Vec<PathBuf>, Vec<Case>), Error> {
        let mut paths: Vec<PathBuf> = paths.iter().map(|path| self.locate(path)).collect();
        if paths.is_empty() {
            write_corrections(&self.home)?;
            let folder = self.home.join("cases");
            if !folder.exists() {
                return Err(Error::Usage(format!(
                    "there is no folder {}; run `munshi init`, or pass --cases",
                    folder.display()
                )));
            }
            paths.push(folder);
        }
        let (cases, warnings) = load_with_warnings(&paths, columns)?;
        warnings.iter().for_each(|warning| warn(warning));
        Ok((paths, cases))
    }

    /// The prompts under `variants/`.
    pub(crate) fn stored_variants(&self) -> Result<Vec<Variant>, Error> {
        let folder = self.home.join("variants");
        let paths = if folder.exists() { files_under(&folder, &["md"])? } else { Vec::new() };
        paths.iter().map(|path| Variant::read(path)).collect()
    }

    pub(crate) fn load_suite(&self, args: &RunArgs) -> Result<Suite, Error> {
        let columns = args.columns.or(&self.settings.cases);
        let (paths, cases) = self.load_cases(&args.cases, &columns)?;
        let target = self.target(args, &cases)?;
        if matches!(target, Target::Command(_)) || Program::named_by(&args.scorer.name()).is_some() {
            self.runs_programs.notify_one();
        }
        Ok(Suite { paths, columns, cases, target })
    }

    pub(crate) fn cache(&self) -> Result<Cache, Error> {
        Ok(Cache::open(&self.home.state("cache.sqlite"))?)
    }

    /// Gives the model the home's cache, unless `--no-cache` was passed.
    pub(super) fn with_cache(&self, model: Option<Model>, no_cache: bool) -> Result<Option<Model>, Error> {
        match model {
            Some(model) if !no_cache => Ok(Some(model.cached(self.cache()?))),
            uncached => Ok(uncached),
        }
    }

    pub(crate) async fn evaluator(&self, args: &RunArgs, suite: &Suite) -> Result<Evaluator, Error> {
        // Another agent may need no server of ours, so it is not given the default model.
        let has_its_own = suite.target.is_another_program() && self.chosen_model().is_none();
        let eval = self.evaluator_for(if has_its_own { None } else { self.model().await? }, args, suite).await?;
        eval.model.iter().for_each(|model| self.warn_if_moved(model));
        Ok(eval)
    }

    pub(crate) async fn evaluator_for(
        &self,
        model: Option<Model>,
        args: &RunArgs,
        suite: &Suite,
    ) -> Result<Evaluator, Error> {
        let model = self.with_cache(model, args.no_cache)?;
        let adapter = if suite.target == Target::Agent {
            let classifier = self.classifier()?;
            // A run names its embedding model, and one that is missing is a bad set-up and not a run of errors.
            if let Some(meaning) = &classifier.meaning {
                meaning.model().await?;
            }
            adapter_for(&suite.target, classifier)?
        } else {
            self.adapter(args, &suite.target)?
        };
        let has_rubrics = suite.cases.iter().any(|case| !case.rubrics(&*args.scorer).is_empty());
        let judge = if has_rubrics { self.judge(args.judge_model.as_deref(), args.no_cache).await? } else { None };
        let eval = Evaluator::new(adapter, model, &suite.cases);
        Ok(Evaluator {
            jobs: args.jobs.or(self.settings.jobs).map_or(eval.jobs, usize::from),
            repeats: args.repeats,
            scorer: args.scorer.clone(),
            deadline: self.limits().deadline,
            judge,
            events: progress::on_the_terminal(),
            ..eval
        })
    }
}
