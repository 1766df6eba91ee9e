//! Ways in which the set-up can fail. None is ever the model's wrong answer, and none is cached.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    #[error("{url:?} is not a server address ({reason}); write it like http://127.0.0.1:11434")]
    #[non_exhaustive]
    BadUrl { url: String, reason: String },
    #[error("{0} is not on this machine (loopback), so nothing is sent to it; pass --allow-remote if you mean it")]
    NotLoopback(String),
    #[error("{0} runs in a cloud, which would take your data off this machine; choose a local model")]
    CloudModel(String),
    #[error("the server has no model {name}; run `ollama pull {name}`, or pass --model (installed: {installed})")]
    #[non_exhaustive]
    NotInstalled { name: String, installed: String },
    #[error("the server does not serve {name}; pass --model with one that it does: {served}")]
    #[non_exhaustive]
    NotServed { name: String, served: String },
    #[error("{} and {} have different models under the name {name}; give only servers of one model", urls[0], urls[1])]
    #[non_exhaustive]
    Mismatched { name: String, urls: [String; 2] },
    #[error("the digest of {name} at {url} changed while this ran, so its replies are of two models; run it again")]
    #[non_exhaustive]
    Moved { name: String, url: String },
    #[error(
        "the server at {0} is not Ollama; for llama-server, vLLM, LM Studio or a hosted service, pass --api openai"
    )]
    NotOllama(String),
    #[error("this server is Ollama, whose OpenAI routes silently cut a long prompt; pass --api ollama")]
    OllamaAsOpenAi,
    #[error("the server refused the key, or wants one ({0}); set MUNSHI_API_KEY")]
    Unauthorised(String),
    #[error("MUNSHI_API_KEY is not sent, because {0}")]
    BadKey(String),
    #[error("the certificate of {url} is not trusted ({reason}); for a private authority, set SSL_CERT_FILE")]
    #[non_exhaustive]
    Untrusted { url: String, reason: String },
    #[error("Ollama {0} silently cuts a long prompt; upgrade to 0.12.6 or later")]
    OldServer(String),
    #[error(
        "cannot reach a model server at {url} ({reason}); start it (for Ollama, `ollama serve`), pass --url, or use --model none"
    )]
    #[non_exhaustive]
    Unreachable { url: String, reason: String },
    #[error("timed out: the model server gave no reply in {0} s; raise --timeout or lower --jobs")]
    TimedOut(u64),
    #[error("the request is too large for the model's context; raise --context or shorten the prompt")]
    Overflow,
    #[error("the server sent an empty reply, as LM Studio does when a request is too large; load a larger context")]
    EmptyReply,
    #[error(
        "the model cannot stop thinking, and its thinking left no whole answer; raise --context to give it more room, or choose another model"
    )]
    OnlyThinking,
    #[error(
        "the server ignored the reply's schema (format), as Ollama does for MLX models and, before 0.31.2, for some thinking models; upgrade it, or choose another model"
    )]
    SchemaDropped,
    #[error("the model server answered {status}: {message}")]
    #[non_exhaustive]
    Refused { status: u16, message: String },
    #[error("the server's reply is not one that its API gives: {0}")]
    Garbled(String),
    #[error("not sent, since the model server keeps failing; its last failure was: {0}")]
    BreakerOpen(Box<ModelError>),
    #[error("the budget of model calls is spent")]
    BudgetSpent,
    #[error("the reply cache failed ({0}); it is safe to delete, or pass --no-cache")]
    Cache(String),
}

impl ModelError {
    /// Returns true if every later request would fail in the same way.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::BudgetSpent | Self::BreakerOpen(_) | Self::Moved { .. } | Self::Cache(_))
    }

    /// Returns true if the request is at fault, so that the failure says nothing about the server's health.
    pub(super) fn is_about_the_request(&self) -> bool {
        matches!(self, Self::Overflow | Self::EmptyReply)
    }

    /// Returns true if the same request might succeed on a retry. A time-out is not retried, since it has already used
    /// its whole deadline.
    pub(super) fn may_pass(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Refused { status: 429 | 500.., .. })
    }
}
