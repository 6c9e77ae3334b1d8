//! The MCP server. A tool's arguments are a request, and its result is the response as text and as JSON.

mod answers;
mod arguments;
mod tools;

use std::sync::{Mutex, PoisonError};

use answers::Answer;
use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tools::{TOOLS, Tool};

use crate::api::Client;
use crate::api::sessions::callers::LatestConversation;
use crate::model::session::Caller;
use crate::view::news;

const INSTRUCTIONS: &str = "Call usage first. Log decisions and dead ends as you go, and hand off before you \
stop. Where an answer says `td NAME`, call the tool NAME, or run it in a shell if there is no such tool.";

/// The keys of a call's `_meta` under which a harness names its conversation.
const CONVERSATIONS: &[(&str, &str)] =
    &[("threadId", "codex"), ("ai.opencode/sessionID", "opencode")];

/// Serves until stdin closes. Calls run one at a time, each on the store as it is then.
pub fn serve(client: &Client) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let server = Server {
        open: Mutex::new(Box::new(client.opener())),
    };
    let served = runtime.block_on(async {
        match server
            .serve((tokio::io::stdin(), tokio::io::stdout()))
            .await
        {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the client did not begin an MCP session"),
        }
    });
    // A read of stdin cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    served
}

struct Server {
    open: Mutex<Box<dyn Fn() -> Result<Client> + Send>>,
}

impl Server {
    /// A client for the conversation that is making this call.
    fn client(&self, tool: &Tool, meta: &JsonObject) -> Result<Client> {
        let client = (self.open.lock().unwrap_or_else(PoisonError::into_inner))()?
            .for_command(&[tool.name], tool.form);
        let named = CONVERSATIONS.iter().find_map(|(key, agent)| {
            Some((
                *agent,
                meta.get(*key)?.as_str().filter(|id| !id.is_empty())?,
            ))
        });
        let caller = match named {
            Some((agent, id)) => Caller::in_conversation(agent, id),
            None => client.execute(LatestConversation)?,
        };
        Ok(match caller {
            Some(caller) => client.with_caller(caller),
            None => client,
        })
    }

    fn call(&self, tool: &Tool, arguments: JsonObject, meta: &JsonObject) -> CallToolResult {
        match self.client(tool, meta) {
            Ok(client) => {
                let answer = tool
                    .call(&client, arguments)
                    .unwrap_or_else(|error| Answer::failure(&error));
                let notes = [client.take_notices(), news::lines(&client.take_news())].concat();
                answer.into_result(client.take_warnings(), notes)
            }
            Err(error) => Answer::failure(&error).into_result(Vec::new(), Vec::new()),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("td", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            TOOLS.iter().map(Tool::described).collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == call.name) else {
            let message = format!("there is no tool {:?}; tools/list names them", call.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        Ok(self
            .call(tool, call.arguments.unwrap_or_default(), &context.meta.0.0)
            .into())
    }
}
