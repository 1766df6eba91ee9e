//! One chat request, together with the model that it is for and which repeat it is.

use super::completion::Completion;
use super::dialect::Dialect;
use super::{Identity, Request};

pub(super) struct Call<'a> {
    pub(super) identity: &'a Identity,
    pub(super) request: &'a Request,
    pub(super) repeat: u32,
}

impl Call<'_> {
    /// Returns true if `completion` proves that a server which is known to drop schemas has dropped this one.
    pub(super) fn lost_its_schema(&self, completion: &Completion, dialect: &Dialect) -> bool {
        dialect.may_drop_schema && self.request.schema.is_some() && !self.request.think && !completion.is_json_so_far()
    }
}
