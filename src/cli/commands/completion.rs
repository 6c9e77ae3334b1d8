mod candidates;

use anyhow::Result;
use clap_complete::Shell;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Print a script that completes td's commands, flags and ids in your shell
#[derive(clap::Args)]
#[command(after_help = "Example: source <(td completion bash)")]
pub struct Completion {
    shell: Shell,
    /// What the scripts ask: the ways to finish the last of these words
    #[arg(long, hide = true)]
    after: bool,
    #[arg(hide = true, requires = "after")]
    words: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Script {
    script: String,
}

pub fn run(ctx: &Ctx, args: Completion) -> Result<Reply> {
    if args.after {
        return candidates::lines(ctx, &args.words).map(Reply::Raw);
    }
    let script = match args.shell {
        Shell::Bash => include_str!("../completions/td.bash").into(),
        Shell::Fish => include_str!("../completions/td.fish").into(),
        Shell::Zsh => include_str!("../completions/td.zsh").into(),
        other => {
            let mut script = Vec::new();
            clap_complete::generate(other, &mut super::whole(), "td", &mut script);
            String::from_utf8(script)?
        }
    };
    if ctx.json {
        Reply::json(&Script { script })
    } else {
        Ok(Reply::Raw(script))
    }
}

answers!(Completion: Script);
