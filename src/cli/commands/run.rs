use anyhow::Result;
use serde_json::json;

use crate::child;
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::view::json;
use crate::work::evidence;

/// Run a command, and record its result as evidence about the files as they are now
#[derive(clap::Args)]
#[command(
    after_help = "Its output, signals and exit code pass through. With --json its stdout goes to stderr.\n\nExample: td run -- cargo test"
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
        [id, dashes, words @ ..]
            if dashes == "--" && args.task.is_none() && super::log::is_whole_id(ctx, id) =>
        {
            (Some(id.as_str()), words)
        }
        words => (args.task.as_deref(), words),
    };
    if words.is_empty() {
        return Err(invalid("no command was given", "write `td run -- cargo test`"));
    }
    let (task, tree) = ctx.app.read(|r| Ok((r.task_or_current(id)?, evidence::tree_hash(r)?)))?;
    let finished = child::run(words, &ctx.app.cwd, ctx.json)?;
    let entry =
        ctx.app.write(|w| evidence::record(w, &task, &evidence::command_line(words), &tree, &finished))?;
    let reply = ctx.app.read(|r| {
        let after = evidence::tree_hash(r)?;
        let stale = if after == tree { "" } else { "; it is already stale, since files changed while it ran" };
        r.app.notice(format!("recorded on {} as {}{stale}", task.name, entry.category));
        Ok(ctx.reply(|| json!({ "action": "ran", "id": task.name, "evidence": json::evidence(r, &entry, Some(&after)) }), String::new))
    })?;
    Ok(Reply::Exit(u8::try_from(finished.exit_code).unwrap_or(1), Box::new(reply)))
}
