//! One model server. This gets a usable reply from it, by adapting to what it refuses and by giving a model that thinks
//! the room to finish.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::call::Call;
use super::completion::Completion;
use super::dialect::{Dialect, Thinking};
use super::http::Http;
use super::{Api, Breaker, ModelError, Reply, ollama, openai};

/// A server names only one refused field at a time. This is enough for every field and every form of schema.
const MAX_ADAPTATIONS: usize = 8;

/// The body that is sent for `call`, in its server's wire format.
pub(super) fn chat_body(call: &Call, dialect: &Dialect) -> Result<String, ModelError> {
    match call.identity.api {
        Api::Ollama => ollama::chat_body(call, dialect),
        Api::OpenAi => Ok(openai::chat_body(call, dialect)),
    }
}

pub(super) struct Server {
    pub(super) http: Http,
    pub(super) breaker: Breaker<ModelError>,
    dialect: Mutex<Dialect>,
    in_flight: AtomicUsize,
}

impl Server {
    pub(super) fn new(http: Http, dialect: Dialect) -> Self {
        Self { http, breaker: Breaker::default(), dialect: Mutex::new(dialect), in_flight: AtomicUsize::new(0) }
    }

    /// A key that sorts the least busy server first.
    pub(super) fn busyness(&self) -> (bool, usize) {
        (self.http.is_backing_off(), self.in_flight.load(Ordering::Relaxed))
    }

    pub(super) fn dialect(&self) -> MutexGuard<'_, Dialect> {
        self.dialect.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn chat(&self, call: &Call<'_>) -> Result<Reply, ModelError> {
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        let completion = self.complete_with_room_if_needed(call).await;
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
        let (completion, dialect) = (completion?, self.dialect());
        let only_hidden_thinking =
            dialect.thinking == Thinking::Always && completion.reply.cut_off && completion.is_blank();
        if only_hidden_thinking || completion.is_mostly_thinking() {
            Err(ModelError::OnlyThinking)
        } else if call.lost_its_schema(&completion, &dialect) {
            Err(ModelError::SchemaDropped)
        } else {
            Ok(completion.reply)
        }
    }

    /// Asks once more, with room for thinking, if thinking may be what used up the first reply's tokens.
    async fn complete_with_room_if_needed(&self, call: &Call<'_>) -> Result<Completion, ModelError> {
        let thinking = if call.request.think { Thinking::Always } else { self.dialect().thinking };
        let first = self.complete(call, thinking).await?;
        let may_be_thinking = match thinking {
            Thinking::Always => return Ok(first),
            Thinking::RuledOut => false,
            // Thinking that the server hides leaves a blank reply.
            Thinking::Unknown => first.is_blank(),
            // Thinking that the prompt opened has no tag until it ends, so its beginning looks like any prose.
            Thinking::Possible => first.is_blank() || !first.is_json_so_far(),
        };
        if !(first.reply.cut_off && (may_be_thinking || first.shows_thinking())) {
            return Ok(first);
        }
        let second = self.complete(call, Thinking::Always).await?;
        if first.shows_thinking() || second.shows_thinking() || (first.is_blank() && !second.is_blank()) {
            self.dialect().thinking = Thinking::Always;
            return Ok(second);
        }
        // The answer itself was too long, which is the model's failure. More room would change an ordinary model's score.
        // A second reply that is cut off too may be thinking that never ended, so it rules nothing out.
        let mut dialect = self.dialect();
        if dialect.thinking != Thinking::Always && !second.reply.cut_off {
            dialect.thinking = Thinking::RuledOut;
        }
        Ok(first)
    }

    /// Sends the request, and again for as long as each refusal teaches something about what the server takes.
    async fn complete(&self, call: &Call<'_>, thinking: Thinking) -> Result<Completion, ModelError> {
        let mut adaptations = 0;
        loop {
            let known = self.dialect().clone();
            let dialect = Dialect { thinking, ..known.clone() };
            let started = Instant::now();
            let mut result = match call.identity.api {
                Api::Ollama => ollama::chat(&self.http, call, &dialect).await,
                Api::OpenAi => openai::chat(&self.http, call, &dialect).await,
            };
            if let Ok(Completion { reply, .. }) = &mut result {
                reply.usage.seconds.get_or_insert(started.elapsed().as_secs_f64());
            }
            let refusal = result.as_ref().err().filter(|_| call.identity.api == Api::OpenAi);
            let adapted = refusal.and_then(|error| known.after_refusal(error, call.request));
            let Some(adapted) = adapted.filter(|_| adaptations < MAX_ADAPTATIONS) else {
                return result;
            };
            adaptations += 1;
            // Another request may have learned this and more in the meantime, which must not be undone.
            let mut shared = self.dialect();
            if *shared == known {
                *shared = adapted;
            }
        }
    }
}
