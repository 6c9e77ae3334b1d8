use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::text::{counted, line, say};
use crate::work::admin::doctor;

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
        return recover(ctx);
    }
    let checkup = doctor::check(&ctx.app, args.rebuild)?;
    let verdict = if checkup.ok { "OK" } else { "FAULTY" };
    let mut out = match checkup.format.zip(checkup.events) {
        Some((format, events)) => format!("{verdict} {} (format {format}, {events} events)\n", checkup.store),
        None => format!("DAMAGED {}\n", checkup.store),
    };
    checkup.problems.iter().for_each(|problem| say!(out, "problem: {}", line(problem)));
    checkup.warnings.iter().for_each(|warning| say!(out, "warning: {}", line(warning)));
    let hint = checkup
        .damaged
        .then_some("run `td doctor --recover` to save what is readable; it keeps the old file");
    hint.iter().for_each(|hint| say!(out, "hint: {hint}"));
    match checkup.rebuilt.as_deref() {
        None => {}
        Some([]) => say!(out, "REBUILT: every table already matched the log"),
        Some(tables) => say!(out, "REBUILT: corrected {}", tables.join(", ")),
    }
    let mut report = json!(checkup);
    if let Some(hint) = hint {
        report["hint"] = hint.into();
    }
    Ok(ctx.reply(|| report, || out).failing_if(!checkup.ok))
}

fn recover(ctx: &Ctx) -> Result<Reply> {
    let recovery = doctor::recover(&ctx.app)?;
    let count = |n: i64, what| counted(n as usize, what);
    let mut out = format!("RECOVERED {} into a new store\n", count(recovery.events, "event"));
    match recovery.lost_events {
        0 => say!(out, "No event is known to be lost; check the newest with `td history`"),
        lost => say!(out, "lost: at least {}", count(lost, "event")),
    }
    if recovery.lost_records > 0 {
        let records = count(recovery.lost_records, "record");
        say!(
            out,
            "lost: the creation of {records}, whose other events only `td export --format events` shows"
        );
    }
    if !recovery.lost_local_tables.is_empty() {
        let tables = recovery.lost_local_tables.join(", ");
        say!(out, "lost: this machine's {tables}; taking up a claim again may need `td start --force`");
    }
    say!(out, "kept: {}", recovery.kept);
    let mut report = json!(recovery);
    report["action"] = "recovered".into();
    Ok(ctx.reply(|| report, || out))
}
