//! Whether a worktree's state is a new checkpoint of a task.

/// How much someone wants it saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Urge {
    /// A hook looks, or work stops with no word on the code.
    Passing,
    /// The work is submitted.
    Deliberate,
    /// A checkpoint is asked for, and is reported.
    Asked,
}

/// Where the worktree stands among the task's states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// The task has no state yet. `has_moved`: HEAD is not where the task began.
    First { has_moved: bool },
    /// It goes on from a head.
    AtHead { differs: bool },
    /// The work is elsewhere. `has_news`: someone has worked here since the last look.
    /// `is_unproven`: what is here was found at the claim, and may be work that was done first.
    Behind { has_news: bool, is_unproven: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub urge: Urge,
    pub place: Place,
    /// The worktree differs from the default branch.
    pub has_work: bool,
    /// The work is gone from it, and the caller is a bystander or a window that is closing, who cannot say why.
    pub is_tidied_by_another: bool,
}

pub fn is_new_state(
    Facts {
        urge,
        place,
        has_work,
        is_tidied_by_another,
    }: Facts,
) -> bool {
    match place {
        _ if is_tidied_by_another => false,
        Place::First { has_moved } => has_work || has_moved,
        Place::AtHead { differs } => differs || (has_work && urge == Urge::Asked),
        Place::Behind {
            has_news,
            is_unproven,
        } => has_work && (has_news || (is_unproven && urge != Urge::Passing)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_that_a_worktree_can_be_in() {
        let behind = |has_news, is_unproven| Place::Behind {
            has_news,
            is_unproven,
        };
        let table = [
            // (why, place, has work, tidied by another), then the answer in passing, when submitted and when asked.
            (
                (
                    "nothing done yet",
                    Place::First { has_moved: false },
                    false,
                    false,
                ),
                [false; 3],
            ),
            (
                (
                    "the first edit",
                    Place::First { has_moved: false },
                    true,
                    false,
                ),
                [true; 3],
            ),
            (
                (
                    "committed and pushed",
                    Place::First { has_moved: true },
                    false,
                    false,
                ),
                [true; 3],
            ),
            (
                (
                    "saved already",
                    Place::AtHead { differs: false },
                    true,
                    false,
                ),
                [false, false, true],
            ),
            (
                ("worked on", Place::AtHead { differs: true }, true, false),
                [true; 3],
            ),
            (
                ("discarded", Place::AtHead { differs: true }, false, false),
                [true; 3],
            ),
            (
                (
                    "tidied by someone else",
                    Place::AtHead { differs: true },
                    false,
                    true,
                ),
                [false; 3],
            ),
            (
                ("left behind", behind(false, false), true, false),
                [false; 3],
            ),
            (
                ("left behind and tidied", behind(true, false), false, false),
                [false; 3],
            ),
            (
                (
                    "left behind and worked on",
                    behind(true, false),
                    true,
                    false,
                ),
                [true; 3],
            ),
            (
                ("dirty before the claim", behind(false, true), true, false),
                [false, true, true],
            ),
        ];
        for ((why, place, has_work, is_tidied_by_another), expected) in table {
            let answer = |urge| {
                is_new_state(Facts {
                    urge,
                    place,
                    has_work,
                    is_tidied_by_another,
                })
            };
            assert_eq!(
                [Urge::Passing, Urge::Deliberate, Urge::Asked].map(answer),
                expected,
                "{why}"
            );
        }
    }
}
