//! Deciding whether a worktree's state is a new checkpoint, and which states it follows.

use std::time::Duration;

use anyhow::Result;
use uuid::Uuid;

use super::access::{Access, access};
use super::look::{Care, Look, look};
use super::plan::{self, Mode};
use super::{carriers, commits, is_rendered, repo, thin};
use crate::model::blob;
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{AUTOMATIC, HANDOFF, Lineage, MANUAL, SAFETY, State};
use crate::model::entry::{Body, Entry};
use crate::model::event::kind;
use crate::model::manifest::{File, Name};
use crate::model::values::check_size;
use crate::repo::disk::Disk;
use crate::work::{App, Writer, undo};

/// Hooks of parallel tools race, and in each round at least one of them wins.
const ATTEMPTS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion<'a> {
    /// `edited` names all that the tool changed, or is empty. `spaced` says that not every tool gets a look.
    Hook {
        edited: &'a [Name],
        spaced: bool,
    },
    /// The conversation has ended, and the claim that it `held` is already free.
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
    pub const TURN: Occasion<'static> = Occasion::Hook { edited: &[], spaced: false };

    pub(super) fn is_hook(self) -> bool {
        matches!(self, Occasion::Hook { .. } | Occasion::Exit { .. })
    }

    /// Whether someone asked for the work to be saved, and is told of the checkpoint.
    fn is_asked(self) -> bool {
        matches!(self, Occasion::Handoff | Occasion::Manual)
    }

    fn category(self) -> &'static str {
        match self {
            Occasion::Manual => MANUAL,
            Occasion::Handoff => HANDOFF,
            _ => AUTOMATIC,
        }
    }
}

/// A look at the worktree for one task. It is taken before the write lock, since git may be slow.
pub struct Pending {
    task: Uuid,
    category: &'static str,
    access: Access,
    /// The carrier as it is to be, but for the new checkpoint.
    carrier: Carrier,
    look: Look,
    is_due: bool,
    pack: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Saved {
    pub checkpoint: Option<Entry>,
    /// What looking at every file cost, if that was done.
    pub cost: Option<Duration>,
    /// How many paths are uncommitted, if the worktree was looked at.
    pub uncommitted: Option<usize>,
}

/// Looks, and records what is new.
pub fn save(app: &App, task: Uuid, occasion: Occasion, message: &str) -> Result<Saved> {
    check_size("message", message)?;
    for _ in 0..ATTEMPTS {
        let Some(pending) = prepare(app, task, occasion)? else { return Ok(Saved::default()) };
        let saved = Saved {
            checkpoint: None,
            cost: pending.look.cost,
            uncommitted: Some(pending.dirty_paths().len()),
        };
        if !pending.is_due {
            return Ok(saved);
        }
        let written = app.write(|w| {
            if !occasion.is_asked() {
                undo::pass_over(w);
            }
            let is_current = carriers::of(w, task)? == pending.access.carrier;
            is_current.then(|| pending.record(w, message)).transpose()
        })?;
        if let Some(checkpoint) = written {
            return Ok(Saved { checkpoint, ..saved });
        }
    }
    anyhow::bail!("other commands kept saving this worktree first; run this one again")
}

/// `None` when this worktree is not the caller's to save on that task.
pub fn prepare(app: &App, task: Uuid, occasion: Occasion) -> Result<Option<Pending>> {
    repo(app)?;
    let Some(access) = app.read(|r| access(r, &r.load(task)?, occasion))? else { return Ok(None) };
    let visit = || Carrier { is_visit: true, ..carriers::fresh(app) };
    let carrier = access.carrier.clone().unwrap_or_else(visit);
    let care = match occasion {
        Occasion::Hook { edited: [], .. } | Occasion::Exit { .. } => Care::Quick,
        Occasion::Hook { edited, .. } => Care::Edited(edited),
        _ => Care::Whole,
    };
    let look = look(app, &carrier, care, &[])?;
    let mut pending =
        Pending { task, category: occasion.category(), access, carrier, look, is_due: false, pack: None };
    pending.is_due = pending.decide(app, occasion)?;
    Ok(Some(pending))
}

impl Pending {
    pub fn is_due(&self) -> bool {
        self.is_due
    }

    pub fn dirty_paths(&self) -> Vec<String> {
        self.look.snapshot.manifest.paths()
    }

    fn decide(&mut self, app: &App, occasion: Occasion) -> Result<bool> {
        let (repo, seen) = (repo(app)?, self.carrier.seen.clone());
        let is_changed = !seen.as_ref().is_some_and(|seen| seen.has_same_code(&self.look.state));
        if occasion.is_hook() && !is_changed {
            return Ok(false);
        }
        if self.carrier.restoring.is_some() && !self.goes_beyond_restore() {
            app.notice("nothing was saved: a restore here was cut off; `td resume` finishes it");
            return Ok(false);
        }
        let is_astray = self.carrier.restoring.is_some() || self.has_left_its_branch(app)?;
        if is_astray {
            if self.carrier.restoring.is_none() && !self.has_worked_since_leaving(app)? {
                return Ok(false);
            }
            self.carrier.parents.clear();
            self.carrier.began = self.look.state.commit.clone();
        }

        let state = &mut self.look.state;
        state.began = self.carrier.began.clone();
        let same_commits = seen.as_ref().filter(|seen| {
            let is_counted = self.carrier.source == Source::Taken && seen.parents.is_some();
            is_counted && seen.commit == state.commit && seen.operation == state.operation
        });
        let trunk = same_commits.is_none().then(|| repo.trunk()).transpose()?;
        if let Some(seen) = same_commits {
            (state.commits, state.base, state.pack) = (seen.commits, seen.base.clone(), seen.pack.clone());
        }
        trunk.iter().try_for_each(|trunk| commits::count(repo, trunk, state))?;
        state.spaced = matches!(occasion, Occasion::Hook { spaced: true, .. });
        let is_at_home = self.access.holds && (!self.carrier.is_visit || occasion.is_asked());
        state.aside = !is_at_home && seen.as_ref().is_some_and(|seen| seen.aside);

        // Someone else may have tidied the worktree while the window stayed open.
        if occasion == (Occasion::Exit { held: false }) && !state.has_work() {
            return Ok(false);
        }
        let simply_goes_on = occasion.is_hook() && trunk.is_none() && app.read(|r| self.is_newest(r))?;
        if !simply_goes_on && !self.place(app, occasion, is_at_home && !is_astray)? {
            return Ok(false);
        }
        self.pack = trunk.map(|trunk| commits::pack(app, &trunk, &self.look.state)).transpose()?.flatten();
        Ok(true)
    }

    fn is_newest(&self, r: &crate::work::Reader) -> Result<bool> {
        let kept = r.store.kept_checkpoints(self.task)?;
        let newest = kept.iter().rfind(|entry| entry.category != SAFETY);
        Ok(newest.is_some_and(|newest| newest.state.is_empty() && self.carrier.parents == [newest.event]))
    }

    /// Finds the state's place among the task's others, and says whether it adds anything to them.
    fn place(&mut self, app: &App, occasion: Occasion, is_at_home: bool) -> Result<bool> {
        let story = app.read(|r| r.story(self.task))?;
        let (lineage, state) = (Lineage::of(&story), self.look.state.clone());
        let (followed, rivals): (Vec<_>, Vec<_>) =
            lineage.heads().into_iter().partition(|head| self.carrier.parents.contains(&head.event));
        let is_behind = followed.is_empty() && !rivals.is_empty();
        let has_news = is_behind && self.has_news(app)?;
        let adds = match followed[..] {
            [] if rivals.is_empty() => state.has_work() || state.commit != state.began,
            [] if self.access.carrier.is_none() && occasion.is_hook() => {
                self.note_visit(app)?;
                false
            }
            // What was here at the claim may be work that was done first, which only its author can know.
            [] => {
                state.has_work()
                    && (has_news || (occasion.is_asked() && self.carrier.source == Source::Found))
            }
            [head] => !State::of(head).has_same_code(&state) || (occasion.is_asked() && state.has_work()),
            _ => true,
        };
        if !adds {
            if is_behind && occasion.is_asked() && state.has_work() {
                let head = &rivals[0].alias;
                app.notice(format!(
                    "nothing was saved: this worktree is unchanged, and the work went on in {head}"
                ));
            }
            return Ok(false);
        }
        let mut left = Vec::new();
        for rival in &rivals {
            let plan = app.read(|r| plan::plan(r, &story, rival, Mode::Resume));
            match plan.is_ok_and(|plan| plan.has_the_code()) {
                true => self.carrier.parents.push(rival.event),
                false => left.push(rival.alias.clone()),
            }
        }
        if is_behind && left.len() == rivals.len() {
            self.look.state.aside = !(is_at_home && has_news);
            app.notice(format!(
                "this is a second head, beside {}, whose work is not here; see `td conflicts`",
                left.join(", ")
            ));
        }
        Ok(true)
    }

    /// A hook that first meets the holder in another worktree cannot tell what is the task's there.
    fn note_visit(&self, app: &App) -> Result<()> {
        app.write(|w| {
            carriers::put(w, self.task, &Carrier { session: Some(w.session()?), ..self.carrier.clone() })
        })?;
        carriers::arrive(app, self.task).map(drop)
    }

    /// The files that are not as they were at the last look.
    fn changed_files(&self) -> impl Iterator<Item = &File> {
        let was = |file: &File| self.look.before.file(&file.path).map(|old| &old.work);
        self.look.snapshot.manifest.files.iter().filter(move |file| was(file) != Some(&file.work))
    }

    /// Whether someone has worked here since the last look. Pulling, tidying and rendering are not work.
    fn has_news(&self, app: &App) -> Result<bool> {
        let Some(seen) = &self.carrier.seen else { return Ok(true) };
        for file in self.changed_files() {
            let content = Disk(app.root()).read(&file.path, blob::MAX_BYTES).ok().flatten();
            if !app.read(|r| is_rendered(r, &file.path, content.as_ref()))? {
                return Ok(true);
            }
        }
        let state = &self.look.state;
        if state.commit == seen.commit || state.commits == 0 {
            return Ok(state.skipped.iter().any(|path| !seen.skipped.contains(path)));
        }
        Ok(repo(app)?.moves_since(&seen.commit)?.is_none_or(|moves| !moves.committed.is_empty()))
    }

    /// Whether some file is neither as it was before the restore that was cut off, nor as that meant to write it.
    fn goes_beyond_restore(&self) -> bool {
        let meant = self.carrier.restoring.iter().flatten().map(|(path, hash)| (path, hash.as_ref()));
        let meant: std::collections::BTreeMap<_, _> = meant.collect();
        self.changed_files()
            .any(|file| meant.get(&file.path) != Some(&file.work.as_ref().map(|work| &work.blob)))
    }

    /// Switching to another branch discards nothing: the work's commits stay on their own.
    fn has_left_its_branch(&self, app: &App) -> Result<bool> {
        let Some(seen) = &self.carrier.seen else { return Ok(false) };
        let (repo, now) = (repo(app)?, &self.look.state);
        Ok(seen.commits > 0
            && seen.branch != now.branch
            && now.operation.is_none()
            && (seen.branch.is_empty() || repo.has_branch(&seen.branch)?)
            && !repo.descends_from(&now.commit, &seen.commit)?)
    }

    fn has_worked_since_leaving(&self, app: &App) -> Result<bool> {
        let left = self.carrier.seen.as_ref().map_or("", |seen| &seen.commit);
        let has_committed = repo(app)?.moves_since(left)?.is_some_and(|moves| !moves.committed.is_empty());
        let may_go_on = self.access.holds || self.category != AUTOMATIC;
        Ok(may_go_on && (has_committed || self.changed_files().next().is_some()))
    }

    /// Writes the checkpoint, if one is due.
    pub fn record(&self, w: &Writer, message: &str) -> Result<Option<Entry>> {
        if !self.is_due {
            return Ok(None);
        }
        let (task, mut state) = (self.task, self.look.state.clone());
        // A hook may have saved this worktree since the look.
        let meanwhile = carriers::of(w, task)?.filter(|now| Some(now) != self.access.carrier.as_ref());
        let mut parents = self.carrier.parents.clone();
        parents.extend(
            meanwhile.into_iter().flat_map(|now| now.parents).filter(|id| !self.carrier.parents.contains(id)),
        );
        state.parents = Some(parents);
        let sharers = carriers::sharers(w, task)?;
        state.shared_with = sharers.iter().map(|other| other.id).collect();
        if let Some(pack) = &self.pack {
            state.pack = blob::hash(pack);
            w.store.keep_content(task, &state.pack, pack)?;
        }
        self.look.snapshot.store(w, task)?;
        self.look.snapshot.say_skipped(w.app);
        let me = w.session()?;
        let others: Vec<_> = sharers.into_iter().filter(|other| other.holder() != Some(me)).collect();
        carriers::say_shared(w, task, &others);

        let body = Body {
            category: self.category.into(),
            text: message.into(),
            detail: state.to_detail()?,
            ..Body::default()
        };
        let entry = w.enter(task, kind::CHECKPOINT, body)?;
        let carrier = Carrier {
            session: if self.access.is_worker || self.carrier.session.is_none() {
                Some(me)
            } else {
                self.carrier.session
            },
            parents: vec![entry.event],
            seen: Some(state),
            seen_at: Some(self.look.at),
            source: Source::Taken,
            foreign: Vec::new(),
            restoring: None,
            ..self.carrier.clone()
        };
        carriers::put(w, task, &carrier)?;
        thin::thin(w, task)?;
        Ok(Some(entry))
    }
}
