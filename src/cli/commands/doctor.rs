use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::text::{line, say};
use crate::work::doctor;

/// Check the store, and say what to do about any fault
#[derive(clap::Args)]
#[command(after_help = "Example: td doctor --rebuild")]
pub struct Doctor {
    /// Rebuild every table from the event log
    #[arg(long)]
    rebuild: bool,
}

pub fn run(ctx: &Ctx, args: Doctor) -> Result<Reply> {
    let bar = ctx.progress("Rebuilding");
    let checkup = doctor::check(&ctx.app, args.rebuild, &mut |done| bar.set_position(done))?;
    let verdict = if checkup.ok { "OK" } else { "FAULTY" };
    let mut out =
        format!("{verdict} {} (format {}, {} events)\n", checkup.store, checkup.format, checkup.events);
    checkup.problems.iter().for_each(|problem| say!(out, "problem: {}", line(problem)));
    checkup.warnings.iter().for_each(|warning| say!(out, "warning: {}", line(warning)));
    match checkup.rebuilt.as_deref() {
        None => {}
        Some([]) => say!(out, "REBUILT: every table already matched the log"),
        Some(tables) => say!(out, "REBUILT: corrected {}", tables.join(", ")),
    }
    Ok(ctx.reply(|| json!(checkup), || out).failing_if(!checkup.ok))
}
