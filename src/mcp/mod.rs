//! The MCP server. A tool call is a command line, run by the same code as one that was typed.

mod tools;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::cli::argv;
use crate::cli::output::{self, Ctx, Reply};
use crate::engine::App;
use crate::model::error::Refusal;
use crate::model::session::Caller;
use crate::view::text::{line, say};
use crate::work::sessions::succession;
use tools::{TOOLS, Tool};

const INSTRUCTIONS: &str = "Call usage first. Log decisions and dead ends as you go, and hand off before you \
stop. Where an answer says `td NAME`, call the tool NAME, or run it in a shell if there is no such tool.";

/// The keys of a call's `_meta` under which a harness names its conversation.
const CONVERSATIONS: &[(&str, &str)] = &[("threadId", "codex"), ("ai.opencode/sessionID", "opencode")];

/// Serves until stdin closes. Calls run one at a time, each on the store as it is then.
pub fn serve(folder: &Path) -> Result<()> {
    crate::input::reserve_stdin();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let server = Server { folder: folder.into() };
    let served = runtime.block_on(async {
        match server.serve((tokio::io::stdin(), tokio::io::stdout())).await {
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
    folder: PathBuf,
}

impl Server {
    fn run(
        &self,
        tool: &Tool,
        arguments: &JsonObject,
        meta: &JsonObject,
        notices: &mut Vec<String>,
    ) -> Result<Reply> {
        let words: Vec<_> = tool.words(arguments)?.into_iter().map(OsString::from).collect();
        let (command, matches) = match argv::parse(&words, &mut false)? {
            argv::Parsed::Help(reply) => return Ok(reply),
            argv::Parsed::Run { command, matches, .. } => (command, matches),
        };
        let app = App::at(Some(&self.folder), crate::engine::Env::of_process()?, crate::api::upkeep::UPKEEP)?;
        let named = CONVERSATIONS
            .iter()
            .find_map(|(key, agent)| Some((*agent, meta.get(*key)?.as_str().filter(|id| !id.is_empty())?)));
        let caller = match named {
            Some((agent, id)) => Caller::in_conversation(agent, id),
            None => succession::latest_conversation(&app)?,
        };
        let app = match caller {
            Some(caller) => app.with_caller(caller),
            None => app,
        };
        crate::cli::execute(&Ctx { app, json: false }, command, &matches, notices)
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
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(Tool::described).collect()))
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
        let mut notices = Vec::new();
        let (code, mut text) = self
            .run(tool, &call.arguments.unwrap_or_default(), &context.meta.0.0, &mut notices)
            .map_or_else(|error| (1, output::error_text(&Refusal::of(&error))), output::rendered);
        for notice in notices {
            say!(text, "note: {}", line(&notice));
        }
        let content = vec![ContentBlock::text(text.trim_end())];
        Ok(if code == 0 { CallToolResult::success(content) } else { CallToolResult::error(content) }.into())
    }
}
