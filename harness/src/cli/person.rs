//! The flag that names who makes a decision.

use clap::Args;
use munshi_agent::internal::desk::Person;

#[derive(Args)]
pub(crate) struct By {
    /// Who decides
    #[arg(long, value_name = "NAME")]
    pub(crate) by: Person,
}
