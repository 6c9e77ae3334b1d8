//! The parts of a task's work that are not in this worktree, and how to get each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::owed;
use super::restore_plan::Work;
use super::target::Sources;
use crate::engine::Reader;
use crate::model::carrier::Source;
use crate::model::checkpoint::{CheckpointKind, Lineage, State};
use crate::model::entry::Entry;
use crate::model::error::some_of;
use crate::model::lack::Kind;
use crate::model::manifest::{Mode, Name};
use crate::model::shell;
use crate::repo::disk::Disk;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// `git lfs pull` would pass over a pointer that is not committed here.
const SMUDGE: &str =
    r#"for f in PATHS; do git lfs smudge -- "$f" <"$f" >"$f.lfs" && mv -- "$f.lfs" "$f"; done"#;
/// A command names at most so many paths. `Missing::paths` has them all.
const MOST_IN_COMMAND: usize = 10;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Missing {
    pub kind: Kind,
    /// What is lacking, in words.
    pub message: String,
    pub paths: Vec<String>,
    /// What gets it.
    pub command: String,
}

/// Words for a shell, each still one word whatever it holds.
pub fn shell_words(words: &[String]) -> String {
    let quote = |word: &String| shell::word(word).into_owned();
    words
        .iter()
        .take(MOST_IN_COMMAND)
        .map(quote)
        .collect::<Vec<_>>()
        .join(" ")
}

impl Missing {
    pub fn new(kind: Kind, message: String, command: String) -> Missing {
        Missing {
            kind,
            message,
            paths: Vec::new(),
            command,
        }
    }

    /// `None` when there are no such paths.
    fn of_paths(kind: Kind, what: &str, paths: Vec<String>, command: &str) -> Option<Missing> {
        let message = format!("{what}: {}", some_of(&paths));
        let command = command.replace("PATHS", &shell_words(&paths));
        (!paths.is_empty()).then_some(Missing {
            kind,
            message,
            paths,
            command,
        })
    }

    pub fn checkout(r: &Reader, entry: &Entry, error: &anyhow::Error) -> Missing {
        let said = error.to_string();
        let resume = format!("td resume {}", r.name(entry.task()));
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        let message = format!("no file of {} was restored, since {said:.160}", entry.alias);
        if said.to_lowercase().contains("lfs") {
            let message = message + "; its LFS objects must be pushed";
            return Missing::new(
                Kind::Lfs,
                message,
                format!("git lfs fetch --all && {resume}"),
            );
        }
        Missing::new(Kind::Checkout, message, resume)
    }

    pub fn commit(r: &Reader, entry: &Entry) -> Missing {
        let state = State::of(entry);
        let branch = if state.branch.is_empty() {
            String::new()
        } else {
            format!(" of {}", state.branch)
        };
        let was_too_large = state.commits > 0 && state.packs.is_empty();
        let why = if was_too_large {
            "it was too large to keep; push it where it was made"
        } else {
            "push it where it was made (within sync.max_commits_mb, `td sync --checkpoints` there does too)"
        };
        let message = format!(
            "commit {:.7}{branch} is not here, with the work in it; {why}",
            state.commit
        );
        Missing::new(
            Kind::Commit,
            message,
            format!("git fetch && td resume {} --sync", r.name(entry.task())),
        )
    }
}

/// What a restore of this state cannot bring.
pub fn of_state(
    r: &Reader,
    lineage: &Lineage,
    entry: &Entry,
    sources: &Sources,
    work: &Work,
) -> Result<Vec<Missing>> {
    let id = &entry.alias;
    let mut missing = Vec::new();
    if !sources.has_files {
        let message = format!(
            "the files of {id} are not here; run `td sync --checkpoints` where it was taken"
        );
        missing.push(Missing::new(
            Kind::Files,
            message,
            format!("td resume {} --sync", r.name(entry.task())),
        ));
    }
    if entry.is_checkpoint(CheckpointKind::Safety) {
        return Ok(missing);
    }
    if !sources.has_commit {
        missing.push(Missing::commit(r, entry));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for part in &work.owed {
        groups
            .entry((part.kind, part.from))
            .or_default()
            .push(part.item.to_string());
    }
    for ((kind, from), items) in groups {
        let Some(from) = lineage.get(from) else {
            continue;
        };
        let mut part = of_owed(r, from, kind, items)?;
        if from.event != entry.event || kind == Kind::Conflict {
            part.message += &format!("; `td conflicts choose {id}` gives that up");
        }
        missing.push(part);
    }
    let is_where_taken = sources.has_had_it()
        && sources
            .carrier
            .as_ref()
            .is_some_and(|here| here.source == Source::Taken);
    missing.extend(not_delivered(r, entry, work, is_where_taken)?);
    Ok(missing)
}

/// The path, quoted for a shell, of the other worktree that took this checkpoint and still has its state.
fn origin(r: &Reader, entry: &Entry) -> Result<Option<String>> {
    let mut carriers = r.store.carriers_of(entry.task())?;
    carriers.retain(|(worktree, carrier)| {
        let is_elsewhere = *worktree != r.app.worktree_key() && Path::new(worktree).exists();
        is_elsewhere && carrier.source == Source::Taken && carrier.parents == [entry.event]
    });
    Ok(carriers.pop().map(|(worktree, _)| shell_words(&[worktree])))
}

fn of_owed(r: &Reader, from: &Entry, kind: Kind, items: Vec<String>) -> Result<Missing> {
    let id = &from.alias;
    let named = some_of(&items);
    let operation = State::of(from).operation;
    let operation_name = operation
        .as_ref()
        .map_or("rebase", |operation| operation.kind.as_str());
    let copy = || {
        let origin = origin(r, from)?.unwrap_or("ITS_WORKTREE".into());
        Ok::<_, anyhow::Error>(format!(
            "tar -C {origin} -c --format=pax --exclude=.git -- {} | tar -x",
            shell_words(&items)
        ))
    };
    let (message, command) = match kind {
        Kind::Operation => {
            let commits: Vec<_> = items.iter().map(|commit| format!("{commit:.12}")).collect();
            let message = format!(
                "a {operation_name} was under way, and had yet to replay {}",
                some_of(&commits)
            );
            let words = commits
                .chunks(MOST_IN_COMMAND)
                .map(shell_words)
                .collect::<Vec<_>>()
                .join(" ");
            return Ok(Missing::new(
                kind,
                message,
                format!("git cherry-pick {words}"),
            ));
        }
        Kind::Stash => {
            let stash = operation
                .and_then(|operation| operation.stash)
                .unwrap_or_default();
            let command = format!("git stash apply {}", shell_words(&[format!("{stash:.12}")]));
            (
                format!("a {operation_name} under way had stashed the edits to {named}"),
                command,
            )
        }
        Kind::Conflict => {
            let cat = |path| {
                format!(
                    "td checkpoint cat {id} -- {0} > {0}",
                    shell_words(std::slice::from_ref(path))
                )
            };
            let command = items
                .iter()
                .take(MOST_IN_COMMAND)
                .map(cat)
                .collect::<Vec<_>>()
                .join(" && ");
            (
                format!("the work's version cannot be merged with what is here: {named}"),
                command,
            )
        }
        Kind::Submodule => (
            format!("changes in a submodule or inner repository are never saved: {named}"),
            copy()?,
        ),
        _ => {
            let skipped = owed::skipped(r, from)?
                .into_iter()
                .filter(|file| items.contains(&file.path.to_string()));
            let reasons: Vec<_> = skipped
                .map(|file| format!("{} ({})", file.path, file.reason))
                .collect();
            (
                format!(
                    "never saved: {}",
                    if reasons.is_empty() {
                        named
                    } else {
                        some_of(&reasons)
                    }
                ),
                copy()?,
            )
        }
    };
    Ok(Missing {
        kind,
        message,
        paths: items,
        command,
    })
}

/// The paths of the work whose content git does not put on disk.
fn not_delivered(
    r: &Reader,
    entry: &Entry,
    work: &Work,
    is_where_taken: bool,
) -> Result<Vec<Missing>> {
    let disk = Disk(r.app.root());
    let Work {
        target,
        decided,
        steps,
        ..
    } = work;
    let mut submodules = Vec::new();
    let mut pointers = Vec::new();
    // The worktree that took the checkpoint has whatever the work had.
    let to_check = if is_where_taken {
        &BTreeSet::new()
    } else {
        &target.own
    };
    for path in to_check {
        let Some(object) = target.files.get(path) else {
            continue;
        };
        let holder = if steps.contains_key(path) {
            Disk(&work.drafts)
        } else {
            disk
        };
        let beginning = holder.read(path, LFS_POINTER.len() as u64).ok().flatten();
        if object.mode == Mode::Submodule && disk.outline(path).as_ref() != Some(&object.id) {
            submodules.push((path.to_string(), &object.id));
        } else if beginning.is_some_and(|content| content.bytes.starts_with(LFS_POINTER)) {
            pointers.push(path.to_string());
        }
    }

    let is_deleted = |path: &&Name| {
        target.own.contains(path)
            && target.head.contains_key(path)
            && !target.files.contains_key(path)
    };
    // When HEAD is behind the work, moving to its commit deletes them.
    let undeleted = if target.is_behind {
        Vec::new()
    } else {
        decided
            .absent
            .iter()
            .filter(is_deleted)
            .map(Name::to_string)
            .collect()
    };
    // A commit that was never pushed is only in the worktree that made it.
    let origin = origin(r, entry)?;
    let check_out = |(path, commit): &(String, &String)| {
        let path = shell_words(std::slice::from_ref(path));
        let from = origin
            .as_ref()
            .map_or("origin".into(), |worktree| format!("{worktree}/{path}"));
        format!(
            "git submodule update --init -- {path}; git -C {path} fetch {from} {commit} && git -C {path} checkout {commit:.12}"
        )
    };
    let update = submodules
        .iter()
        .take(MOST_IN_COMMAND)
        .map(check_out)
        .collect::<Vec<_>>()
        .join("; ");
    let groups = [
        Missing::of_paths(
            Kind::Submodule,
            "a submodule is not at the work's commit",
            submodules.into_iter().map(|(path, _)| path).collect(),
            &update,
        ),
        Missing::of_paths(Kind::Lfs, "only LFS pointers are here", pointers, SMUDGE),
        Missing::of_paths(
            Kind::Sparse,
            "deleted by the work, outside this checkout's cone",
            undeleted,
            "git rm --sparse -- PATHS",
        ),
    ];
    Ok(groups.into_iter().flatten().collect())
}
