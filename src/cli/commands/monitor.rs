use std::io::{self, IsTerminal};

use anyhow::Result;

use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::monitor;

/// Watch the board live, and act on what needs you
#[derive(clap::Args)]
#[command(after_help = "Example: td monitor 'priority <= P1'")]
pub struct Monitor {
    /// Begin with the board filtered, as by `td query`
    #[arg(value_name = "QUERY")]
    words: Vec<String>,
}

pub fn run(ctx: &Ctx, args: Monitor) -> Result<Reply> {
    let hint = "use `td list --json` for the tasks, or `td watch --json` to follow events";
    if ctx.json {
        return Err(invalid("the monitor has no JSON form", hint));
    }
    if !io::stdout().is_terminal() || !io::stdin().is_terminal() {
        return Err(invalid(
            "the monitor needs a terminal for its input and output",
            hint,
        ));
    }
    let signal = monitor::run(ctx, &args.words.join(" "), ctx.colour())?;
    Ok(signal.map_or(Reply::Printed, |signal| {
        Reply::Exit(128 + signal, Box::new(Reply::Printed))
    }))
}

// It has no JSON form.
answers!(Monitor {});
