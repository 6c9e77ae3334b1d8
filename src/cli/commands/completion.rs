use anyhow::Result;
use clap_complete::Shell;
use serde_json::json;

use crate::cli::{Ctx, Reply};

/// Print a script that completes td's commands in your shell
#[derive(clap::Args)]
#[command(after_help = "Example: source <(td completion bash)")]
pub struct Completion {
    shell: Shell,
}

pub fn run(ctx: &Ctx, args: Completion) -> Result<Reply> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::whole(), "td", &mut script);
    let script = String::from_utf8(script)?;
    Ok(if ctx.json { Reply::Json(json!({ "script": script })) } else { Reply::Raw(script) })
}
