//! Says plainly that there is no tool for a request. The wording is fixed, so it promises nothing.

use serde_json::Value;

use super::{Bearing, Finding, Running, Signature, Tool, offer};
use crate::assistant::job::Work;
use crate::assistant::message::Heard;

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

    fn bearing(&self, heard: &Heard) -> Bearing {
        if heard.words.has("fta|cepa|preferential|free trade|sanction") { Bearing::Named } else { Bearing::Possible }
    }

    fn parameters(&self, _: &Heard) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn by_rule(&self, _: &Heard) -> Option<Value> {
        None
    }

    fn run<'a>(&'a self, args: Value, _: &'a Heard, work: &'a mut Work<'_>) -> Running<'a> {
        self.call(args, work)
    }

    fn signature(&self) -> Option<Signature> {
        None
    }

    fn call<'a>(&'a self, _: Value, _: &'a mut Work<'_>) -> Running<'a> {
        Box::pin(async { Ok(Finding::refusal(format!("I can't do that: I have no tool for it. {}", offer()))) })
    }
}
