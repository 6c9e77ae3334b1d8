use std::time::{Duration, Instant};

use anyhow::Result;

use crate::api::handoff::wait::{LookAt, Outcome, Standing};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::error::{Reason, refuse};
use crate::model::time::{Span, span};
use crate::os;
use crate::view::AsText;

const PAUSE: Duration = Duration::from_millis(200);

/// Wait until a task closes or a question is answered, and print the answer
#[derive(clap::Args)]
#[command(after_help = "Example: td wait lg-1a2b3c4d --timeout 30m")]
pub struct Wait {
    /// A task, or a question or blocker as lg-…
    id: String,
    /// Fail after so long; 0s looks once
    #[arg(long, default_value = "10m", value_name = "SPAN")]
    timeout: Span,
}

answers!(Wait: Outcome);

pub fn run(ctx: &Ctx, args: Wait) -> Result<Reply> {
    let began = Instant::now();
    let look = || LookAt {
        id: args.id.clone(),
    };
    let open = ctx.opener();
    // The store is opened anew each time, since a repair replaces its file.
    while (began.elapsed().as_secs() as i64) < args.timeout.0
        && matches!(open()?.execute(look())?, Standing::Pending(_))
    {
        if os::stdout_closes_within(PAUSE) {
            return Ok(Reply::Printed);
        }
    }
    // The last look is the command's own, so that the caller also hears what else has been written.
    match ctx.execute(look())? {
        Standing::Over(outcome) => ctx.show(&outcome, AsText::text),
        Standing::Pending(so_far) => Err(refuse(
            Reason::TimedOut,
            format!("{so_far} after {}", span(args.timeout.0)),
            "wait again, or go on with other work",
        )),
    }
}
