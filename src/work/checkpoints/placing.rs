//! Finding out whether a look at a worktree is a new state of the task, and which states it follows.

use std::collections::BTreeMap;

use anyhow::Result;

use super::access::Access;
use super::detour::{Whereabouts, whereabouts};
use super::look::Look;
use super::restore_plan::{self, Mode};
use super::save::Occasion;
use super::{commits, is_rendered, repo};
use crate::engine::{App, session};
use crate::model::blob;
use crate::model::carrier::{Carrier, Home, Source};
use crate::model::checkpoint::{CheckpointKind, Lineage, State};
use crate::model::entry::{Entry, EntryState};
use crate::model::ids::TaskId;
use crate::model::manifest::{File, Name};
use crate::model::save_choice::{Facts, Place, Urge, is_new_state};
use crate::model::story::Story;
use crate::model::time::Time;
use crate::repo::disk::Disk;

pub enum Verdict {
    /// Take a checkpoint. `Look::state` lacks only its packs, and `Carrier::parents` are its parents.
    Record,
    Skip,
    /// A hook has found the holder in a worktree that does not carry the task, and cannot tell which of the
    /// files there are the task's. They are remembered, so that a later hook can tell what has changed.
    NoteVisit,
}

pub struct Placing<'a> {
    pub app: &'a App,
    pub task: TaskId,
    pub occasion: Occasion<'a>,
    pub access: &'a Access,
    pub carrier: &'a mut Carrier,
    pub look: &'a mut Look,
}

/// How the caller and this worktree stand to the task, found before the carrier's parents are changed.
struct Footing {
    whereabouts: Whereabouts,
    /// See `Placing::is_where_the_holder_works`.
    is_at_home: bool,
    /// Someone has taken the task over from this worktree's last state. That state must stay a head for
    /// them, so what is saved here goes beside it.
    is_displaced: bool,
}

impl Placing<'_> {
    pub fn decide(mut self) -> Result<Verdict> {
        let is_unchanged = self
            .carrier
            .seen
            .as_ref()
            .is_some_and(|seen| seen.has_same_code(&self.look.state));
        if self.occasion.is_hook() && is_unchanged {
            return Ok(Verdict::Skip);
        }
        let Some(whereabouts) = self.follow_the_worktree()? else {
            return Ok(Verdict::Skip);
        };
        let has_same_commits =
            commits::describe(repo(self.app)?, self.carrier, &mut self.look.state)?;
        let is_at_home = self.is_where_the_holder_works();
        let was_aside = self.carrier.seen.as_ref().is_some_and(|seen| seen.aside);
        self.look.state.aside = was_aside && !is_at_home;

        let is_displaced = self.access.is_displaced && !was_aside;

        // Most saves only go on from the last one, and need not read the task's whole record.
        if self.occasion.is_hook() && has_same_commits && !is_displaced && self.only_goes_on()? {
            let is_new = self.is_new_state(Place::AtHead { differs: true })?;
            return Ok(if is_new {
                Verdict::Record
            } else {
                Verdict::Skip
            });
        }
        self.decide_among_heads(Footing {
            whereabouts,
            is_at_home,
            is_displaced,
        })
    }

    fn decide_among_heads(&mut self, footing: Footing) -> Result<Verdict> {
        let Footing {
            whereabouts,
            is_at_home,
            is_displaced,
        } = footing;
        let story = self.app.read(|r| r.story(self.task))?;
        let heads = Lineage::of(&story).heads();
        self.note_beginning(&heads)?;
        let (carried, rivals): (Vec<&Entry>, Vec<&Entry>) = heads
            .iter()
            .partition(|head| self.carrier.parents.contains(&head.event));
        let is_new_here = self.access.carrier.is_none() && carried.is_empty();
        let place = if heads.is_empty() {
            Place::First {
                has_moved: self.look.state.commit != self.look.state.began,
            }
        } else if is_new_here && self.occasion.is_blind_hook() {
            return Ok(Verdict::NoteVisit);
        } else if carried.is_empty() || is_displaced {
            Place::Behind {
                has_news: self.has_news()?,
                is_unproven: self.carrier.source == Source::Found,
            }
        } else {
            let is_as_saved =
                matches!(carried[..], [head] if State::of(head).has_same_code(&self.look.state));
            Place::AtHead {
                differs: !is_as_saved || whereabouts == Whereabouts::Returned,
            }
        };
        if !self.is_new_state(place)? {
            if matches!(place, Place::Behind { .. }) && self.look.state.has_work() {
                self.say_unsaved(&format!(
                    "this worktree is unchanged, and the work is in {}",
                    heads[0].alias
                ));
            }
            return Ok(Verdict::Skip);
        }
        if is_displaced && !carried.is_empty() {
            self.carrier.parents = carried
                .iter()
                .flat_map(|head| State::of(head).parents)
                .flatten()
                .collect();
        }
        let joined = self.may_join() && self.join(&story, &rivals);
        if let Place::Behind { has_news, .. } = place
            && !joined
        {
            // Of two heads, the one that the holder is at work on comes first.
            self.look.state.aside = !(is_at_home && has_news);
            self.app.notice(format!(
                "this is a second head, beside {}; see `td conflicts`",
                heads[0].alias
            ));
        }
        Ok(Verdict::Record)
    }

    /// Whether the caller holds the task and does its work here, rather than passing through or being on
    /// another branch. A deliberate save says that they do.
    fn is_where_the_holder_works(&self) -> bool {
        let is_settled_here = !self.carrier.is_visit && self.carrier.home.is_none();
        self.access.holds && (self.occasion.is_deliberate() || is_settled_here)
    }

    /// Whether this state may replace the other heads whose work it has. That of a session that has lost the
    /// task may not, even if it has all of the new holder's work and more.
    fn may_join(&self) -> bool {
        let holds_it_here = self.access.holds && !self.carrier.is_visit;
        !self.access.is_displaced && (self.occasion.is_deliberate() || holds_it_here)
    }

    /// Sets `State::anew` and `State::found`, which keep files from before the claim apart from the task's
    /// own.
    fn note_beginning(&mut self, heads: &[&Entry]) -> Result<()> {
        if self.carrier.parents.is_empty() && self.begins_anew(heads)? {
            self.carrier.parents.push(heads[0].event);
            self.carrier.is_visit = false;
            self.look.state.anew = true;
        }
        self.look.state.found = heads.is_empty() && self.occasion.is_hook() && self.is_as_claimed();
        Ok(())
    }

    fn is_new_state(&self, place: Place) -> Result<bool> {
        // Only someone who is at work on the task can mean to discard its code.
        let may_discard = self.access.is_worker && self.occasion != Occasion::Exit { held: false };
        let has_work = self.look.state.has_work();
        let is_tidied_by_another = !may_discard && (!has_work || self.has_lost_the_work()?);
        Ok(is_new_state(Facts {
            urge: self.occasion.urge(),
            place,
            has_work,
            is_tidied_by_another,
        }))
    }

    /// Whether the last look's commits are gone, or all of its dirty files are gone without being committed.
    fn has_lost_the_work(&self) -> Result<bool> {
        let Some(seen) = &self.carrier.seen else {
            return Ok(false);
        };
        let moves = repo(self.app)?
            .moves_since(&seen.commit)?
            .unwrap_or_default();
        let is_still_here = |file: &File| {
            self.look.snapshot.manifest.file(&file.path).is_some()
                || moves.committed.contains(&file.path)
        };
        let has_lost_commits =
            seen.commits > 0 && seen.commit != self.look.state.commit && !moves.went_on;
        Ok(has_lost_commits
            || (seen.files > 0 && !self.look.before.files.iter().any(is_still_here)))
    }

    /// Whether nothing here has been touched since the claim.
    fn is_as_claimed(&self) -> bool {
        let manifest = &self.look.snapshot.manifest;
        let is_older = |path: &Name| {
            let written_at = Disk(self.app.root())
                .path(path)
                .symlink_metadata()
                .and_then(|file| file.modified());
            written_at.is_ok_and(|at| Some(Time::from(at)) < self.carrier.claimed_at)
        };
        self.look.state.commit == self.carrier.began
            && manifest.files.iter().all(|file| is_older(&file.path))
            && manifest.skipped.iter().all(|file| is_older(&file.path))
    }

    /// An agent may claim a task in a dirty checkout, and then make a worktree for it. The only head then
    /// holds just what lay in that checkout, and the work here replaces it instead of becoming its rival.
    fn begins_anew(&self, heads: &[&Entry]) -> Result<bool> {
        let [head] = heads else { return Ok(false) };
        let is_own = self.app.read(|r| Ok(session::own(r)?.id == head.session))?;
        let is_made_for_it =
            self.carrier.worktree_made_at > Some(head.at) || self.occasion.is_deliberate();
        Ok(State::of(head).found
            && !self.look.state.aside
            && is_own
            && self.access.holds
            && is_made_for_it
            && self.look.state.has_work())
    }

    fn say_unsaved(&self, why: &str) {
        if self.occasion.urge() == Urge::Asked {
            self.app.notice(format!("nothing was saved: {why}"));
        }
    }

    /// Allows for a restore that was cut off, and for a change of branch. `None` when there is nothing to
    /// save.
    fn follow_the_worktree(&mut self) -> Result<Option<Whereabouts>> {
        if self.carrier.restoring.is_some() {
            if !self.goes_beyond_restore() {
                self.say_unsaved("a restore here was cut off; `td resume` finishes it");
                return Ok(None);
            }
            self.carrier.parents.clear();
            self.carrier.is_visit = true;
            return Ok(Some(Whereabouts::Home));
        }
        let is_deliberate = self.occasion.is_deliberate();
        let found = whereabouts(self.app, self.carrier, self.look, is_deliberate)?;
        match &found {
            Whereabouts::Home => {}
            Whereabouts::LeftUnseen { branch, tip } => {
                self.look.move_to(repo(self.app)?, branch, tip)?
            }
            Whereabouts::Returned => {
                let Home { parents, seen } =
                    self.carrier.home.take().expect("it has returned to one");
                self.carrier.parents = parents;
                self.carrier.began = seen.began.clone();
                self.carrier.seen = Some(seen);
            }
            Whereabouts::Working if self.access.holds || is_deliberate => {
                let parents = std::mem::take(&mut self.carrier.parents);
                let left = self.carrier.seen.clone().map(|seen| Home { parents, seen });
                self.carrier.home = self.carrier.home.take().or(left);
                self.carrier.began = self.look.state.commit.clone();
            }
            Whereabouts::Working | Whereabouts::Looking => {
                self.say_unsaved(
                    "this worktree has left the work's branch, whose last checkpoint stands",
                );
                return Ok(None);
            }
        }
        Ok(Some(found))
    }

    /// Whether it follows the newest checkpoint, and can have taken in no other head.
    fn only_goes_on(&self) -> Result<bool> {
        let kept = self.app.read(|r| r.store.kept_checkpoints(self.task))?;
        // A command, unlike an edit, may have brought in what a subagent did in its own worktree.
        if self.occasion.is_blind_hook() && self.may_join() && has_head_aside(&kept) {
            return Ok(false);
        }
        let newest = kept
            .iter()
            .rfind(|entry| !entry.is_checkpoint(CheckpointKind::Safety));
        Ok(newest.is_some_and(|newest| {
            newest.state != EntryState::Superseded && self.carrier.parents == [newest.event]
        }))
    }

    /// Makes a parent of each other head whose work is all here. Says whether there was one.
    fn join(&mut self, story: &Story, rivals: &[&Entry]) -> bool {
        // A rival that cannot be compared, for whatever reason, stays a head. That must not stop the save.
        let is_here = |rival: &Entry| {
            let plan = self
                .app
                .read(|r| restore_plan::plan(r, story, rival, Mode::Resume));
            plan.is_ok_and(|plan| plan.has_the_code())
        };
        let joined: Vec<_> = rivals
            .iter()
            .filter(|rival| is_here(rival))
            .map(|rival| rival.event)
            .collect();
        self.carrier.parents.extend(&joined);
        !joined.is_empty()
    }

    /// Whether someone has worked here since the last look. Pulling, tidying and rendering are not work.
    fn has_news(&self) -> Result<bool> {
        let Some(seen) = &self.carrier.seen else {
            return Ok(true);
        };
        let state = &self.look.state;
        for file in self.look.changed_files() {
            // A file that cannot be read is no rendering, and so counts as work.
            let content = Disk(self.app.root())
                .read(&file.path, blob::MAX_BYTES)
                .ok()
                .flatten();
            if !self
                .app
                .read(|r| is_rendered(r, &file.path, content.as_ref()))?
            {
                return Ok(true);
            }
        }
        if state.commit == seen.commit || state.commits == 0 {
            return Ok(state
                .skipped
                .iter()
                .any(|path| !seen.skipped.contains(path)));
        }
        Ok(repo(self.app)?
            .moves_since(&seen.commit)?
            .is_none_or(|moves| !moves.committed.is_empty()))
    }

    /// Whether someone has edited a file since a restore was cut off: it is neither as before, nor as
    /// restored.
    fn goes_beyond_restore(&self) -> bool {
        let meant = self
            .carrier
            .restoring
            .iter()
            .flatten()
            .map(|(path, hash)| (path, hash.as_ref()));
        let meant: BTreeMap<_, _> = meant.collect();
        self.look
            .changed_files()
            .any(|file| meant.get(&file.path) != Some(&file.work.as_ref().map(|work| &work.blob)))
    }
}

/// Whether one of these checkpoints was made away from the holder, and none of them follows it.
fn has_head_aside(kept: &[Entry]) -> bool {
    let state_of = |entry| Entry::checkpoint(entry).map(|checkpoint| &checkpoint.state);
    let is_followed = |entry: &Entry| {
        kept.iter()
            .filter_map(|other| state_of(other)?.parents.as_ref())
            .any(|parents| parents.contains(&entry.event))
    };
    kept.iter().any(|entry| {
        entry.state != EntryState::Superseded
            && state_of(entry).is_some_and(|state| state.aside)
            && !is_followed(entry)
    })
}
