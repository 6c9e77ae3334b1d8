use anyhow::Result;

use crate::api::admin::doctor::{Check, Checked, Recover, Recovered};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::AsText;

/// Check the store, and say what to do about any fault
#[derive(clap::Args)]
#[command(after_help = "Example: td doctor --rebuild")]
pub struct Doctor {
    /// Rebuild every table from the event log
    #[arg(long)]
    rebuild: bool,
    /// Copy what is readable of a damaged store into a new one, and keep the old file
    #[arg(long, conflicts_with = "rebuild")]
    recover: bool,
}

pub fn run(ctx: &Ctx, args: Doctor) -> Result<Reply> {
    if args.recover {
        return ctx.answer(Recover {});
    }
    let checked = ctx.execute(Check {
        rebuild: args.rebuild,
    })?;
    Ok(ctx
        .show(&checked, AsText::text)?
        .failing_if(!checked.checkup.ok))
}

answers!(Doctor: Checked, Recovered);
