//! The caller's live state: what they were doing, and what else could be done.

use anyhow::Result;

use super::capture::loose_work;
use super::inbox;
use crate::engine::{Reader, session};
use crate::model::error::some_of;
use crate::model::session::Session;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::query::Expr;
use crate::work::memory::lessons::{self, Lessons};
use crate::work::sessions::focus;
use crate::work::specs::changes;
use crate::work::sync;
use crate::work::tasks::listing::{self, Page};
use crate::work::workflow::claims::{self, Holder};

pub struct Situation {
    pub session: Session,
    pub current: Option<(Task, Story)>,
    /// The other tasks in the caller's hand.
    pub others: Vec<Task>,
    /// Filled only for a caller with nothing in hand.
    pub unfinished: Unfinished,
}

/// Work that was begun and is not finished.
#[derive(Default)]
pub struct Unfinished {
    pub tasks: Vec<(Task, Option<Holder>)>,
    pub total: usize,
    /// Whether these are this worktree's; if it has none, they are the store's.
    pub here: bool,
}

pub fn situation(r: &Reader, limit: Option<usize>) -> Result<Situation> {
    let focus::Hand {
        current,
        tasks: mut others,
    } = focus::hand(r)?;
    others.retain(|task| current.as_ref().is_none_or(|current| current.id != task.id));
    let unfinished = if current.is_none() && others.is_empty() {
        unfinished(r, limit)?
    } else {
        Unfinished::default()
    };
    let current = current
        .map(|task| r.story(task.id).map(|story| (task, story)))
        .transpose()?;
    Ok(Situation {
        session: session::own(r)?,
        current,
        others,
        unfinished,
    })
}

pub fn unfinished(r: &Reader, limit: Option<usize>) -> Result<Unfinished> {
    let worked = loose_work::worth_offering(r, r.store.worked_in(&r.app.workplace_key())?)?;
    let here = !worked.is_empty();
    let page = if here {
        Page::of(worked, limit)
    } else {
        unfinished_in_store(r, limit)?
    };
    let tasks = page
        .tasks(r)?
        .into_iter()
        .map(|task| claims::holder(r, &task).map(|holder| (task, holder)));
    Ok(Unfinished {
        tasks: tasks.collect::<Result<_>>()?,
        total: page.total,
        here,
    })
}

/// Loose work comes first, since no list shows it.
fn unfinished_in_store(r: &Reader, limit: Option<usize>) -> Result<Page> {
    let loose = loose_work::worth_offering(r, r.store.loose_work()?)?;
    let tasks = listing::with_status(r, Status::InProgress, limit)?;
    Ok(Page {
        total: loose.len() + tasks.total,
        ids: Page::of([loose, tasks.ids].concat(), limit).ids,
    })
}

/// Each list is its first tasks, and how many there are.
pub struct Briefing {
    pub situation: Situation,
    pub in_review: (Vec<Task>, usize),
    pub ready: (Vec<Task>, usize),
    pub inbox: inbox::Counts,
    pub lessons: Lessons,
    pub notices: Vec<String>,
}

pub fn gather(r: &Reader, rows: usize) -> Result<Briefing> {
    let limit = Some(rows);
    let in_review = listing::with_status(r, Status::InReview, limit)?;
    let ready = listing::ready(r, &Expr::all([]), limit)?;
    let situation = situation(r, limit)?;
    let notices = [
        loose_work_elsewhere(r, &situation.unfinished)?,
        sync::unsent_notice(r)?,
        changes::hook_notice(r)?,
    ];
    Ok(Briefing {
        situation,
        in_review: (in_review.tasks(r)?, in_review.total),
        ready: (ready.tasks(r)?, ready.total),
        inbox: inbox::count(r)?,
        lessons: lessons::first(r, rows)?,
        notices: notices.into_iter().flatten().collect(),
    })
}

/// When the briefing lists only this worktree's work, nothing else would show what a killed agent left in another.
fn loose_work_elsewhere(r: &Reader, unfinished: &Unfinished) -> Result<Option<String>> {
    if !unfinished.here {
        return Ok(None);
    }
    let mut loose = r.store.loose_work()?;
    if loose.is_empty() {
        return Ok(None);
    }
    let here = r.store.worked_in(&r.app.workplace_key())?;
    loose.retain(|task| !here.contains(task));
    let mut left = Vec::new();
    for task in r.store.tasks(loose_work::worth_offering(r, loose)?)? {
        if claims::holder(r, &task)?.is_none_or(|holder| holder.gone) {
            left.push(task.name.clone());
        }
    }
    Ok((!left.is_empty()).then(|| {
        format!(
            "Left in other worktrees with no task (td resume ID): {}",
            some_of(&left)
        )
    }))
}
