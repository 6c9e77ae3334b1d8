use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::model::review::Mode;
use crate::model::values::Status::{self, Blocked, Closed, InProgress, InReview, Open};

/// Show which command moves a task from each status to each other
#[derive(clap::Args)]
#[command(after_help = "Example: td workflow")]
pub struct Workflow {}

const GUARDS: [(&str, &str); 2] = [
    ("BlockedGuard", "Starting a task whose status is blocked needs --force"),
    ("DifferentReviewerGuard", "The review mode decides who may approve"),
];

const MOVES: &[(Status, &str, Status)] = &[
    (Open, "start", InProgress),
    (Open, "block", Blocked),
    (Open, "review", InReview),
    (Open, "close", Closed),
    (InProgress, "unstart", Open),
    (InProgress, "block", Blocked),
    (InProgress, "review", InReview),
    (InProgress, "close", Closed),
    (Blocked, "unblock", Open),
    (Blocked, "start", InProgress),
    (Blocked, "close", Closed),
    (InReview, "reject", Open),
    (InReview, "start", InProgress),
    (InReview, "approve", Closed),
    (Closed, "reopen", Open),
];

fn guards(from: Status, command: &str) -> &'static [(&'static str, &'static str)] {
    match (from, command) {
        (Blocked, "start") => &GUARDS[..1],
        (_, "approve") => &GUARDS[1..],
        _ => &[],
    }
}

fn who_may_approve(mode: Mode) -> &'static str {
    match mode {
        Mode::Trusted => "Anyone but an implementer, who needs --self-review or --reviewed-by",
        Mode::Delegated => "Anyone but an implementer",
        Mode::Balanced => "The uninvolved; the creator too, with a reason",
        Mode::Strict => "Only the uninvolved",
    }
}

pub fn run(ctx: &Ctx, _: Workflow) -> Result<Reply> {
    let named = |(name, description): (&str, &str)| json!({ "name": name, "description": description });
    let transition = |(from, name, to): &(Status, &str, Status)| {
        let guards: Vec<_> = guards(*from, name).iter().map(|(guard, _)| *guard).collect();
        json!({ "from": from, "name": name, "to": to, "guards": guards })
    };
    let modes: Value = Mode::ALL.iter().map(|mode| named((mode.as_str(), who_may_approve(*mode)))).collect();
    let json = || {
        json!({
            "statuses": Status::ALL,
            "transitions": MOVES.iter().map(transition).collect::<Value>(),
            "guards": GUARDS.map(named),
            "modes": modes,
        })
    };
    Ok(ctx.reply(json, || {
        MOVES.iter().map(|(from, name, to)| format!("{from:<11} {name:<7} -> {to}\n")).collect()
    }))
}
