//! Who may finish a task. Every route to `closed` asks here.

use anyhow::Result;
use serde_json::Value;

use super::error::{Reason, refuse};
use super::fields::{Property, Slot};
use super::task::Task;
use super::values::{Status, words};

words!(Mode, "review mode", {
    Trusted => "trusted",
    Delegated => "delegated",
    Balanced => "balanced",
    Strict => "strict",
});

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Whether an implementer is kept from closing their own work.
    pub required: bool,
    pub mode: Mode,
}

/// What the caller has had to do with a task, in any of their sessions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Involvement {
    pub implemented: bool,
    pub created: bool,
    /// Logged or handed off on it, or sent it to review.
    pub touched: bool,
}

/// What an approver says for themselves.
#[derive(Clone, Debug, Default)]
pub struct Attestation {
    pub reason: Option<String>,
    pub self_review: bool,
    pub reviewed_by: Option<String>,
}

/// Whether the approval is an exception that must be put on record.
pub fn may_approve(task: &Task, mode: Mode, who: Involvement, says: &Attestation) -> Result<bool> {
    let id = &task.name;
    let refused = |why: &str, hint: String| {
        Err(refuse(
            Reason::OwnWork,
            format!("cannot approve {id}: {why}"),
            hint,
        ))
    };
    let another = || format!("have another agent run `td approve {id}`");
    match mode {
        _ if task.flag(Task::MINOR) => Ok(false),
        Mode::Trusted if who.implemented => match says {
            Attestation {
                reviewed_by: Some(_),
                ..
            }
            | Attestation {
                self_review: true,
                reason: Some(_),
                ..
            } => Ok(true),
            _ => refused(
                "you implemented it",
                format!(
                    "{}; or add --reviewed-by NAME, or --self-review with -m REASON",
                    another()
                ),
            ),
        },
        _ if who.implemented => refused("you implemented it", another()),
        Mode::Trusted | Mode::Delegated => Ok(false),
        _ if who.touched => refused("you worked on it", another()),
        _ if !who.created => Ok(false),
        Mode::Balanced if task.has(Task::IMPLEMENTERS) => match says.reason {
            Some(_) => Ok(true),
            None => refused(
                "you created it",
                "say why it is sound, with -m REASON".into(),
            ),
        },
        _ => refused("you created it", another()),
    }
}

/// The rule for closing without an approval. `excepted` is a stated reason to set it aside.
pub fn may_close(task: &Task, policy: Policy, who: Involvement, excepted: bool) -> Result<()> {
    let id = &task.name;
    if task.flag(Task::MINOR) {
        return Ok(());
    }
    if task.status() == Status::InReview {
        return Err(refuse(
            Reason::WrongStatus,
            format!("cannot close {id}: it is in review"),
            format!("run `td approve {id}`, or `td reject {id}`"),
        ));
    }
    if policy.required && who.implemented && !excepted {
        return Err(refuse(
            Reason::ReviewRequired,
            format!("cannot close {id}: you implemented it, and review is required"),
            format!("run `td review {id}`; or close it with --self-close-exception REASON"),
        ));
    }
    Ok(())
}

/// Whether giving a field this value makes a recorded approval stale. Closing is what the approval is for.
pub fn lapses_approval(slot: &Slot, value: &Value) -> bool {
    let closes = slot.is_in(Task::STATUS) && value == Status::Closed.as_str();
    slot.is(Property::LapsesApproval) && !closes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::error::Refusal;
    use crate::model::fields::Values;
    use crate::model::record::Record;

    const STRANGER: Involvement = Involvement {
        implemented: false,
        created: false,
        touched: false,
    };
    const CREATOR: Involvement = Involvement {
        created: true,
        ..STRANGER
    };
    const HELPER: Involvement = Involvement {
        touched: true,
        ..STRANGER
    };
    const CREATOR_AND_HELPER: Involvement = Involvement {
        touched: true,
        ..CREATOR
    };
    const IMPLEMENTER: Involvement = Involvement {
        implemented: true,
        ..STRANGER
    };
    const ALL_THREE: Involvement = Involvement {
        implemented: true,
        ..CREATOR_AND_HELPER
    };

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Answer {
        Yes,
        /// Allowed, and put on record.
        Exception,
        No,
    }
    use Answer::{Exception, No, Yes};

    fn task(fields: Values) -> Task {
        Task::from(Record {
            fields,
            ..Record::default()
        })
    }

    fn started() -> Values {
        Values::new().with_items(Task::IMPLEMENTERS, [("someone", true)])
    }

    /// The answer to an approver who gives: nothing; a reason; `--self-review`; both; `--reviewed-by`.
    fn answers(task: &Task, mode: Mode, who: Involvement) -> [Answer; 5] {
        let nothing = Attestation::default;
        let reason = || Attestation {
            reason: Some("It is sound".into()),
            ..nothing()
        };
        let attestations = [
            nothing(),
            reason(),
            Attestation {
                self_review: true,
                ..nothing()
            },
            Attestation {
                self_review: true,
                ..reason()
            },
            Attestation {
                reviewed_by: Some("Kim".into()),
                ..nothing()
            },
        ];
        attestations.map(|says| match may_approve(task, mode, who, &says) {
            Ok(false) => Yes,
            Ok(true) => Exception,
            Err(error) => {
                assert_eq!(Refusal::of(&error).reason, Reason::OwnWork);
                No
            }
        })
    }

    #[test]
    fn who_may_approve_in_each_mode() {
        let uninvolved_in_the_code = &[STRANGER, CREATOR, HELPER, CREATOR_AND_HELPER][..];
        for (mode, callers, expected) in [
            (Mode::Trusted, uninvolved_in_the_code, [Yes; 5]),
            (
                Mode::Trusted,
                &[IMPLEMENTER, ALL_THREE],
                [No, No, No, Exception, Exception],
            ),
            (Mode::Delegated, uninvolved_in_the_code, [Yes; 5]),
            (Mode::Delegated, &[IMPLEMENTER, ALL_THREE], [No; 5]),
            (Mode::Balanced, &[STRANGER], [Yes; 5]),
            (
                Mode::Balanced,
                &[CREATOR],
                [No, Exception, No, Exception, No],
            ),
            (
                Mode::Balanced,
                &[HELPER, CREATOR_AND_HELPER, IMPLEMENTER, ALL_THREE],
                [No; 5],
            ),
            (Mode::Strict, &[STRANGER], [Yes; 5]),
            (
                Mode::Strict,
                &[CREATOR, HELPER, CREATOR_AND_HELPER, IMPLEMENTER, ALL_THREE],
                [No; 5],
            ),
        ] {
            for who in callers {
                assert_eq!(
                    answers(&task(started()), mode, *who),
                    expected,
                    "{mode}, {who:?}"
                );
            }
        }
    }

    #[test]
    fn in_balanced_mode_a_creator_cannot_approve_what_nobody_started() {
        assert_eq!(
            answers(&task(Values::new()), Mode::Balanced, CREATOR),
            [No; 5]
        );
    }

    #[test]
    fn anyone_may_finish_a_minor_task() {
        let minor = task(
            started()
                .with(Task::MINOR, true)
                .with(Task::STATUS, Status::InReview),
        );
        for &mode in Mode::ALL {
            assert_eq!(answers(&minor, mode, ALL_THREE), [Yes; 5], "{mode}");
            may_close(
                &minor,
                Policy {
                    required: true,
                    mode,
                },
                ALL_THREE,
                false,
            )
            .unwrap();
        }
    }

    #[test]
    fn who_may_close_without_an_approval() {
        // The status, whether review is required, the caller, whether they state an exception, the refusal.
        for (status, required, who, excepted, expected) in [
            (Status::InProgress, false, IMPLEMENTER, false, None),
            (
                Status::InProgress,
                true,
                IMPLEMENTER,
                false,
                Some(Reason::ReviewRequired),
            ),
            (Status::InProgress, true, IMPLEMENTER, true, None),
            (Status::InProgress, true, CREATOR_AND_HELPER, false, None),
            (
                Status::InReview,
                false,
                STRANGER,
                true,
                Some(Reason::WrongStatus),
            ),
        ] {
            let task = task(started().with(Task::STATUS, status));
            for &mode in Mode::ALL {
                let refusal = may_close(&task, Policy { required, mode }, who, excepted).err();
                let reason = refusal.map(|error| Refusal::of(&error).reason);
                assert_eq!(reason, expected, "{status}, {mode}, {who:?}");
            }
        }
    }

    #[test]
    fn an_approval_outlasts_closing_but_not_a_change_to_what_was_judged() {
        assert!(!lapses_approval(
            &Task::STATUS.slot(),
            &json!(Status::Closed)
        ));
        assert!(!lapses_approval(&Task::POINTS.slot(), &json!(3)));
        assert!(lapses_approval(&Task::STATUS.slot(), &json!(Status::Open)));
        assert!(lapses_approval(&Task::TITLE.slot(), &json!("closed")));
    }
}
