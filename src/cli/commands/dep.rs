use anyhow::Result;

use crate::api::tasks::dependencies::{
    DirectWaiters, Needs, Rewired, SetDependencies, ShowNeeds, ShowWaiters, Waiters,
};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::AsText;

/// Make a task wait for others, or show what it waits for
#[derive(clap::Args)]
#[command(
    after_help = "Example: td dep add td-1a2b3c td-4d5e6f   # the first waits for the second",
    args_conflicts_with_subcommands = true
)]
pub struct Dep {
    #[command(subcommand)]
    action: Option<Action>,
    /// With one id, show its dependencies; with more, the same as `add`
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Show the tasks that wait for it instead
    #[arg(long)]
    blocking: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// The first task waits for the others
    Add(Pair),
    /// The first task no longer waits for the others
    #[command(alias = "remove")]
    Rm(Pair),
}

#[derive(clap::Args)]
struct Pair {
    /// The task that waits
    id: String,
    /// The tasks that it waits for
    #[arg(value_name = "NEEDED")]
    needed: Vec<String>,
    /// The same, as a flag
    #[arg(long, value_name = "IDS")]
    depends_on: Vec<String>,
}

pub fn run(ctx: &Ctx, args: Dep) -> Result<Reply> {
    let set = |pair: Pair, remove| {
        ctx.answer(SetDependencies {
            id: pair.id,
            needed: [pair.needed, pair.depends_on].concat(),
            remove,
        })
    };
    let id = args.ids.first().cloned();
    match (args.action, &args.ids[..]) {
        (Some(Action::Add(pair)), _) => set(pair, false),
        (Some(Action::Rm(pair)), _) => set(pair, true),
        (None, [id, needed @ ..]) if !needed.is_empty() => ctx.answer(SetDependencies {
            id: id.clone(),
            needed: needed.into(),
            remove: false,
        }),
        (None, _) if args.blocking => ctx.show(
            &DirectWaiters::from(ctx.execute(ShowWaiters { id, direct: true })?),
            AsText::text,
        ),
        (None, _) => ctx.answer(ShowNeeds { id }),
    }
}

/// Show what a task waits for
#[derive(clap::Args)]
#[command(after_help = "Example: td depends-on td-1a2b3c")]
pub struct DependsOn {
    /// The task; by default your current one
    id: Option<String>,
}

pub fn depends_on(ctx: &Ctx, args: DependsOn) -> Result<Reply> {
    ctx.answer(ShowNeeds { id: args.id })
}

/// Show the tasks that wait for a task, directly or not
#[derive(clap::Args)]
#[command(after_help = "Example: td blocked-by td-1a2b3c")]
pub struct BlockedBy {
    /// The task; by default your current one
    id: Option<String>,
    /// Only those that name it themselves
    #[arg(long)]
    direct: bool,
}

pub fn blocked_by(ctx: &Ctx, args: BlockedBy) -> Result<Reply> {
    ctx.answer(ShowWaiters {
        id: args.id,
        direct: args.direct,
    })
}

answers!(DependsOn: Needs);

answers!(BlockedBy: Waiters);

answers!(Dep { "" => Needs, "" => DirectWaiters, "" | "add" | "rm" => Rewired });
