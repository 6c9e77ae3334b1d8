use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::args::changed;
use crate::cli::{Ctx, Reply};
use crate::work::sessions;

/// Make a task your current one, without claiming it
#[derive(clap::Args)]
#[command(after_help = "Example: td focus td-1a2b3c")]
pub struct Focus {
    /// The task
    id: String,
}

pub fn run(ctx: &Ctx, args: Focus) -> Result<Reply> {
    ctx.app.write(|w| {
        let task = w.task(&args.id)?;
        sessions::focus(w, Some(&task))?;
        if task.is_unfinished() && sessions::hand(w)?.current.is_none() {
            w.app.notice("this session holds other work and may be shared, so commands still need an id; TD_CONTEXT_ID ends that");
        }
        changed(ctx, w, "focused", &task, Value::Null)
    })
}

/// Have no current task
#[derive(clap::Args)]
#[command(after_help = "Example: td unfocus")]
pub struct Unfocus {}

pub fn unfocus(ctx: &Ctx, _: Unfocus) -> Result<Reply> {
    ctx.app.write(|w| {
        let previous = w.name_in(&sessions::own(w)?, "focus");
        sessions::focus(w, None)?;
        Ok(ctx.reply(|| json!({ "action": "unfocused", "previous_issue": previous }), || "UNFOCUSED".into()))
    })
}
