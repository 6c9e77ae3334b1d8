//! An entry as the figures and the report see it: when, by whom, and of what sort.

use super::entry::{Entry, EntryKind, Transition};
use super::ids::SessionId;
use super::time::Time;

/// Something that may be true of an entry. The store keeps these as bits, so a change to them needs a migration.
#[derive(Clone, Copy)]
pub enum Trait {
    /// One of a handoff's items.
    Item,
    Handoff,
    Step,
    Run,
    Checkpoint,
    /// A comment or a review.
    Remark,
    Automatic,
    Interruption,
    /// Any change of status.
    Transition,
    Start,
    Block,
    Approval,
    Rejection,
    /// An open blocker or question.
    Unsettled,
    Binding,
    Ruling,
    DeadEnd,
}

#[derive(Clone, Copy)]
pub struct Moment {
    pub at: Time,
    pub session: SessionId,
    /// See `traits_of`.
    pub traits: u32,
}

impl Moment {
    pub fn is(&self, wanted: Trait) -> bool {
        self.traits & wanted.bit() != 0
    }

    pub fn is_verdict(&self) -> bool {
        self.is(Trait::Approval) || self.is(Trait::Rejection)
    }
}

impl Trait {
    fn bit(self) -> u32 {
        1 << self as u32
    }
}

pub fn traits_of(entry: &Entry) -> u32 {
    let kind = entry.kind();
    let moves = |transition| entry.transition() == Some(&transition);
    let answers = [
        (Trait::Item, entry.part != 0),
        (Trait::Handoff, kind == EntryKind::Handoff),
        (Trait::Step, kind == EntryKind::Step),
        (Trait::Run, kind == EntryKind::Evidence),
        (Trait::Checkpoint, kind == EntryKind::Checkpoint),
        (
            Trait::Remark,
            matches!(kind, EntryKind::Comment | EntryKind::Review),
        ),
        (Trait::Automatic, entry.is_automatic()),
        (Trait::Interruption, entry.is_interruption()),
        (Trait::Transition, entry.transition().is_some()),
        (Trait::Start, moves(Transition::Start)),
        (Trait::Block, moves(Transition::Block)),
        (Trait::Approval, moves(Transition::Approve)),
        (Trait::Rejection, moves(Transition::Reject)),
        (
            Trait::Unsettled,
            entry.is_open_blocker() || (entry.is_question() && entry.is_open()),
        ),
        (Trait::Binding, entry.is_binding()),
        (Trait::Ruling, entry.is_ruling()),
        (Trait::DeadEnd, entry.is_dead_end()),
    ];
    let held = answers.into_iter().filter(|(_, holds)| *holds);
    held.map(|(which, _)| which.bit()).sum()
}
