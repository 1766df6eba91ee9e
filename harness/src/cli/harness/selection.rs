//! The flags that choose among the cases.

use clap::{Args, ValueEnum};

use crate::engine::case::{Selection, Split, Tier};

#[derive(Args)]
pub(super) struct SelectArgs {
    /// Only this task; may be repeated
    #[arg(long, value_delimiter = ',')]
    task: Vec<String>,
    /// Only this tier
    #[arg(long, ignore_case = true)]
    tier: Option<TierChoice>,
    /// Only these splits; running the holdout counts as a look at it
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "train,val")]
    split: Vec<SplitChoice>,
    /// Only the first N of those selected
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierChoice {
    Easy,
    Hard,
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitChoice {
    Train,
    Val,
    Holdout,
    All,
}

impl SelectArgs {
    pub(super) fn selection(&self) -> Selection {
        let splits = self.split.iter().flat_map(|choice| match choice {
            SplitChoice::Train => vec![Split::Train],
            SplitChoice::Val => vec![Split::Val],
            SplitChoice::Holdout => vec![Split::Holdout],
            SplitChoice::All => vec![Split::Train, Split::Val, Split::Holdout],
        });
        let tier = self.tier.map(|choice| if matches!(choice, TierChoice::Easy) { Tier::Easy } else { Tier::Hard });
        Selection { tier, splits: splits.collect(), limit: self.limit, ..of_tasks(&self.task) }
    }
}

pub(super) fn of_tasks(tasks: &[String]) -> Selection {
    Selection { tasks: tasks.iter().map(|task| task.to_lowercase()).collect(), ..Selection::default() }
}
