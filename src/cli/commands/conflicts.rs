use anyhow::Result;

use crate::api::sync::conflicts::{Choose, Chosen, ConflictData, ListConflicts};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Show what merging could not decide: rival edits, two claims, two heads, cycles and clashing ids
#[derive(clap::Args)]
#[command(after_help = "Example: td conflicts")]
pub struct Conflicts {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Keep one of the rival values, on every replica
    #[command(aliases = ["resolve", "keep"])]
    Choose {
        /// Its id, as ed-…; or the head to go on from, as cp-…
        value: String,
    },
}

pub fn run(ctx: &Ctx, args: Conflicts) -> Result<Reply> {
    match args.action {
        None => ctx.answer(ListConflicts {}),
        Some(Action::Choose { value }) => ctx.answer(Choose { value }),
    }
}

answers!(Conflicts { "" => Vec<ConflictData>, "choose" => Chosen });
