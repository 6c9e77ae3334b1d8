use anyhow::Result;

use crate::api::handoff::steps::{self, EditPlan, PlanAction};
use crate::cli::answers::answers;
use crate::cli::args::Reason;
use crate::cli::words::is_whole_id;
use crate::cli::{Ctx, Reply};

/// Keep a task's steps in order, so that a successor knows which is next
#[derive(clap::Args)]
#[command(after_help = "Example: td plan add \"Write the lexer\" \"Write the parser\"")]
pub struct Plan {
    #[command(subcommand)]
    action: Option<Action>,
    /// The task whose plan to show; by default your current one
    id: Option<String>,
    /// The task; by default your current one
    #[arg(short = 'i', long, alias = "issue", global = true, value_name = "ID")]
    task: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add steps at the end
    Add {
        #[arg(required = true, value_name = "STEP")]
        steps: Vec<String>,
        /// Put them after this step instead
        #[arg(long, value_name = "STEP")]
        after: Option<String>,
    },
    /// Put an interruption on top, to be done first
    Push {
        #[arg(required = true, value_name = "STEP")]
        steps: Vec<String>,
    },
    /// A step is finished
    Done(Settle),
    /// A step did not work; it is remembered as a dead end
    Fail(Settle),
    /// A step is no longer needed
    Drop(Settle),
}

#[derive(clap::Args)]
struct Settle {
    /// Its number, id or text; by default the top one
    #[arg(value_name = "STEP")]
    steps: Vec<String>,
    #[command(flatten)]
    result: Reason,
}

answers!(Plan { "" => steps::Plan, "add" | "push" | "done" | "fail" | "drop" => steps::PlanEdited });

pub fn run(ctx: &Ctx, args: Plan) -> Result<Reply> {
    let id = args.task.or(args.id);
    let settle = |action, Settle { steps, result }| EditPlan {
        action,
        steps,
        reason: result.text,
        ..EditPlan::default()
    };
    let mut request = match args.action {
        None => return ctx.answer(steps::ShowPlan { id }),
        Some(Action::Add { steps, after }) => EditPlan {
            action: PlanAction::Add,
            steps,
            after,
            ..EditPlan::default()
        },
        Some(Action::Push { steps }) => EditPlan {
            action: PlanAction::Push,
            steps,
            ..EditPlan::default()
        },
        Some(Action::Done(which)) => settle(PlanAction::Done, which),
        Some(Action::Fail(which)) => settle(PlanAction::Fail, which),
        Some(Action::Drop(which)) => settle(PlanAction::Drop, which),
    };
    request.id = match request.steps.first() {
        Some(word) if id.is_none() && is_whole_id(ctx, word)? => Some(request.steps.remove(0)),
        _ => id,
    };
    ctx.answer(request)
}
