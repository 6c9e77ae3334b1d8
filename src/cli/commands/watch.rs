use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::cli::output::json_text;
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::view::text::{clip, line, say};
use crate::view::{history, json};
use crate::work::reports::watch::{self, Arrival};

const PAUSE: Duration = Duration::from_millis(200);

/// Print events as they happen, one to a line
#[derive(clap::Args)]
#[command(after_help = "Example: td watch --since 0 --once --json")]
pub struct Watch {
    /// Begin after the line with this cursor; 0 is the beginning. By default, from now on
    #[arg(long, value_name = "CURSOR", value_parser = clap::value_parser!(i64).range(0..))]
    since: Option<i64>,
    /// Exit after the events that there are now
    #[arg(long, requires = "since")]
    once: bool,
}

pub fn run(ctx: &Ctx, args: Watch) -> Result<Reply> {
    let mut cursor = args.since.map_or_else(|| watch::end(&ctx.app), Ok)?;
    if !args.once && ctx.app.store()?.is_none() {
        let _ = writeln!(io::stderr(), "note: there is no store here yet; waiting for one");
    }
    loop {
        // The store is opened anew each time, since a repair replaces its file.
        let app = ctx.app.opener()()?;
        let (before, mut lines) = (cursor, String::new());
        if args.once || app.store()?.is_some() {
            app.read(|r| {
                for arrival in watch::after(r, &mut cursor)? {
                    say!(lines, "{}", if ctx.json { as_json(r, &arrival) } else { as_text(r, &arrival) });
                }
                Ok(())
            })?;
        }
        drop(app);
        // Written after the read has ended, so that a slow consumer holds no lock.
        io::stdout().write_all(lines.as_bytes())?;
        if cursor == before && (args.once || crate::os::stdout_closes_within(PAUSE)) {
            return Ok(Reply::Printed);
        }
    }
}

fn as_json(r: &Reader, arrival: &Arrival) -> String {
    let task = arrival.on_task.then(|| r.name(arrival.event.subject));
    let head = json!({ "cursor": arrival.cursor, "type": arrival.name(), "task": task });
    json_text(&json::merged(head, history::json(r, &arrival.event, &arrival.previous)))
}

fn as_text(r: &Reader, arrival: &Arrival) -> String {
    let Arrival { cursor, event, previous, .. } = arrival;
    let (subject, session) = (r.name(event.subject), r.name(event.session));
    let what = clip(&history::describe(r, event, previous), 200);
    line(&format!("{cursor} {} {} {subject} {session} {what}", event.at.to_second(), arrival.name())).into()
}
