//! The flags that say where the home is, which model to use, and how cases are run.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use munshi_agent::model::Api;

use crate::adapters::http;
use crate::engine::case::Columns;
use crate::engine::gate::Stopping;
use crate::engine::program::Program;
use crate::engine::scorer::{self, BuiltIn, Scorer};
use crate::engine::target::{PromptSettings, Target};

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Global {
    /// The folder that holds SOUL.md, cases/, variants/ and reports/ [default: the current one]
    #[arg(long, global = true, env = "MUNSHI_HOME", value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
    /// The model's name, or `none` for rules alone [default: qwen3:8b]
    #[arg(long, global = true, env = "MUNSHI_MODEL", value_name = "NAME")]
    pub(crate) model: Option<String>,
    /// A model with which to search the tariff by meaning too [default: none]
    #[arg(long, global = true, env = "MUNSHI_EMBEDDING_MODEL", value_name = "NAME")]
    pub(crate) embedding_model: Option<String>,
    /// The model server; repeat it to share the work among several [default: http://127.0.0.1:11434]
    #[arg(long, global = true, env = "OLLAMA_HOST", value_delimiter = ',')]
    pub(crate) url: Vec<String>,
    /// The kind of server: ollama, or openai for llama-server, vLLM, LM Studio and hosted services; a key goes in MUNSHI_API_KEY [default: ollama]
    #[arg(long, global = true, env = "MUNSHI_API", value_parser = api)]
    pub(crate) api: Option<Api>,
    /// With --api openai, your name for the weights, which such a server cannot identify itself
    #[arg(long, global = true, env = "MUNSHI_REVISION", value_name = "TEXT")]
    pub(crate) revision: Option<String>,
    /// Let data go to a server on another machine
    #[arg(long, global = true)]
    pub(crate) allow_remote: bool,
    /// The model's context size [default: 4096]
    #[arg(long, global = true, value_name = "TOKENS")]
    pub(crate) context: Option<NonZeroU32>,
    /// The deadline for one model call, or one reply of a cmd: program [default: 300]
    #[arg(long, global = true, value_name = "SECONDS")]
    pub(crate) timeout: Option<NonZeroU64>,
    /// The date for deadlines and stale rates; cases carry their own [default: today]
    #[arg(long, global = true, value_name = "YYYY-MM-DD")]
    pub(crate) as_of: Option<jiff::civil::Date>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// What to run, and how.
#[derive(Args)]
pub(crate) struct RunArgs {
    /// A file or folder of cases; may be repeated [default: cases/]
    #[arg(long, value_name = "PATH")]
    pub(crate) cases: Vec<PathBuf>,
    /// What is scored: agent (Munshi's own), prompt (a bare prompt), cmd:COMMAND or http:URL [default: agent]
    #[arg(long, value_parser = target)]
    pub(crate) target: Option<Target>,
    #[arg(long, default_value = "exact", value_parser = scorer::named, help = format!("For cases that name none: {} or cmd:COMMAND", BuiltIn::names()))]
    pub(crate) scorer: Arc<dyn Scorer>,
    /// With --target prompt, constrain the reply to the expected labels
    #[arg(long)]
    pub(crate) choices: bool,
    /// Run each case this often; it passes when most repeats do
    #[arg(long, default_value_t = 1, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub(crate) repeats: u32,
    /// Trials in flight at once [default, for each server: 4 for a prompt, 1 for an agent]
    #[arg(long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Neither read nor write stored replies
    #[arg(long)]
    pub(crate) no_cache: bool,
    #[command(flatten)]
    pub(crate) columns: ColumnArgs,
    /// The model that grades the cases that have a rubric
    #[arg(long, value_name = "NAME")]
    pub(crate) judge_model: Option<String>,
    #[command(flatten)]
    pub(crate) prompt: PromptArgs,
    #[command(flatten)]
    pub(crate) http: HttpArgs,
}

/// How much of the suite a gate on a variant runs.
#[derive(Args)]
pub(crate) struct StoppingArgs {
    /// Use a test that stops as soon as the gain is clear; a large gain takes far fewer calls, and a small one is missed more often
    #[arg(long)]
    pub(crate) sequential: bool,
    /// Run every case, even once the verdict is settled
    #[arg(long, conflicts_with = "sequential")]
    pub(crate) full: bool,
}

impl StoppingArgs {
    pub(crate) fn chosen(&self) -> Stopping {
        if self.sequential {
            Stopping::WhenClear
        } else if self.full {
            Stopping::Never
        } else {
            Stopping::WhenSettled
        }
    }
}

#[derive(Args, Default, PartialEq)]
pub(crate) struct PromptArgs {
    /// With --target prompt, how freely the model samples [default: 0]
    #[arg(long, value_name = "T")]
    pub(crate) temperature: Option<f32>,
    /// With --target prompt, the longest reply [default: 512]
    #[arg(long, value_name = "N")]
    pub(crate) max_tokens: Option<NonZeroU32>,
    /// With --target prompt, let the model think first; thinking is never scored
    #[arg(long)]
    pub(crate) think: bool,
    /// With --target prompt, a JSON schema that each reply must fit
    #[arg(long, value_name = "FILE", conflicts_with = "choices")]
    pub(crate) schema: Option<PathBuf>,
    /// With --target prompt, a JSON list of tools that the model may call; they are never run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["choices", "schema"])]
    pub(crate) tools: Option<PathBuf>,
    /// The settings of an earlier run, which stand in place of all of these.
    #[arg(skip)]
    pub(crate) recorded: Option<PromptSettings>,
}

#[derive(Args, Default, PartialEq)]
pub(crate) struct HttpArgs {
    /// With --target http:URL, the request's body, such as '{"q": "{{input}}"}'; or @FILE
    #[arg(long, value_name = "TEMPLATE")]
    pub(crate) http_request: Option<String>,
    /// With --target http:URL, where the answer is in the reply, such as choices.0.text [default: answer]
    #[arg(long, value_name = "PATH")]
    pub(crate) http_answer: Option<String>,
    /// With --target http:URL, a header such as 'Authorization: Bearer ${MY_KEY}'; may be repeated
    #[arg(long, value_name = "HEADER")]
    pub(crate) http_header: Vec<String>,
}

/// Which columns of the cases hold what.
#[derive(Args)]
pub(crate) struct ColumnArgs {
    /// The column that holds the input; several make an object [default: input, question, text or prompt]
    #[arg(long, value_name = "NAME")]
    input_column: Vec<String>,
    /// The column that holds the expected answer [default: expect, answer, label or expected]
    #[arg(long, value_name = "NAME")]
    expect_column: Option<String>,
    /// The column that holds each case's id [default: id, or else an id is made from the case]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// The column that holds the split [default: split]
    #[arg(long, value_name = "NAME")]
    split_column: Option<String>,
    #[arg(skip)]
    ignores_settings: bool,
}

impl ColumnArgs {
    /// For reading cases as they were read before, whatever the settings say now.
    pub(crate) fn exactly(Columns { input, expect, id, split }: Columns) -> Self {
        Self { input_column: input, expect_column: expect, id_column: id, split_column: split, ignores_settings: true }
    }

    pub(crate) fn or(&self, settings: &Columns) -> Columns {
        let flagged = Columns {
            input: self.input_column.clone(),
            expect: self.expect_column.clone(),
            id: self.id_column.clone(),
            split: self.split_column.clone(),
        };
        if self.ignores_settings { flagged } else { flagged.or(settings) }
    }
}

fn api(text: &str) -> Result<Api, &'static str> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|_| "give ollama or openai")
}

pub(super) fn target(text: &str) -> Result<Target, &'static str> {
    match text {
        "agent" => Ok(Target::Agent),
        "prompt" => Ok(Target::prompt()),
        _ => Program::named_by(text)
            .map(Target::Command)
            .or(http::named_by(text))
            .ok_or("give agent, prompt, cmd:COMMAND or http:URL"),
    }
}
