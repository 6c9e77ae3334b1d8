use anyhow::Result;
use serde_json::json;

use crate::cli::words::is_whole_id;
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::view::json;
use crate::work::workflow::evidence::{self, Ran};

/// Run a command, and record its result as evidence about the files as they are now
#[derive(clap::Args)]
#[command(
    after_help = "Its output, signals and exit code pass through. With --json its stdout goes to stderr.\n\n\
                  Example: td run -- cargo test"
)]
pub struct Run {
    /// The task; by default your current one
    #[arg(short = 'i', long, alias = "issue", value_name = "ID")]
    task: Option<String>,
    /// The program and its arguments, after `--`
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    words: Vec<String>,
}

pub fn run(ctx: &Ctx, args: Run) -> Result<Reply> {
    let (id, words) = match &args.words[..] {
        [id, dashes, words @ ..] if dashes == "--" && args.task.is_none() && is_whole_id(ctx, id) => {
            (Some(id.as_str()), words)
        }
        words => (args.task.as_deref(), words),
    };
    if words.is_empty() {
        return Err(invalid("no command was given", "write `td run -- cargo test`"));
    }
    let Ran { task, entry, tree } = evidence::run(&ctx.app, id, words, ctx.json)?;
    let reply = ctx.app.read(|r| {
        let evidence = json::evidence(r, (&entry, entry.evidence().unwrap()), Some(&tree));
        Ok(ctx.reply(|| json!({ "action": "ran", "id": task.name, "evidence": evidence }), String::new))
    })?;
    Ok(Reply::Exit(u8::try_from(entry.evidence().unwrap().exit_code).unwrap_or(1), Box::new(reply)))
}
