//! The `agent` target: Munshi's own agent, with all that is special to it.

mod abilities;
mod bills;
mod codes;
mod conventions;
mod errors;
mod run;
mod sales;
mod task;

use async_trait::async_trait;
use munshi_agent::Step;
use munshi_agent::internal::{Classifier, is_sent_with};

pub(crate) use codes::CodeScores;
pub(crate) use conventions::{CONVENTIONS, CORRECTION};

use crate::engine::adapter::{Adapter, Blame, Description, ProposedLine, TrialSetup, WithoutModel};
use crate::engine::case::Case;
use crate::engine::examples::ExampleForm;
use crate::engine::scorer::{Reads, Scorer};
use crate::engine::target::Target;
use crate::engine::text::{model_name, short};
use crate::engine::trial::{Fault, Miss, MissKind, Trial};

pub(super) struct AgentAdapter {
    /// The classifier for the cases that bring no tariff of their own.
    pub(super) classifier: Classifier,
}

#[async_trait]
impl Adapter for AgentAdapter {
    /// It keeps the default of one job. Ollama serves one request at a time unless told otherwise, and
    /// interleaved conversations would push each other's prefix out of its cache.
    fn describe(&self) -> Description {
        Description {
            tables: self.tables(),
            without_model: WithoutModel::IgnoresPrompt,
            // The agent's questions come from its tools, and are not the model's to name.
            fields_set_by_code: &["/asks"],
            is_sent_with: Some(is_sent_with),
            right_step: task::right_step,
            example_form: ExampleForm::Blocks,
            ..Description::of(Target::Agent)
        }
    }

    fn check(&self, case: &Case, scorer: &dyn Scorer) -> Result<(), String> {
        task::check(case, scorer)
    }

    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        let is_exact = setup.scorer.reads() == Reads::Whole && !setup.case.expect.is_null();
        Ok(match run::run(setup, &self.classifier, is_exact).await.map_err(Fault::Setup)? {
            Trial { answer, result: Ok(()), steps, .. } if !is_exact => setup.score(answer, steps).await,
            Trial { answer, result, steps, .. } if is_exact && !answer.is_null() && !setup.case.checks.is_empty() => {
                setup.score_after(Some(result), answer, steps).await
            }
            trial => trial,
        })
    }

    fn blame(&self, miss: &Miss, steps: &[Step]) -> Blame {
        let sections: Vec<&str> = steps.iter().filter_map(|step| step.section.as_deref()).collect();
        let section = match &miss.kind {
            MissKind::RetrievalMiss => None,
            // With the right tool, a wrong value comes from the last step: its arguments, or the specialist that it called.
            MissKind::WrongField(field) if field != "tool" => sections.last(),
            kind if *kind == codes::wrong_code() => sections.last(),
            // Anything else went wrong at the first choice. If there was none, rules gave the answer.
            _ => sections.first(),
        };
        section.map_or(Blame::NotThePrompt, |heading| Blame::Section((*heading).into()))
    }

    fn cannot_do(&self, line: &ProposedLine<'_>) -> bool {
        abilities::is_beyond_the_tools(line)
    }
}

impl AgentAdapter {
    /// What a code depends on, besides the prompt and the model.
    fn tables(&self) -> Vec<String> {
        let Classifier { tariff, meaning, model_chooses } = &self.classifier;
        let sources = tariff.iter().flat_map(|tariff| &tariff.sources).map(|source| {
            let vintage = source.vintage.as_deref().unwrap_or("no vintage");
            format!("{} ({vintage}, {})", source.name, short(&source.sha256))
        });
        let embedder = meaning.iter().map(|meaning| format!("embeddings by {}", model_name(meaning.identity())));
        sources.chain(embedder).chain((!model_chooses).then(|| "no choice by the model".into())).collect()
    }
}
