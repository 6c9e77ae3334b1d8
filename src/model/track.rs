//! A track is what this machine knows of where a task's commits are made: a stretch of one worktree's log of HEAD.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::ids::TaskId;
use super::manifest::Name;
use super::time::Time;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Track {
    pub worktree: String,
    /// Tells that worktree from a later one at the same path.
    pub worktree_made_at: Option<Time>,
    /// The commit and the time of the claim.
    pub began: String,
    pub since: Time,
    /// The line that the log ended with then. Without it, the stretch begins by time.
    pub after: Option<String>,
    /// The branch that the worktree was last seen on.
    pub branch: String,
    /// Where HEAD was when the stretch ended. `None` while it goes on.
    pub left_at: Option<String>,
    /// The moves of stretches that have ended.
    pub moves: Vec<Move>,
    /// How many moves there had been when the claim was given up. Later ones may be anyone's.
    pub released_after: Option<usize>,
    /// The same for earlier claims: the moves between one's end and the next.
    pub unheld: Vec<Range<usize>>,
    /// Where HEAD was when the footprint was last brought up to date.
    pub recorded_at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub kind: MoveKind,
    pub from: String,
    pub to: String,
}

impl Move {
    pub fn makes(&self, commit: &str) -> bool {
        self.to == commit && !matches!(self.kind, MoveKind::Discard | MoveKind::Checkout)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveKind {
    /// A new commit, which is no merge.
    Commit,
    Amend,
    /// A rebase has copied a commit.
    Replay,
    /// A reset or a rebase has left `from` behind.
    Discard,
    Checkout,
}

impl MoveKind {
    /// By the words that git logs. `None` for a move that only takes in other work, such as a merge.
    pub fn of(logged: &str) -> Option<MoveKind> {
        let action = logged.split(": ").next().unwrap_or("");
        let verb = action.split(' ').next().unwrap_or("");
        let step = action
            .rsplit_once('(')
            .map_or("", |(_, step)| step.trim_end_matches(')'));
        Some(match (verb, step) {
            ("commit", "merge") => return None,
            ("commit", "amend") => MoveKind::Amend,
            ("commit" | "cherry-pick" | "revert" | "am", _) => MoveKind::Commit,
            ("rebase" | "pull", "reword" | "squash" | "fixup") => MoveKind::Commit,
            ("rebase" | "pull", "pick" | "edit" | "continue") => MoveKind::Replay,
            ("rebase" | "pull", "start" | "abort") | ("reset", _) => MoveKind::Discard,
            ("checkout", _) => MoveKind::Checkout,
            _ => return None,
        })
    }
}

/// The commits that HEAD was switched away from, and has not come back to.
pub fn parked_tips(moves: &[Move]) -> Vec<String> {
    let mut tips = Vec::new();
    for step in moves.iter().filter(|step| step.kind == MoveKind::Checkout) {
        tips.retain(|tip| *tip != step.to);
        tips.push(step.from.clone());
    }
    tips
}

/// A save of a worktree by the one who works on the task there.
#[derive(Clone)]
pub struct Sighting {
    pub task: TaskId,
    pub dirty: Vec<Name>,
    /// It is away from where the holder works, as a subagent's worktree is.
    pub is_aside: bool,
}

#[cfg(test)]
mod tests {
    use super::MoveKind::{self, Amend, Checkout, Commit, Discard, Replay};

    #[test]
    fn moves_are_told_by_what_git_logs_and_never_by_the_subject() {
        for (logged, kind) in [
            ("commit: Undo (amend)", Some(Commit)),
            ("commit (initial): Begin", Some(Commit)),
            ("commit (amend): Again", Some(Amend)),
            ("commit (merge): Merge main", None),
            ("cherry-pick: Fix", Some(Commit)),
            ("rebase (pick): Fix", Some(Replay)),
            ("rebase -i (fixup): Fix", Some(Commit)),
            ("pull --rebase -q (pick): Fix", Some(Replay)),
            ("rebase (start): checkout main", Some(Discard)),
            ("rebase (finish): returning to refs/heads/x", None),
            ("pull: Fast-forward", None),
            ("merge other: Fast-forward", None),
            ("reset: moving to HEAD~1", Some(Discard)),
            ("checkout: moving from a to b", Some(Checkout)),
            ("td: fast-forward", None),
        ] {
            assert_eq!(MoveKind::of(logged), kind, "{logged}");
        }
    }
}
