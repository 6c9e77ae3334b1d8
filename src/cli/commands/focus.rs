use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::args::changed;
use crate::cli::{Ctx, Reply};
use crate::engine::session;
use crate::model::session::Session;
use crate::work::sessions::focus;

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
        focus::choose(w, &task)?;
        changed(ctx, w, "focused", &task, Value::Null)
    })
}

/// Have no current task
#[derive(clap::Args)]
#[command(after_help = "Example: td unfocus")]
pub struct Unfocus {}

pub fn unfocus(ctx: &Ctx, _: Unfocus) -> Result<Reply> {
    ctx.app.write(|w| {
        let previous = w.name_in(&session::own(w)?, Session::FOCUS);
        focus::set(w, None)?;
        Ok(ctx.reply(|| json!({ "action": "unfocused", "previous_issue": previous }), || "UNFOCUSED".into()))
    })
}
