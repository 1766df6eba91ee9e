//! The owner's correction of the agent's choice of tool. It is here, and not with her other corrections, because the
//! desk does not know which tools exist.

use super::tools;
use crate::data::desk::{Desk, DeskError, Person};

impl Desk {
    /// Records which tool a message was meant for, after her `earlier` ones. Refuses a tool that does not exist.
    pub fn set_intended_tool(
        &self,
        (earlier, message): (&[String], &str),
        tool: &str,
        person: &Person,
    ) -> Result<(), DeskError> {
        let purpose = tools::purposes().find(|(name, _)| *name == tool).map(|(_, purpose)| purpose);
        self.remember_intended_tool((earlier, message), tool, purpose, person)
    }
}
