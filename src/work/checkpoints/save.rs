//! Saving a worktree's state as a checkpoint.

use std::time::Duration;

use anyhow::Result;

use super::access::{Access, access};
use super::commits::{self, NewPack};
use super::look::{Brought, Care, Look, look};
use super::placing::{Placing, Verdict};
use super::{carriers, owed, repo, sharing, thin};
use crate::engine::{App, Reader, Writer};
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::CheckpointKind;
use crate::model::entry::Entry;
use crate::model::ids::TaskId;
use crate::model::manifest::Name;
use crate::model::save_choice::Urge;
use crate::model::track::Sighting;
use crate::model::values::check_size;

/// Hooks of parallel tools race, and in each round at least one of them wins.
const ATTEMPTS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion<'a> {
    /// An agent's tool has run. `edited` names all that it changed, or is empty when that is not known.
    /// `spaced` says that some tool calls are passed over, to save time.
    Hook {
        edited: &'a [Name],
        spaced: bool,
    },
    /// The conversation has ended. `held` says whether it held the task, whose claim is free by now.
    Exit {
        held: bool,
    },
    /// Work stops without a handoff, or a restore has changed which work it is.
    Stop,
    Review,
    Handoff,
    Manual,
}

impl Occasion<'_> {
    pub const TURN: Occasion<'static> = Occasion::Hook {
        edited: &[],
        spaced: false,
    };

    pub(super) fn is_hook(self) -> bool {
        matches!(self, Occasion::Hook { .. } | Occasion::Exit { .. })
    }

    /// A hook that does not know which files the agent changed.
    pub(super) fn is_blind_hook(self) -> bool {
        matches!(
            self,
            Occasion::Hook { edited: [], .. } | Occasion::Exit { .. }
        )
    }

    pub(super) fn urge(self) -> Urge {
        match self {
            Occasion::Handoff | Occasion::Manual => Urge::Asked,
            Occasion::Review => Urge::Deliberate,
            _ => Urge::Passing,
        }
    }

    /// Someone has asked for the save, or has submitted the work.
    pub(super) fn is_deliberate(self) -> bool {
        self.urge() != Urge::Passing
    }

    fn kind(self) -> CheckpointKind {
        match self {
            Occasion::Manual => CheckpointKind::Manual,
            Occasion::Handoff => CheckpointKind::Handoff,
            _ => CheckpointKind::Automatic,
        }
    }
}

/// A look at the worktree for one task. It is taken before the write lock, since git may be slow.
pub struct Pending {
    task: TaskId,
    kind: CheckpointKind,
    access: Access,
    /// The carrier to store, once `record` has pointed it at the new checkpoint.
    carrier: Carrier,
    look: Look,
    is_due: bool,
    pack: Option<NewPack>,
}

#[derive(Default)]
pub struct Outcome {
    pub checkpoint: Option<Entry>,
    /// What looking at every file cost, if that was done.
    pub cost: Option<Duration>,
    /// How many paths are uncommitted, if the worktree was looked at.
    pub uncommitted: Option<usize>,
}

/// Looks, and records what is new.
pub fn save(app: &App, task: TaskId, occasion: Occasion, message: &str) -> Result<Outcome> {
    check_size("message", message)?;
    for _ in 0..ATTEMPTS {
        let Some(pending) = Pending::look(app, task, occasion)? else {
            return Ok(Outcome::default());
        };
        let saved = Outcome {
            checkpoint: None,
            cost: pending.look.cost,
            uncommitted: Some(pending.dirty_paths().len()),
        };
        if !pending.is_due {
            return Ok(saved);
        }
        let written = app.write(|w| {
            if occasion.urge() != Urge::Asked {
                w.exempt_from_undo();
            }
            if !pending.is_current(w)? {
                return Ok(None);
            }
            pending.record(w, message).map(Some)
        })?;
        if let Some(checkpoint) = written {
            return Ok(Outcome {
                checkpoint,
                ..saved
            });
        }
    }
    anyhow::bail!("other commands kept saving this worktree first; run this one again")
}

impl Pending {
    /// `None` when this worktree is not the caller's to save on that task.
    pub fn look(app: &App, task: TaskId, occasion: Occasion) -> Result<Option<Pending>> {
        repo(app)?;
        let Some(access) = app.read(|r| access(r, &r.load(task)?, occasion))? else {
            return Ok(None);
        };
        let visit = || Carrier {
            is_visit: true,
            ..carriers::fresh(app)
        };
        let mut carrier = access.carrier.clone().unwrap_or_else(visit);
        let care = match occasion {
            _ if occasion.is_blind_hook() => Care::Quick,
            Occasion::Hook { edited, .. } => Care::Edited(edited),
            _ => Care::Whole,
        };
        let mut look = look(app, &carrier, care, &Brought::default())?;
        let placing = Placing {
            app,
            task,
            occasion,
            access: &access,
            carrier: &mut carrier,
            look: &mut look,
        };
        let verdict = placing.decide()?;
        let mut pack = None;
        match verdict {
            Verdict::Skip => {}
            Verdict::NoteVisit => {
                app.write(|w| {
                    carriers::put(
                        w,
                        task,
                        &Carrier {
                            session: Some(w.session()?),
                            ..carrier.clone()
                        },
                    )
                })?;
                carriers::arrive(app, task)?;
            }
            Verdict::Record => {
                look.state.spaced = matches!(occasion, Occasion::Hook { spaced: true, .. });
                look.state.owed = owed::still(app, &carrier.owed)?;
                pack = commits::pack(app, &carrier, &mut look.state)?;
            }
        }
        let is_due = matches!(verdict, Verdict::Record);
        Ok(Some(Pending {
            task,
            kind: occasion.kind(),
            access,
            carrier,
            look,
            is_due,
            pack,
        }))
    }

    pub fn is_due(&self) -> bool {
        self.is_due
    }

    /// False when another command has saved, claimed or restored the task here since the look.
    pub fn is_current(&self, r: &Reader) -> Result<bool> {
        Ok(carriers::of(r, self.task)? == self.access.carrier)
    }

    pub fn dirty_paths(&self) -> Vec<String> {
        self.look.snapshot.manifest.paths()
    }

    /// Writes the checkpoint, if one is due.
    pub fn record(&self, w: &Writer, message: &str) -> Result<Option<Entry>> {
        if !self.is_due {
            return Ok(None);
        }
        let task = self.task;
        let snapshot = &self.look.snapshot;
        let mut state = self.look.state.clone();
        let mut parents = self.carrier.parents.clone();
        if !self.is_current(w)? {
            // A hook has saved this worktree since the look, and this state takes the place of that one.
            let meanwhile = carriers::of(w, task)?
                .into_iter()
                .flat_map(|now| now.parents);
            parents.extend(meanwhile.filter(|parent| !self.carrier.parents.contains(parent)));
        }
        state.parents = Some(parents);
        state.shared_with = sharing::note_save(w, task, &snapshot.manifest)?;
        if let Some(pack) = &self.pack {
            w.store.keep_content(task, &pack.hash, &pack.bytes)?;
        }
        snapshot.store(w, task)?;
        snapshot.say_skipped(w.app);

        let entry = w.enter(task, message, state.clone().into_body(self.kind.clone()))?;
        let is_mine = self.access.is_worker || self.carrier.session.is_none();
        let carrier = Carrier {
            session: if is_mine {
                Some(w.session()?)
            } else {
                self.carrier.session
            },
            parents: vec![entry.event],
            owed: state.owed.clone(),
            seen: Some(state),
            seen_at: Some(self.look.at),
            plain_index: self.look.plain_index.clone(),
            source: Source::Taken,
            foreign: Vec::new(),
            restoring: None,
            was_left: false,
            ..self.carrier.clone()
        };
        carriers::put(w, task, &carrier)?;
        thin::thin(w, task)?;
        if self.access.is_worker && !self.access.is_displaced {
            w.app.note_sighting(Sighting {
                task,
                dirty: snapshot
                    .manifest
                    .files
                    .iter()
                    .map(|file| file.path.clone())
                    .collect(),
                is_aside: self.look.state.aside,
            });
        }
        Ok(Some(entry))
    }
}
