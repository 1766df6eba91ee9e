//! Says plainly that there is no tool for a request. The wording is fixed, so it promises nothing.

use serde_json::Value;

use super::{Relevance, Signature, Tool, ToolFuture, ToolOutput, offer};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;

pub(super) struct Decline;

impl Tool for Decline {
    fn name(&self) -> &'static str {
        "decline"
    }

    fn purpose(&self) -> &'static str {
        "say that it cannot help"
    }

    fn is_advertised(&self) -> bool {
        false
    }

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        if parsed.words.has("fta|cepa|preferential|free trade|sanction") {
            Relevance::Named
        } else {
            Relevance::Possible
        }
    }

    fn parameters(&self, _: &ParsedMessage) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn by_rule(&self, _: &ParsedMessage) -> Option<Value> {
        None
    }

    fn run<'a>(&'a self, args: Value, _: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        self.call(args, job)
    }

    fn signature(&self) -> Option<Signature> {
        None
    }

    fn call<'a>(&'a self, _: Value, _: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async { Ok(ToolOutput::refusal(format!("I can't do that: I have no tool for it. {}", offer()))) })
    }
}
