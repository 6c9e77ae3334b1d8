use anyhow::Result;
use clap_complete::Shell;
use serde_json::json;

use crate::cli::{Ctx, Reply};

/// Print a script that completes td's commands and task ids in your shell
#[derive(clap::Args)]
#[command(after_help = "Example: source <(td completion bash)")]
pub struct Completion {
    shell: Shell,
}

pub fn run(ctx: &Ctx, args: Completion) -> Result<Reply> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::whole(), "td", &mut script);
    let script = String::from_utf8(script)?;
    let script = match args.shell {
        Shell::Bash => script + include_str!("../completions/ids.bash"),
        Shell::Fish => script + include_str!("../completions/ids.fish"),
        // The function must be defined before the script's last lines call `_td`.
        Shell::Zsh => script.replace(":_default'", ":_td_ids'").replacen(
            "\n_td() {",
            concat!("\n", include_str!("../completions/ids.zsh"), "_td() {"),
            1,
        ),
        _ => script,
    };
    Ok(if ctx.json { Reply::Json(json!({ "script": script })) } else { Reply::Raw(script) })
}
