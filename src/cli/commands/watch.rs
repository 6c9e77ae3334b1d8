use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;

use crate::api::reports::watch::{Arrival, EventsAfter, LastCursor};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::os;
use crate::view::history;
use crate::view::text::{json_text, say};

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
    let mut cursor = match args.since {
        Some(cursor) => cursor,
        None => ctx.execute(LastCursor {})?,
    };
    if !args.once && !ctx.place().has_store() {
        let _ = writeln!(
            io::stderr(),
            "note: there is no store here yet; waiting for one"
        );
    }
    let open = ctx.opener();
    loop {
        let before = cursor;
        // The store is opened anew each time, since a repair replaces its file.
        let client = open()?;
        if args.once || client.place().has_store() {
            let arrivals = client.execute(EventsAfter { cursor })?;
            drop(client);
            cursor = arrivals.cursor;
            print(ctx, &arrivals.events)?;
        }
        if cursor == before && (args.once || os::stdout_closes_within(PAUSE)) {
            return Ok(Reply::Printed);
        }
    }
}

fn print(ctx: &Ctx, events: &[Arrival]) -> Result<()> {
    let mut lines = String::new();
    for event in events {
        say!(
            lines,
            "{}",
            if ctx.json {
                json_text(event)?
            } else {
                history::arrival(event)
            }
        );
    }
    Ok(io::stdout().write_all(lines.as_bytes())?)
}

answers!(Watch: Arrival);
