use anyhow::Result;

use crate::cli::{Ctx, Reply};
use crate::mcp;

/// Serve the handoff cycle as MCP tools, over stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example: td mcp --work-dir ~/project")]
pub struct Mcp {}

pub fn run(ctx: &Ctx, _: Mcp) -> Result<Reply> {
    mcp::serve(&ctx.app.cwd).map(|()| Reply::Printed)
}
