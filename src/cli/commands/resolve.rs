use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::work::handoff::log;

/// Settle a blocker or an open question
#[derive(clap::Args)]
#[command(after_help = "Example: td resolve lg-1a2b3c4d \"The key arrived\"")]
pub struct Resolve {
    /// The entry's id, as `td context` shows it
    entry: String,
    /// How it was settled
    text: Option<String>,
    #[arg(short, long, aliases = ["reason", "comment"], hide = true, conflicts_with = "text")]
    message: Option<String>,
}

pub fn run(ctx: &Ctx, args: Resolve) -> Result<Reply> {
    let text = args.text.or(args.message).unwrap_or_default();
    ctx.app.write(|w| {
        let entry = log::settle(w, &args.entry, &text)?;
        let id = w.name(entry.subject);
        Ok(ctx.reply(
            || json!({ "action": "resolved", "id": id, "entry": entry.alias, "resolution": text }),
            || format!("RESOLVED {} on {id}", entry.alias),
        ))
    })
}
