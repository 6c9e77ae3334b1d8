//! A description of the statuses, the moves between them and who may make them.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::model::review::Mode;
use crate::model::values::Status::{self, Blocked, Closed, InProgress, InReview, Open};

const BLOCKED_GUARD: Rule = Rule {
    name: "BlockedGuard",
    description: "Starting a task whose status is blocked needs --force",
};
const REVIEWER_GUARD: Rule = Rule {
    name: "DifferentReviewerGuard",
    description: "The review mode decides who may approve",
};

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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowRules {}

#[derive(Serialize, JsonSchema)]
pub struct Rules {
    statuses: &'static [Status],
    pub transitions: Vec<Move>,
    guards: Vec<Rule>,
    modes: Vec<Rule>,
}

#[derive(Serialize, JsonSchema)]
pub struct Move {
    pub from: Status,
    /// The command that makes it.
    pub name: &'static str,
    pub to: Status,
    guards: Vec<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Rule {
    name: &'static str,
    description: &'static str,
}

impl Operation for ShowRules {
    type Response = Rules;

    fn run(self, _: &Call) -> Result<Rules> {
        Ok(Rules {
            statuses: Status::ALL,
            transitions: MOVES
                .iter()
                .map(|&(from, name, to)| Move {
                    from,
                    name,
                    to,
                    guards: guards(from, name),
                })
                .collect(),
            guards: vec![BLOCKED_GUARD, REVIEWER_GUARD],
            modes: Mode::ALL
                .iter()
                .map(|mode| Rule {
                    name: mode.as_str(),
                    description: who_may_approve(*mode),
                })
                .collect(),
        })
    }
}

fn guards(from: Status, command: &str) -> Vec<&'static str> {
    match (from, command) {
        (Blocked, "start") => vec![BLOCKED_GUARD.name],
        (_, "approve") => vec![REVIEWER_GUARD.name],
        _ => Vec::new(),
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
