use anyhow::Result;
use serde_json::json;

use crate::cli::layout::{footer, truncate};
use crate::cli::{Ctx, Reply};
use crate::engine::failures::{self, Failure};
use crate::model::values::LogType;
use crate::view::json;
use crate::view::text::{line, when};

/// List the times that a rule was set aside: self-reviews and exceptions
#[derive(clap::Args)]
#[command(after_help = "Example: td security")]
pub struct Security {}

pub fn security(ctx: &Ctx, _: Security) -> Result<Reply> {
    ctx.app.read(|r| {
        let entries = r.store.entries_of_type(LogType::Security)?;
        let rows = entries.iter().map(|entry| {
            format!(
                "{} {} {}: {}\n",
                when(entry.at),
                r.name(entry.session),
                r.name(entry.subject),
                line(&entry.text)
            )
        });
        Ok(ctx.reply(
            || entries.iter().map(|entry| json::log(r, &r.name(entry.subject), entry)).collect(),
            || rows.collect::<String>() + &footer(entries.len(), entries.len(), "exceptions"),
        ))
    })
}

/// List the writes that failed on this machine, newest first
#[derive(clap::Args)]
#[command(after_help = "Example: td errors -n 5")]
pub struct Errors {
    /// How many; 0 is all. By default 50, and all in JSON
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Empty the list
    #[arg(long)]
    clear: bool,
}

pub fn errors(ctx: &Ctx, args: Errors) -> Result<Reply> {
    if args.clear {
        failures::clear(&ctx.app)?;
    }
    let mut all = failures::all(&ctx.app);
    let total = truncate(ctx, &mut all, args.limit, "errors");
    let row = |failure: &Failure| {
        format!(
            "{} {} td {}: {}\n",
            when(failure.ts),
            failure.session,
            failure.args.join(" "),
            line(&failure.error)
        )
    };
    Ok(ctx.reply(
        || json!(all),
        || all.iter().map(row).collect::<String>() + &footer(all.len(), total, "errors"),
    ))
}
