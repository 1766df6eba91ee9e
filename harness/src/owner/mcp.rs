//! The agent's tools over the Model Context Protocol, on standard input and output.

use munshi_agent::internal::signatures;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use crate::app::live_agent::LiveAgent;
use crate::engine::error::Error;

const INSTRUCTIONS: &str = "GST and trade tools for one small business. Quote their figures and caveats exactly. \
    No tool approves or files anything: the owner does that in Munshi itself.";

struct Tools(LiveAgent);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("munshi", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = signatures().map(|(name, signature)| Tool::new(name, signature.description, signature.schema));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let called = self.0.call(&request.name, request.arguments.unwrap_or_default().into()).await;
        let result = match called {
            Ok(Ok(answer)) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(&answer.text)]);
                result.structured_content = Some(json!(answer));
                result
            }
            // As a result and not a protocol error, so that the host's model can read it and try again.
            Ok(Err(failure)) => CallToolResult::error(vec![ContentBlock::text(failure.to_string())]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}

/// Serves until the host disconnects.
pub(crate) async fn serve(agent: LiveAgent) -> Result<(), Error> {
    let failed =
        |error: &dyn std::fmt::Display| Error::Usage(format!("the MCP host did not speak the protocol: {error}"));
    let service = match Tools(agent).serve(rmcp::transport::stdio()).await {
        Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        other => other.map_err(|error| failed(&error))?,
    };
    service.waiting().await.map(drop).map_err(|error| failed(&error))
}
