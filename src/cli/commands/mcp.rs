use anyhow::Result;

use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::mcp;

/// Serve the handoff cycle as MCP tools, over stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example: td mcp --work-dir ~/project")]
pub struct Mcp {}

pub fn run(ctx: &Ctx, _: Mcp) -> Result<Reply> {
    mcp::serve(ctx).map(|()| Reply::Printed)
}

// It speaks the protocol, and has no answer of its own.
answers!(Mcp {});
