use anyhow::Result;

use crate::api::handoff::usage;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Brief an agent: its task, what is ready, and the commands it needs
#[derive(clap::Args)]
#[command(after_help = "Example: td usage --new-session")]
pub struct Usage {
    /// End this session and start its successor, which inherits its claims
    #[arg(long)]
    new_session: bool,
    /// Leave out the commands
    #[arg(short, long, alias = "compact")]
    quiet: bool,
}

answers!(Usage: usage::Briefed);

pub fn run(ctx: &Ctx, args: Usage) -> Result<Reply> {
    let briefed = ctx.execute(usage::Usage {
        new_session: args.new_session,
        limit: None,
    })?;
    ctx.show(&briefed, |briefed| briefed.text(!args.quiet))
}
