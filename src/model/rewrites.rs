//! Which of a task's commits have been amended, rebased or thrown away.

use std::collections::HashSet;

use super::footprint::Commit;
use super::track::{Move, MoveKind};

/// Where git has a task's commits now.
#[derive(Default)]
pub struct Places {
    /// Those that the work's tip does not lead to.
    pub away: HashSet<String>,
    /// Those that an amend, a reset or a rebase has left behind.
    pub discarded: HashSet<String>,
    /// Those that no branch has.
    pub lost: HashSet<String>,
}

#[derive(Debug, PartialEq)]
pub enum Fate {
    Stands,
    /// An amend or a rebase has made another in its place.
    Rewritten,
    /// It is gone, and the work went on without it.
    Replaced,
    /// It is gone, and nothing has followed it.
    Abandoned,
}

/// The fate of each of `commits`, which are in the order of their making.
pub fn fates(commits: &[Commit], moves: &[Move], places: &Places) -> Vec<Fate> {
    let moved = |kind, is_it: &dyn Fn(&Move) -> bool| {
        moves.iter().any(|step| step.kind == kind && is_it(step))
    };
    let is_copy = |commit: &Commit| moved(MoveKind::Replay, &|step| step.to == commit.sha);
    let is_kept = |commit: &Commit| !places.discarded.contains(&commit.sha);
    let fate = |(place, commit): (usize, &Commit)| {
        let later = &commits[place + 1..];
        let is_kept_twin = |other: &Commit| other.origin == commit.origin && is_kept(other);
        let was_amended = moved(MoveKind::Amend, &|step| step.from == commit.sha);
        let was_rebased = later
            .iter()
            .any(|other| is_kept_twin(other) && is_copy(other));
        // As a rebase that was aborted leaves one.
        let is_stale_copy = is_copy(commit) && !is_kept(commit) && commits.iter().any(is_kept_twin);
        let work_went_on = later.iter().any(|other| !places.away.contains(&other.sha));
        if !places.away.contains(&commit.sha) {
            Fate::Stands
        } else if was_amended || was_rebased || is_stale_copy {
            Fate::Rewritten
        } else if work_went_on && (!is_kept(commit) || places.lost.contains(&commit.sha)) {
            Fate::Replaced
        } else if !is_kept(commit) {
            Fate::Abandoned
        } else {
            Fate::Stands
        }
    };
    commits.iter().enumerate().map(fate).collect()
}

#[cfg(test)]
mod tests {
    use super::Fate::{Abandoned, Replaced, Rewritten, Stands};
    use super::*;
    use crate::model::footprint::Origin;
    use crate::model::line_marks::of_text;

    /// A commit whose name ends in `'` has the origin of the one without.
    fn fates_of(
        commits: &str,
        step: (MoveKind, &str, &str),
        away: &str,
        discarded: &str,
    ) -> Vec<Fate> {
        let commit = |sha: &str| Commit {
            is_only_named: false,
            sha: sha.into(),
            origin: Origin {
                authored: 0,
                subject: of_text(sha.trim_end_matches('\'')),
            },
            files: Vec::new(),
        };
        let set = |shas: &str| shas.split_whitespace().map(String::from).collect();
        let places = Places {
            away: set(away),
            discarded: set(discarded),
            lost: set(discarded),
        };
        let (kind, from, to) = step;
        let moves = [Move {
            kind,
            from: from.into(),
            to: to.into(),
        }];
        fates(
            &Vec::from_iter(commits.split(' ').map(commit)),
            &moves,
            &places,
        )
    }

    #[test]
    fn a_commit_goes_only_by_an_amend_a_rebase_or_a_reset() {
        use MoveKind::{Amend, Checkout, Discard, Replay};
        assert_eq!(
            fates_of("a b", (Amend, "a", "b"), "a", "a"),
            [Rewritten, Stands]
        );
        assert_eq!(
            fates_of("a a'", (Replay, "main", "a'"), "a", "a"),
            [Rewritten, Stands]
        );
        assert_eq!(
            fates_of("a a'", (Replay, "main", "a'"), "a'", "a'"),
            [Stands, Rewritten]
        );
        assert_eq!(
            fates_of("a b c", (Discard, "b", "main"), "a b", "a b"),
            [Replaced, Replaced, Stands]
        );
        assert_eq!(
            fates_of("a b", (Discard, "b", "a"), "b", "b"),
            [Stands, Abandoned]
        );
        assert_eq!(
            fates_of("a b", (Checkout, "a", "main"), "a", ""),
            [Stands, Stands]
        );
    }
}
