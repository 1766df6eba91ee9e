//! The agent for a command that runs for days, during which its model server may stop, start or get new weights.

use std::sync::atomic::{AtomicBool, Ordering};

use munshi_agent::internal::{AgentInternals, ModelInternals, Session};
use munshi_agent::model::Model;
use munshi_agent::{Agent, Answer, Failure, Traced};
use serde_json::Value;
use tokio::sync::Mutex;

use super::context::{Context, today};
use super::flags::Global;
use crate::engine::error::Error;

/// A connection gives up on a failing server for good, which is what ends a batch run quickly. So this makes a new
/// connection whenever the last one is in doubt, and works by rules alone for as long as that fails.
pub(crate) struct LiveAgent {
    flags: Global,
    connection: Mutex<Connection>,
    server_failed: AtomicBool,
}

struct Connection {
    agent: Agent,
    model: Option<Model>,
    wants_model: bool,
}

impl Connection {
    async fn open(flags: &Global) -> Result<Self, Error> {
        let context = Context::new(flags.clone(), true)?;
        let model = context.model_or_rules().await?;
        Ok(Self { agent: context.agent_on(model.clone())?, model, wants_model: context.model_name().is_some() })
    }

    /// Returns true if every server is still in use, and has the weights that it had.
    async fn is_sound(&self) -> bool {
        match &self.model {
            Some(model) => model.lost_servers().is_empty() && model.confirm().await.is_ok(),
            None => !self.wants_model,
        }
    }
}

impl LiveAgent {
    pub(crate) async fn start(context: &Context) -> Result<Self, Error> {
        let connection = Mutex::new(Connection::open(&context.flags).await?);
        Ok(Self { flags: context.flags.clone(), connection, server_failed: AtomicBool::new(false) })
    }

    pub(crate) async fn reply(
        &self,
        session: &mut Session,
        message: &str,
        meant: Option<&str>,
    ) -> Result<Result<Answer, Failure>, Error> {
        Ok(self.noting_failure(self.agent().await?.reply(session, message, meant).await))
    }

    pub(crate) async fn call(&self, tool: &str, args: Value) -> Result<Result<Answer, Failure>, Error> {
        Ok(self.noting_failure(self.agent().await?.call(tool, args).await))
    }

    async fn agent(&self) -> Result<Agent, Error> {
        let mut connection = self.connection.lock().await;
        if self.server_failed.load(Ordering::Relaxed) || !connection.is_sound().await {
            *connection = Connection::open(&self.flags).await?;
            self.server_failed.store(false, Ordering::Relaxed);
        }
        Ok(connection.agent.clone().on(self.flags.as_of.unwrap_or_else(today)))
    }

    /// The failure may be the embedding model's, whose connection `is_sound` cannot see.
    fn noting_failure(&self, traced: Traced<Answer>) -> Result<Answer, Failure> {
        self.server_failed.fetch_or(matches!(traced.result, Err(Failure::Server(_))), Ordering::Relaxed);
        traced.result
    }
}
