//! What a conversation remembers from one message to the next.

use jiff::civil::Date;
use serde_json::Value;

use crate::assistant::said::Said;
use crate::assistant::tools::{Call, Reader};

/// How many earlier messages a figure may be taken from.
const MESSAGES_KEPT: usize = 5;
/// How many earlier messages the model reads. The last call stands for those before them.
const MESSAGES_SHOWN: usize = 2;

/// One conversation. A message that fails leaves it as it was, so that she can send that message again.
#[derive(Clone, Default)]
pub struct Session {
    messages: Vec<String>,
    last_call: Option<Call>,
    /// How many of `messages` came after the one that led to `last_call`.
    since_last_call: usize,
}

impl Session {
    /// Her messages so far, the oldest first.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }

    pub(super) fn last_call(&self) -> Option<&Call> {
        self.last_call.as_ref()
    }

    pub(super) fn awaits_a_reply(&self) -> bool {
        self.last_call.as_ref().is_some_and(|call| call.asks.is_some())
    }

    pub(super) fn hearing(&self, message: &str, today: Date) -> Said {
        let earlier: Vec<&str> = self.messages.iter().map(String::as_str).collect();
        Said::new(message, &earlier, self.awaits_a_reply(), today)
    }

    /// With no `call`, the message led nowhere, and any question that Munshi has put still stands.
    pub(super) fn record(&mut self, message: &str, call: Option<Call>) {
        // A request that rules understood by itself begins a new matter, to which older figures do not belong.
        if call.as_ref().is_some_and(|call| call.read_by == Reader::Rules && !call.is_amended) {
            self.messages.clear();
        }
        self.messages.push(message.into());
        self.messages.drain(..self.messages.len().saturating_sub(MESSAGES_KEPT));
        self.since_last_call = if call.is_some() { 0 } else { self.since_last_call + 1 };
        self.last_call = call.or(self.last_call.take());
    }

    /// The conversation as the model reads it. It is one turn, since turns of its own would look like more examples.
    pub(super) fn shown_with(&self, message: &str) -> String {
        let shown = (self.since_last_call + 1).min(MESSAGES_SHOWN).min(self.messages.len());
        if shown == 0 {
            return message.into();
        }
        let earlier = self.messages[self.messages.len() - shown..].iter().map(|text| format!("Earlier: {text}\n"));
        let call = self.last_call.iter().map(|call| {
            let asked = call.asks.map(|fact| format!("You asked for: {}\n", fact.name()));
            format!("You chose: {}\n{}", Value::from(call.as_reply()), asked.unwrap_or_default())
        });
        format!("{}Now: {message}", earlier.chain(call).collect::<String>())
    }
}
