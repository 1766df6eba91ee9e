//! The choices that lead to no work. Their wording is fixed, so it promises nothing.

use serde_json::{Value, json};

use super::{Call, Effect, Parameter, Reader, Signature, Tool, ToolFuture, ToolOutput, offer};
use crate::assistant::job::Job;
use crate::assistant::language::Language;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;

/// The name of the choice for a message that says that Munshi answered the wrong question.
pub const MISUNDERSTOOD: &str = "misunderstood";

#[derive(Clone, Copy)]
pub(super) enum NoWork {
    /// There is no tool for her request.
    Decline,
    /// She drops her request.
    NeverMind,
    Misunderstood,
}

/// A decline of a message for which the model's `guess` was too doubtful to run.
pub(crate) fn declined_in_doubt(guess: &dyn Tool, language: Language) -> (Call, ToolOutput) {
    let translation = language.translation([
        "Main theek se samjha nahi, aur andaza nahi lagaunga. Doosre shabdon mein poochiye.",
        "मैं ठीक से समझा नहीं, और अंदाज़ा नहीं लगाऊँगा। दूसरे शब्दों में पूछिए।",
    ]);
    let text = match translation {
        Some(doubt) => format!("{doubt} {}", offer(language)),
        None => format!(
            "I am not sure that I have a tool for that, and I will not guess. If you want me to {}, please say so in other words.",
            guess.purpose()
        ),
    };
    (Call::new(&NoWork::Decline, json!({}), Reader::Model), ToolOutput::refusal(text))
}

impl Tool for NoWork {
    fn name(&self) -> &'static str {
        match self {
            Self::Decline => "decline",
            Self::NeverMind => "never_mind",
            Self::Misunderstood => MISUNDERSTOOD,
        }
    }

    fn purpose(&self) -> &'static str {
        match self {
            Self::Decline => "say that it cannot help",
            Self::NeverMind => "drop the question",
            Self::Misunderstood => "find out what was meant",
        }
    }

    fn is_advertised(&self) -> bool {
        false
    }

    fn effect(&self) -> Effect {
        match self {
            Self::Decline | Self::Misunderstood => Effect::Nothing,
            Self::NeverMind => Effect::EndsTheMatter,
        }
    }

    fn parameters(&self, _: &Said) -> Vec<Parameter> {
        Vec::new()
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let whole_messages: &[&str] = match self {
            Self::Decline => &[],
            Self::NeverMind => &["never mind", "nevermind", "forget it", "leave it", "rehne do", "chhodo", "रहने दो"],
            Self::Misunderstood => &["that is not what i asked", "that s not what i asked", "not what i asked"],
        };
        whole_messages.contains(&said.now().words.as_slice().join(" ").as_str()).then(|| json!({}))
    }

    fn run<'a>(&'a self, _: &'a Call, _: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        self.call(Value::Null, job)
    }

    fn signature(&self) -> Option<Signature> {
        None
    }

    fn call<'a>(&'a self, _: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        let output = match self {
            Self::Decline => {
                let refusal = job.language.pick([
                    "I can't do that: I have no tool for it.",
                    "Yeh main nahi kar sakta.",
                    "यह मैं नहीं कर सकता।",
                ]);
                ToolOutput::refusal(format!("{refusal} {}", offer(job.language)))
            }
            Self::NeverMind => {
                let text = job.language.pick([
                    "All right, I have dropped that.",
                    "Theek hai, chhod diya.",
                    "ठीक है, छोड़ दिया।",
                ]);
                ToolOutput::result(text.into(), json!({}))
            }
            Self::Misunderstood => {
                ToolOutput::question(MissingFact::Meaning, "I am sorry. What did you want me to do?")
            }
        };
        Box::pin(async { Ok(output) })
    }
}
