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
    /// `Look::state` is whole but for its packs, and `Carrier::parents` are its parents.
    Record,
    Skip,
    /// A hook meets the holder in another worktree for the first time, and cannot tell what is the task's there.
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

impl Placing<'_> {
    pub fn decide(mut self) -> Result<Verdict> {
        let is_unchanged =
            self.carrier.seen.as_ref().is_some_and(|seen| seen.has_same_code(&self.look.state));
        if self.occasion.is_hook() && is_unchanged {
            return Ok(Verdict::Skip);
        }
        let Some(whereabouts) = self.follow_the_worktree()? else { return Ok(Verdict::Skip) };
        let has_same_commits = commits::describe(repo(self.app)?, self.carrier, &mut self.look.state)?;
        let is_asked = self.occasion.urge() != Urge::Passing;
        let is_at_home =
            self.access.holds && (is_asked || (!self.carrier.is_visit && self.carrier.home.is_none()));
        let was_aside = self.carrier.seen.as_ref().is_some_and(|seen| seen.aside);
        self.look.state.aside = was_aside && !is_at_home;
        // The task was taken over from the head that this worktree has, which must stay a head.
        let is_displaced = self.access.is_displaced && !was_aside;

        // Most saves only go on from the last one, and need not read the task's whole record.
        if self.occasion.is_hook() && has_same_commits && !is_displaced && self.follows_the_newest()? {
            let is_new = self.is_new_state(Place::AtHead { differs: true })?;
            return Ok(if is_new { Verdict::Record } else { Verdict::Skip });
        }
        let story = self.app.read(|r| r.story(self.task))?;
        let heads = Lineage::of(&story).heads();
        if self.carrier.parents.is_empty() && self.begins_anew(&heads)? {
            self.carrier.parents.push(heads[0].event);
            (self.carrier.is_visit, self.look.state.anew) = (false, true);
        }
        self.look.state.found = heads.is_empty() && self.occasion.is_hook() && self.is_as_claimed();
        let (carried, rivals): (Vec<_>, Vec<_>) =
            heads.iter().partition(|head| self.carrier.parents.contains(&head.event));
        let place = match carried[..] {
            _ if heads.is_empty() => {
                Place::First { has_moved: self.look.state.commit != self.look.state.began }
            }
            [] if self.access.carrier.is_none() && self.occasion.is_blind_hook() => {
                return Ok(Verdict::NoteVisit);
            }
            _ if carried.is_empty() || is_displaced => Place::Behind {
                has_news: self.has_news()?,
                is_unproven: self.carrier.source == Source::Found,
            },
            [head] if whereabouts != Whereabouts::Returned => {
                Place::AtHead { differs: !State::of(head).has_same_code(&self.look.state) }
            }
            _ => Place::AtHead { differs: true },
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
            self.carrier.parents =
                carried.iter().flat_map(|head| State::of(head).parents).flatten().collect();
        }
        // An old window that has all of the holder's work, and more, must not take its place.
        let may_join =
            !self.access.is_displaced && (is_asked || (self.access.holds && !self.carrier.is_visit));
        let joined = may_join && self.join(&story, &rivals);
        if let Place::Behind { has_news, .. } = place
            && !joined
        {
            self.look.state.aside = !(is_at_home && has_news);
            self.app.notice(format!("this is a second head, beside {}; see `td conflicts`", heads[0].alias));
        }
        Ok(Verdict::Record)
    }

    fn is_new_state(&self, place: Place) -> Result<bool> {
        let can_vouch = self.access.is_worker && self.occasion != Occasion::Exit { held: false };
        let has_work = self.look.state.has_work();
        let is_tidied_by_another = !can_vouch && (!has_work || self.has_lost_the_work()?);
        Ok(is_new_state(Facts { urge: self.occasion.urge(), place, has_work, is_tidied_by_another }))
    }

    /// Whether the last look's commits are gone, or all of its files with no commit taking them.
    fn has_lost_the_work(&self) -> Result<bool> {
        let Some(seen) = &self.carrier.seen else { return Ok(false) };
        let moves = repo(self.app)?.moves_since(&seen.commit)?.unwrap_or_default();
        let is_still_here = |file: &File| {
            self.look.snapshot.manifest.file(&file.path).is_some() || moves.committed.contains(&file.path)
        };
        let has_lost_commits = seen.commits > 0 && seen.commit != self.look.state.commit && !moves.went_on;
        Ok(has_lost_commits || (seen.files > 0 && !self.look.before.files.iter().any(is_still_here)))
    }

    /// Whether nothing here has been touched since the claim.
    fn is_as_claimed(&self) -> bool {
        let manifest = &self.look.snapshot.manifest;
        let is_older = |path: &Name| {
            let written_at =
                Disk(self.app.root()).path(path).symlink_metadata().and_then(|file| file.modified());
            written_at.is_ok_and(|at| Some(Time::from(at)) < self.carrier.claimed_at)
        };
        let paths = manifest
            .files
            .iter()
            .map(|file| &file.path)
            .chain(manifest.skipped.iter().map(|file| &file.path));
        self.look.state.commit == self.carrier.began && paths.into_iter().all(is_older)
    }

    /// An agent that claims a task in an untidy checkout and then makes a worktree for it has begun only there.
    fn begins_anew(&self, heads: &[&Entry]) -> Result<bool> {
        let [head] = heads else { return Ok(false) };
        let is_own = self.app.read(|r| Ok(session::own(r)?.id == head.session))?;
        let is_made_for_it =
            self.carrier.worktree_made_at > Some(head.at) || self.occasion.urge() != Urge::Passing;
        Ok(State::of(head).found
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

    /// Allows for a restore that was cut off, and for a change of branch. `None` when there is nothing to save.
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
        let is_asked = self.occasion.urge() != Urge::Passing;
        let found = whereabouts(self.app, self.carrier, self.look, is_asked)?;
        match &found {
            Whereabouts::Home => {}
            Whereabouts::LeftUnseen { branch, tip } => self.look.move_to(repo(self.app)?, branch, tip)?,
            Whereabouts::Returned => {
                let Home { parents, seen } = self.carrier.home.take().expect("it has returned to one");
                (self.carrier.parents, self.carrier.began) = (parents, seen.began.clone());
                self.carrier.seen = Some(seen);
            }
            Whereabouts::Working if self.access.holds || is_asked => {
                let parents = std::mem::take(&mut self.carrier.parents);
                let left = self.carrier.seen.clone().map(|seen| Home { parents, seen });
                self.carrier.home = self.carrier.home.take().or(left);
                self.carrier.began = self.look.state.commit.clone();
            }
            Whereabouts::Working | Whereabouts::Looking => {
                self.say_unsaved("this worktree has left the work's branch, whose last checkpoint stands");
                return Ok(None);
            }
        }
        Ok(Some(found))
    }

    fn follows_the_newest(&self) -> Result<bool> {
        let kept = self.app.read(|r| r.store.kept_checkpoints(self.task))?;
        let newest = kept.iter().rfind(|entry| !entry.is_checkpoint(CheckpointKind::Safety));
        Ok(newest.is_some_and(|newest| {
            newest.state != EntryState::Superseded && self.carrier.parents == [newest.event]
        }))
    }

    /// Makes a parent of each other head whose work is all here. Says whether there was one.
    fn join(&mut self, story: &Story, rivals: &[&Entry]) -> bool {
        let is_here = |rival: &&&Entry| {
            self.app
                .read(|r| restore_plan::plan(r, story, rival, Mode::Resume))
                .is_ok_and(|plan| plan.has_the_code())
        };
        let joined: Vec<_> = rivals.iter().filter(is_here).map(|rival| rival.event).collect();
        self.carrier.parents.extend(&joined);
        !joined.is_empty()
    }

    /// Whether someone has worked here since the last look. Pulling, tidying and rendering are not work.
    fn has_news(&self) -> Result<bool> {
        let (Some(seen), state) = (&self.carrier.seen, &self.look.state) else { return Ok(true) };
        for file in self.look.changed_files() {
            let content = Disk(self.app.root()).read(&file.path, blob::MAX_BYTES).ok().flatten();
            if !self.app.read(|r| is_rendered(r, &file.path, content.as_ref()))? {
                return Ok(true);
            }
        }
        if state.commit == seen.commit || state.commits == 0 {
            return Ok(state.skipped.iter().any(|path| !seen.skipped.contains(path)));
        }
        Ok(repo(self.app)?.moves_since(&seen.commit)?.is_none_or(|moves| !moves.committed.is_empty()))
    }

    /// Whether some file is neither as it was before the restore that was cut off, nor as that meant to write it.
    fn goes_beyond_restore(&self) -> bool {
        let meant = self.carrier.restoring.iter().flatten().map(|(path, hash)| (path, hash.as_ref()));
        let meant: BTreeMap<_, _> = meant.collect();
        self.look
            .changed_files()
            .any(|file| meant.get(&file.path) != Some(&file.work.as_ref().map(|work| &work.blob)))
    }
}
