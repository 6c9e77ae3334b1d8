//! Which state is a task's work, and what to say when there is more to it than one head.

use std::collections::BTreeSet;

use anyhow::Result;

use super::missing::Missing;
use super::{carriers, find};
use crate::engine::{Reader, Writer};
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::{Entry, EntryBody, EntryState};
use crate::model::error::invalid;
use crate::model::ids::TaskId;
use crate::model::lack::Kind;
use crate::model::story::Story;
use crate::repo::status::is_commit_id;
use crate::store::Need;

/// A task's work, as this worktree would take it up.
#[derive(Default)]
pub struct Heads {
    /// The state to restore.
    pub state: Option<Entry>,
    /// The work that this state does not hold.
    pub missing: Vec<Missing>,
}

pub fn heads(r: &Reader, task: TaskId, story: &Story) -> Result<Heads> {
    let lineage = Lineage::of(story);
    let Some(head) = carriers::head_for(&lineage, carriers::of(r, task)?.as_ref()) else {
        return unsaved(r, story);
    };
    let rival = |other: &Entry| {
        let id = &other.alias;
        let own = &head.alias;
        let message = format!(
            "two heads: {id} has other work than {own} ({}); or drop it with `td conflicts choose {own}`",
            describe(r, other)
        );
        Missing::new(
            Kind::OtherHead,
            message,
            format!("td checkpoint restore {id}"),
        )
    };
    let mut missing: Vec<_> = lineage
        .heads()
        .into_iter()
        .filter(|other| other.event != head.event)
        .map(rival)
        .collect();
    missing.extend(committed_since(r, story, &lineage.heads(), head)?);
    Ok(Heads {
        state: Some(head.clone()),
        missing,
    })
}

/// `3 files and 1 commit on parser, by ses_1a2b3c`
pub fn describe(r: &Reader, entry: &Entry) -> String {
    let state = State::of(entry);
    let count =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let commits = if state.commits > 0 {
        format!(" and {}", count(state.commits, "commit"))
    } else {
        String::new()
    };
    let branch = if state.branch.is_empty() {
        String::new()
    } else {
        format!(" on {}", state.branch)
    };
    format!(
        "{}{commits}{branch}, by {}",
        count(state.files, "file"),
        r.who(entry.session)
    )
}

/// With no checkpoint, the record still knows the last commit that the task's worker wrote an entry on.
fn unsaved(r: &Reader, story: &Story) -> Result<Heads> {
    let is_start = |entry: &&Entry| entry.is_start();
    let has_committed = |entry: &&Entry| {
        let start = story
            .0
            .iter()
            .filter(is_start)
            .find(|start| start.session == entry.session);
        let is_from_elsewhere = entry.handoff().is_some_and(|handoff| !handoff.code_apart);
        is_from_elsewhere || start.is_some_and(|start| start.commit != entry.commit.as_str())
    };
    let placed = story
        .0
        .iter()
        .rev()
        .filter(|entry| is_placed(entry) && !is_start(entry))
        .find(has_committed);
    let Some((repo, entry)) = r.app.worktree().zip(placed) else {
        return Ok(Heads::default());
    };
    let commit = entry.commit.as_str();
    if repo.reaches(commit) {
        return Ok(Heads {
            state: Some(entry.clone()),
            missing: Vec::new(),
        });
    }
    if repo.moves_since(commit)?.is_some_and(|moves| moves.went_on) {
        return Ok(Heads::default());
    }
    let message = format!(
        "the work was left at commit {commit}, which is on no branch here; it was rebased, or not fetched"
    );
    Ok(Heads {
        state: None,
        missing: vec![Missing::new(
            Kind::Commit,
            message,
            format!("git fetch && git merge {commit}"),
        )],
    })
}

/// Whether the entry tells which commit its author was working on.
fn is_placed(entry: &Entry) -> bool {
    match entry.body {
        EntryBody::Comment | EntryBody::Checkpoint(_) => false,
        EntryBody::Log(_)
        | EntryBody::Handoff(_)
        | EntryBody::Item(_)
        | EntryBody::Review(_)
        | EntryBody::Step(_)
        | EntryBody::Evidence(_)
        | EntryBody::Unknown(_) => is_commit_id(&entry.commit),
    }
}

/// A commit on top of the head that no hook saw: the tip of its branch, or one that its author wrote an entry
/// on.
fn committed_since(
    r: &Reader,
    story: &Story,
    heads: &[&Entry],
    head: &Entry,
) -> Result<Option<Missing>> {
    let State {
        commit: saved,
        branch,
        ..
    } = State::of(head);
    let Some(repo) = r.app.worktree() else {
        return Ok(None);
    };
    if !is_commit_id(&saved) || head.state == EntryState::Resolved {
        return Ok(None);
    }
    let is_later = |entry: &&Entry| {
        entry.lamport > head.lamport && entry.session == head.session && is_placed(entry)
    };
    let mut candidates = Vec::from_iter(
        story
            .0
            .iter()
            .rfind(is_later)
            .map(|entry| entry.commit.clone()),
    );
    let is_still_its_branch = |(_, carrier): &(String, Carrier)| {
        carrier.source == Source::Taken
            && carrier.parents == [head.event]
            && !carrier.was_left
            && !carrier.is_given_back
    };
    if !branch.is_empty()
        && r.store
            .carriers_of(head.task())?
            .iter()
            .any(is_still_its_branch)
    {
        candidates.extend(repo.commit_named(&format!("refs/heads/{branch}"))?);
    }
    let mut accounted_for = repo.trunk()?.tips();
    accounted_for.push(r.app.head().commit.clone());
    accounted_for.extend(
        repo.held(&Vec::from_iter(
            heads.iter().map(|head| head.commit.as_str()),
        ))?
        .into_iter()
        .map(String::from),
    );
    for commit in candidates.iter().rev().filter(|commit| **commit != saved) {
        if repo.descends_from(commit, &saved)?
            && !repo.log(commit, &accounted_for, "%h")?.is_empty()
        {
            let message = format!(
                "commit {commit:.7} was made after {}, and no checkpoint has it",
                head.alias
            );
            return Ok(Some(Missing::new(
                Kind::Commit,
                message,
                format!("git merge {commit:.12}"),
            )));
        }
    }
    Ok(None)
}

/// Each unfinished task that has several heads, with them.
pub fn rivals(r: &Reader) -> Result<Vec<Vec<Entry>>> {
    let mut rivals = Vec::new();
    for (task, _) in r.store.needs(Need::OneHead, None)? {
        rivals.push(
            Lineage::of(&r.story(task)?)
                .heads()
                .into_iter()
                .cloned()
                .collect(),
        );
    }
    Ok(rivals)
}

/// Makes one head the task's work, and all of it. Rival heads can be restored until they are dropped. With no
/// rival, what a restore could not bring is given up.
pub fn choose(w: &Writer, typed: &str) -> Result<Entry> {
    let chosen = find(w, Some(typed))?;
    let story = w.story(chosen.task())?;
    let lineage = Lineage::of(&story);
    let (own, rivals): (Vec<_>, Vec<_>) = lineage
        .heads()
        .into_iter()
        .partition(|head| head.event == chosen.event);
    if own.is_empty() {
        return Err(invalid(
            format!("{} is not a head", chosen.alias),
            "see `td conflicts` for those that are",
        ));
    }
    if rivals.is_empty() {
        let sources: BTreeSet<_> = State::of(&chosen)
            .owed
            .iter()
            .map(|part| part.from)
            .chain([chosen.event])
            .collect();
        for source in sources.into_iter().filter_map(|from| lineage.get(from)) {
            if source.state != EntryState::Dropped {
                w.mark(source, EntryState::Resolved, "")?;
            }
        }
    } else if chosen.state == EntryState::Superseded {
        w.mark(&chosen, EntryState::Standing, "")?;
    }
    rivals
        .iter()
        .try_for_each(|rival| w.mark(rival, EntryState::Superseded, &chosen.alias))?;
    Ok(chosen)
}
