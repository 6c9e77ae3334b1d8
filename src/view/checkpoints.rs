//! Checkpoints, and what a restore did, in words.

use super::AsText;
use super::text::{clip, counted, line, short, when};
use crate::api::checkpoints::restore::Restoration;
use crate::api::checkpoints::saved::{Checkpoints, Collected, Collection, Taken};
use crate::api::data::CheckpointData;
use crate::api::handoff::resume::{Missing, Restored, shell_words};
use crate::model::checkpoint::{Lineage, State, is_wipe};
use crate::model::entry::Entry;
use crate::model::error::some_of;
use crate::model::story::Story;
use crate::model::time::{Time, span};

/// So many of the commits that arrived as edits are named.
const NAMED_COMMITS: usize = 5;

/// `2 files, 1 skipped, 3 commits`
pub fn files(entry: &Entry) -> String {
    let state = State::of(entry);
    let mut parts = vec![counted(state.files, "file")];
    parts.extend((state.skipped_count > 0).then(|| format!("{} skipped", state.skipped_count)));
    parts.extend((state.commits > 0).then(|| counted(state.commits, "commit")));
    parts.extend(
        state
            .operation
            .map(|operation| format!("in a {}", operation.kind)),
    );
    parts.join(", ")
}

/// A line for each part of the work that is not here.
pub fn incomplete(missing: &[Missing]) -> String {
    let row = |part: &Missing| {
        format!(
            "INCOMPLETE: {}. To get it: {}\n",
            line(&part.message),
            line(&part.command)
        )
    };
    missing.iter().map(row).collect()
}

/// What a successor should know of how a state was saved.
pub fn cautions(story: &Story, entry: &Entry, shared_with: &[String], now: Time) -> Vec<String> {
    let state = State::of(entry);
    let id = &entry.alias;
    let mut lines = Vec::new();
    if let Some(operation) = &state.operation {
        let tip = if operation.tip.is_empty() {
            String::new()
        } else {
            format!(" of {}", short(&operation.tip))
        };
        lines.push(format!(
            "{id} was taken with a {}{tip} under way; its files may have conflict markers",
            operation.kind
        ));
    }
    if let Some((before, _)) = Lineage::of(story)
        .steps()
        .find(|(before, after)| after.event == entry.event && is_wipe(before, after))
    {
        lines.push(format!(
            "all uncommitted work was stashed or thrown away after {}, which still has it",
            before.alias
        ));
    }
    if !shared_with.is_empty() {
        lines.push(format!(
            "{id} was taken in a worktree shared with {}, and may hold files of theirs",
            some_of(shared_with)
        ));
    }
    if state.spaced {
        let age = span(now.seconds_since(entry.at));
        lines.push(format!("{id} was saved {age} ago by a hook that does not look after every tool; later edits may be lacking"));
    }
    lines
}

pub fn row(entry: &Entry) -> String {
    let base = Some(short(entry.commit.as_str()))
        .filter(|commit| !commit.is_empty())
        .unwrap_or("no commit");
    let row = format!(
        "{}  {}  {}  {} on {base}  {}",
        entry.alias,
        when(entry.at),
        entry.type_word(),
        files(entry),
        entry.text
    );
    line(row.trim_end()).into()
}

pub fn restored(done: &Restored) -> String {
    [vec![headline(done)], about_commits(done), about_files(done)]
        .concat()
        .join("\n")
}

fn headline(done: &Restored) -> String {
    let id = &done.checkpoint;
    let counts = [
        (done.written.len(), "written"),
        (done.removed.len(), "removed"),
        (done.merged.len(), "merged"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let counts = if counts.is_empty() {
        "no file written".into()
    } else {
        counts.join(", ")
    };
    match &done.safety {
        _ if done.present && done.missing_commit.is_none() => {
            format!("ALREADY HERE {id}: its work is present or committed")
        }
        Some(safety) => format!("RESTORED {id}: {counts}; {safety} holds what was here"),
        None if done.written.is_empty()
            && done.removed.is_empty()
            && done.fast_forward.is_none() =>
        {
            if done.missing.is_empty() {
                format!("NOTHING TO WRITE from {id}")
            } else {
                format!("NO FILE RESTORED from {id}")
            }
        }
        None => format!("WOULD RESTORE {id}: {counts}"),
    }
}

fn about_commits(done: &Restored) -> Vec<String> {
    if let Some(commit) = &done.fast_forward {
        let verb = if done.applied {
            "fast-forwarded"
        } else {
            "would fast-forward"
        };
        return vec![format!("{verb} to {}", short(commit))];
    }
    let arrive = if done.applied { "came" } else { "would come" };
    let mut lines = Vec::new();
    if !done.commits.is_empty() {
        let branch = if done.branch.is_empty() {
            String::new()
        } else {
            format!(" of {}", done.branch)
        };
        let why = done
            .stays_because
            .as_deref()
            .unwrap_or("HEAD has other commits");
        let commits = counted(done.commits.len(), "commit");
        lines.push(format!("{commits}{branch} {arrive} as edits, since {why}:"));
        lines.extend(
            done.commits
                .iter()
                .take(NAMED_COMMITS)
                .map(|commit| format!("  {}", clip(commit, 80))),
        );
        if done.commits.len() > NAMED_COMMITS {
            lines.push(format!("  and {} more", done.commits.len() - NAMED_COMMITS));
        }
    }
    if done.base_commits > 0 {
        let commits = counted(done.base_commits, "commit");
        lines.push(format!(
            "the work's base has {commits} that HEAD lacks, which {arrive} as edits too"
        ));
    }
    lines
}

fn about_files(done: &Restored) -> Vec<String> {
    let id = &done.checkpoint;
    let lists = [
        (
            &done.conflicts,
            "conflicts",
            format!(
                "; lines that clash have markers, and `td checkpoint cat {id} PATH` prints the saved file"
            ),
        ),
        (
            &done.in_the_way,
            if done.applied {
                "local edits replaced"
            } else {
                "local edits in the way"
            },
            String::new(),
        ),
        (
            &done.staged,
            "staged differently",
            format!("; `td checkpoint diff {id} --staged | git apply --cached` stages that"),
        ),
        (&done.newer, "changed here since, and kept", String::new()),
        (
            &done.untracked,
            "taken out of the index",
            format!(
                "; `git rm --cached -- {}` does that here",
                shell_words(&done.untracked)
            ),
        ),
        (
            &done.ignored,
            "ignored by git here",
            format!(
                "; `git add -f -- {}` stages that",
                shell_words(&done.ignored)
            ),
        ),
    ];
    let lists = lists.iter().filter(|(names, ..)| !names.is_empty());
    lists
        .map(|(names, label, advice)| format!("{label}: {}{advice}", some_of(names)))
        .collect()
}

impl AsText for Restoration {
    fn text(&self) -> String {
        incomplete(&self.missing) + &restored(&self.restored)
    }
}

impl AsText for Taken {
    fn text(&self) -> String {
        if let Some(CheckpointData { entry, .. }) = &self.checkpoint {
            return format!(
                "CHECKPOINT {} of {} ({})",
                entry.alias,
                self.id,
                files(entry)
            );
        }
        match &self.clean_state {
            Some(state) => format!("NOTHING TO SAVE: the tree is clean, and {state} records that"),
            None if self.is_clean => "NOTHING TO SAVE: the tree is clean".into(),
            None => "NOTHING TO SAVE: nothing here is new".into(),
        }
    }
}

impl AsText for Checkpoints {
    fn text(&self) -> String {
        if self.kept.is_empty() {
            return format!("{} has no checkpoints", self.task);
        }
        self.kept
            .iter()
            .map(|checkpoint| row(&checkpoint.entry) + "\n")
            .collect()
    }
}

impl AsText for Collection {
    fn text(&self) -> String {
        let Collected {
            dropped,
            kept,
            freed_bytes,
        } = &self.collected;
        let verb = if self.dry_run {
            "WOULD DROP"
        } else {
            "DROPPED"
        };
        format!(
            "{verb} {} ({freed_bytes} bytes); {kept} kept",
            counted(dropped.len(), "checkpoint")
        )
    }
}
