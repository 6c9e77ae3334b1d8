//! The parts of a task's work that are not in this worktree, and how to get each.

use anyhow::Result;
use serde::Serialize;

use super::plan::Work;
use super::target::Sources;
use super::{REPOSITORY, listing};
use crate::model::carrier::Source;
use crate::model::checkpoint::{SAFETY, State};
use crate::model::entry::Entry;
use crate::model::error::some_of;
use crate::model::manifest::{Mode, Name, Skipped};
use crate::repo::disk::Disk;
use crate::work::Reader;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// A command names so many paths. `Missing::paths` has them all.
const MOST_IN_COMMAND: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Files,
    Commit,
    Skipped,
    Submodule,
    Lfs,
    Checkout,
    Conflict,
    Sparse,
    Operation,
    OtherHead,
    NotRestored,
}

#[derive(Clone, Debug, Serialize)]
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
    let quote = |word: &String| shlex::try_quote(word).map_or_else(|_| "?".into(), String::from);
    words.iter().take(MOST_IN_COMMAND).map(quote).collect::<Vec<_>>().join(" ")
}

impl Missing {
    pub fn new(kind: Kind, message: String, command: String) -> Missing {
        Missing { kind, message, paths: Vec::new(), command }
    }

    /// `None` when there are no such paths.
    fn of_paths(kind: Kind, what: &str, paths: Vec<String>, command: &str) -> Option<Missing> {
        let (message, command) =
            (format!("{what}: {}", some_of(&paths)), command.replace("PATHS", &shell_words(&paths)));
        (!paths.is_empty()).then_some(Missing { kind, message, paths, command })
    }

    pub fn checkout(r: &Reader, entry: &Entry, error: &anyhow::Error) -> Missing {
        let (said, resume) = (error.to_string(), format!("td resume {}", r.name(entry.subject)));
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        let message = format!("no file of {} was restored, since {said:.300}", entry.alias);
        match said.contains("lfs") {
            true => Missing::new(Kind::Lfs, message, format!("git lfs fetch --all && {resume}")),
            false => Missing::new(Kind::Checkout, message, resume),
        }
    }

    pub fn commit(r: &Reader, entry: &Entry) -> Missing {
        let state = State::of(entry);
        let branch = if state.branch.is_empty() { String::new() } else { format!(" of {}", state.branch) };
        let why = match state.commits > 0 && state.pack.is_empty() {
            true => "it was too large to keep; push it where it was made",
            false => "push it, or run `td sync --checkpoints`, where it was made",
        };
        let message = format!("commit {:.7}{branch} is not here, with the work in it; {why}", state.commit);
        Missing::new(
            Kind::Commit,
            message,
            format!("git fetch && td resume {} --sync", r.name(entry.subject)),
        )
    }
}

/// What a restore of this state cannot bring.
pub fn of_state(r: &Reader, entry: &Entry, sources: &Sources, work: &Work) -> Result<Vec<Missing>> {
    let (state, id, mut missing) = (State::of(entry), &entry.alias, Vec::new());
    if !sources.has_files {
        let message =
            format!("the files of {id} are not here; run `td sync --checkpoints` where it was taken");
        missing.push(Missing::new(
            Kind::Files,
            message,
            format!("td resume {} --sync", r.name(entry.subject)),
        ));
    }
    if entry.category == SAFETY {
        return Ok(missing);
    }
    if !sources.has_commit {
        missing.push(Missing::commit(r, entry));
    }
    let is_where_taken =
        sources.moves.is_some() && sources.carrier.as_ref().is_some_and(|here| here.source == Source::Taken);
    if let Some(operation) =
        state.operation.as_ref().filter(|operation| !operation.pending.is_empty() && !is_where_taken)
    {
        let commits: Vec<_> = operation.pending.iter().map(|commit| format!("{commit:.12}")).collect();
        let message =
            format!("a {} was under way, and had yet to replay {}", operation.kind, some_of(&commits));
        missing.push(Missing::new(
            Kind::Operation,
            message,
            format!("git cherry-pick {}", commits.join(" ")),
        ));
    }
    let skipped = listing(r, &state)?.map(|manifest| manifest.skipped).unwrap_or_default();
    missing.extend(never_saved(r, entry, &skipped, is_where_taken, work)?);
    missing.extend(not_delivered(r, entry, work, is_where_taken)?);
    Ok(missing)
}

fn never_saved(
    r: &Reader,
    entry: &Entry,
    skipped: &[Skipped],
    is_where_taken: bool,
    work: &Work,
) -> Result<Vec<Missing>> {
    let disk = Disk(r.app.root());
    let is_here = |file: &Skipped| {
        let is_as_in_head =
            work.target.head.contains_key(&file.path) && !work.changes.contains_key(&file.path);
        let was_committed =
            is_as_in_head && work.target.head.get(&file.path) != work.target.work.get(&file.path);
        match is_where_taken {
            true => disk.path(&file.path).symlink_metadata().is_ok() && (was_committed || !is_as_in_head),
            false => {
                file.outline.is_some()
                    && file.outline == disk.outline(&file.path)
                    && (was_committed || !is_as_in_head)
            }
        }
    };
    let is_only_staged = |file: &Skipped| file.reason.starts_with("its staged version");
    let lacking: Vec<_> = skipped.iter().filter(|file| !is_only_staged(file) && !is_here(file)).collect();
    let carriers = r.store.carriers_of(entry.subject)?;
    let origin = carriers
        .iter()
        .find(|(_, carrier)| carrier.source == Source::Taken && carrier.parents == [entry.event]);
    let origin = origin.map(|(worktree, _)| worktree).filter(|worktree| **worktree != r.app.worktree_key());
    let origin = origin.filter(|worktree| std::path::Path::new(worktree).exists());
    let from = origin.map_or("ITS_WORKTREE".into(), |worktree| shell_words(std::slice::from_ref(worktree)));
    let (repositories, files): (Vec<_>, Vec<_>) =
        lacking.into_iter().partition(|file| file.reason == REPOSITORY);
    let group = |kind, what: &str, files: Vec<&Skipped>| {
        let paths: Vec<_> = files.iter().map(|file| file.path.to_string()).collect();
        let reasons: Vec<_> = files.iter().map(|file| format!("{} ({})", file.path, file.reason)).collect();
        let command = format!("tar -C {from} -c --exclude=.git -- {} | tar -x", shell_words(&paths));
        let message = format!("{what}: {}", some_of(if kind == Kind::Skipped { &reasons } else { &paths }));
        (!files.is_empty()).then_some(Missing { kind, message, paths, command })
    };
    let groups = [
        group(Kind::Skipped, "never saved", files),
        group(Kind::Submodule, "changes in a submodule or inner repository are never saved", repositories),
    ];
    Ok(groups.into_iter().flatten().collect())
}

/// The paths of the work whose content git does not put on disk.
fn not_delivered(r: &Reader, entry: &Entry, work: &Work, is_where_taken: bool) -> Result<Vec<Missing>> {
    let (disk, Work { target, decided, steps, .. }) = (Disk(r.app.root()), work);
    let (mut submodules, mut pointers) = (Vec::new(), Vec::new());
    for path in target.own.iter().filter(|_| !is_where_taken) {
        let Some(object) = target.files.get(path) else { continue };
        let holder = if steps.contains_key(path) { Disk(&work.drafts) } else { disk };
        let beginning = holder.read(path, LFS_POINTER.len() as u64).ok().flatten();
        if object.mode == Mode::Submodule && disk.outline(path).as_ref() != Some(&object.id) {
            submodules.push((path.to_string(), &object.id));
        } else if beginning.is_some_and(|content| content.bytes.starts_with(LFS_POINTER)) {
            pointers.push(path.to_string());
        }
    }
    let names = |paths: &mut dyn Iterator<Item = &Name>| paths.map(Name::to_string).collect::<Vec<_>>();
    let lacks_our_side = |path: &&Name| {
        let is_as_in_head = target.files.get(path) == target.head.get(path)
            || disk.file(path).is_ok_and(|file| file.is_none());
        is_as_in_head && !steps.contains_key(path) && target.work.contains_key(path)
    };
    let is_deleted = |path: &&Name| {
        target.own.contains(path) && target.head.contains_key(path) && !target.files.contains_key(path)
    };
    let check_out = |(path, commit): &(String, &String)| {
        let path = shell_words(std::slice::from_ref(path));
        format!("git submodule update --init -- {path} && git -C {path} checkout {commit:.12}")
    };
    let update = submodules.iter().take(MOST_IN_COMMAND).map(check_out).collect::<Vec<_>>().join(" && ");
    let groups = [
        Missing::of_paths(
            Kind::Submodule,
            "a submodule is not at the work's commit",
            submodules.into_iter().map(|(path, _)| path).collect(),
            &update,
        ),
        Missing::of_paths(Kind::Lfs, "only LFS pointers are here", pointers, "git lfs pull"),
        Missing::of_paths(
            Kind::Conflict,
            "the work's version cannot be merged with what is here",
            names(&mut decided.conflicts.iter().filter(lacks_our_side)),
            &format!("td checkpoint cat {} PATH", entry.alias),
        ),
        Missing::of_paths(
            Kind::Sparse,
            "deleted by the work, outside this checkout's cone",
            names(&mut decided.absent.iter().filter(is_deleted).filter(|_| !target.is_behind)),
            "git rm --sparse -- PATHS",
        ),
    ];
    Ok(groups.into_iter().flatten().collect())
}
