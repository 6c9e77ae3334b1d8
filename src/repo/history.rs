//! Reading commits, and the lines that they change. Only plumbing is run, so no setting of the user's shows.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::Repo;
use super::git::Git;
use super::objects::{object, records, words};
use super::status::is_commit_id;
use crate::model::footprint::{Commit, FileChange, Origin};
use crate::model::line_marks::{self, Lines};
use crate::model::manifest::{Mode, Name, Object};
use crate::os::path_from_bytes;

/// More paths than this would not fit a command line, so git is asked about all.
const MOST_PATHS: usize = 200;
/// A larger file is known by its id alone.
pub const MOST_BYTES_WITH_LINES: u64 = 1 << 20;
/// So many files are read at a time.
const BATCH: usize = 64;

#[derive(Clone)]
pub struct Logged {
    pub sha: String,
    pub parents: Vec<String>,
    pub origin: Origin,
    /// In seconds.
    pub committed: i64,
    pub message: String,
}

impl Logged {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or("")
    }
}

/// A file before and after.
#[derive(Clone)]
pub struct Edit {
    pub path: Name,
    pub old: Option<Object>,
    pub new: Option<Object>,
}

/// Commits for `Repo::walk`. They may come from another machine, so what is no id is left out.
pub fn revisions<'a>(
    tips: impl IntoIterator<Item = &'a str>,
    without: impl IntoIterator<Item = &'a str>,
) -> String {
    let tips = tips
        .into_iter()
        .filter(|sha| is_commit_id(sha))
        .map(|sha| format!("{sha}\n"));
    let without = without
        .into_iter()
        .filter(|sha| is_commit_id(sha))
        .map(|sha| format!("^{sha}\n"));
    tips.chain(without).collect()
}

fn parse_logged(fields: &[&str]) -> Option<Logged> {
    let [_, sha, parents, authored, committed, message] = fields else {
        return None;
    };
    Some(Logged {
        sha: (*sha).into(),
        parents: parents.split_whitespace().map(String::from).collect(),
        origin: Origin {
            authored: authored.parse().unwrap_or(0),
            subject: line_marks::of_text(message.lines().next().unwrap_or("")),
        },
        committed: committed.parse().unwrap_or(0),
        message: (*message).into(),
    })
}

/// Git's raw listing with `-z`. Each edit comes with the commit that was named before it, if any was.
fn parse_edits(listing: &[u8]) -> Vec<(String, Edit)> {
    let mut edits = Vec::new();
    let mut records = records(listing);
    let mut commit = String::new();
    while let Some(record) = records.next() {
        let Some(change) = record.strip_prefix(b":") else {
            commit = String::from_utf8_lossy(record).into();
            continue;
        };
        let path = Name(records.next().unwrap_or_default().into());
        if let [old_mode, new_mode, old, new, _] = words(change, 5)[..] {
            let edit = Edit {
                path,
                old: object(old_mode, old),
                new: object(new_mode, new),
            };
            edits.push((commit.clone(), edit));
        }
    }
    edits
}

impl Repo {
    /// A partial clone must not go to its remote for an object.
    pub(super) fn offline(&self, args: &[&str], paths: &[Name], input: String) -> Git {
        let mut git = self.git(args).input(input);
        git.command.env("GIT_NO_LAZY_FETCH", "1");
        if (1..=MOST_PATHS).contains(&paths.len()) {
            git.command
                .arg("--")
                .args(paths.iter().map(|path| path_from_bytes(&path.0)));
        }
        git
    }

    pub(super) fn rev_list(
        &self,
        options: &[&str],
        revisions: String,
        paths: &[Name],
    ) -> Result<String> {
        let args = [&["rev-list", "--ignore-missing", "--stdin"], options].concat();
        self.offline(&args, paths, revisions).text()
    }

    /// The ids of the commits that `git rev-list` chooses. Commits that are not here are passed over.
    pub fn ids_of_walk(&self, options: &[&str], revisions: String) -> Result<HashSet<String>> {
        Ok(self
            .rev_list(options, revisions, &[])?
            .lines()
            .map(String::from)
            .collect())
    }

    /// As `ids_of_walk`, whole and newest first. With `paths`, it may leave out those that change none of them.
    pub fn walk(&self, options: &[&str], revisions: String, paths: &[Name]) -> Result<Vec<Logged>> {
        let format = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%B%x00";
        let listing = self.rev_list(
            &[options, &["--encoding=UTF-8", format]].concat(),
            revisions,
            paths,
        )?;
        let fields: Vec<_> = listing.split('\0').collect();
        Ok(fields.chunks(6).filter_map(parse_logged).collect())
    }

    /// Those of these commits that are here, by id.
    pub fn commits_named<'a>(
        &self,
        shas: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<String, Logged>> {
        let revisions = revisions(shas, []);
        if revisions.is_empty() {
            return Ok(HashMap::new());
        }
        let found = self.walk(&["--no-walk"], revisions, &[])?;
        Ok(found
            .into_iter()
            .map(|commit| (commit.sha.clone(), commit))
            .collect())
    }

    /// By commit, what it changed: in `paths`, or with none, anywhere. The commits must be here.
    pub fn edits_in(&self, shas: &[&str], paths: &[Name]) -> Result<HashMap<String, Vec<Edit>>> {
        let mut edits = HashMap::<_, Vec<_>>::new();
        if shas.is_empty() {
            return Ok(edits);
        }
        let args = ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames"];
        let listing = self
            .offline(&args, paths, revisions(shas.iter().copied(), []))
            .bytes()?;
        let wanted: BTreeSet<_> = paths.iter().collect();
        for (commit, edit) in parse_edits(&listing) {
            if wanted.is_empty() || wanted.contains(&edit.path) {
                edits.entry(commit).or_default().push(edit);
            }
        }
        Ok(edits)
    }

    /// What the commit that is being made would change. It may be from an index of its own.
    pub fn staged_edits(&self) -> Result<Vec<Edit>> {
        if self.head().commit.is_empty() {
            return Ok(Vec::new());
        }
        let mut git = self.git(["diff-index", "--cached", "-z", "--no-renames", "HEAD", "--"]);
        let index = std::env::var_os("GIT_INDEX_FILE")
            .map(std::path::absolute)
            .transpose()?;
        git.command
            .envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        Ok(parse_edits(&git.bytes()?)
            .into_iter()
            .map(|(_, edit)| edit)
            .collect())
    }

    /// Each edit with all the lines that it changes. `unstored` has those of versions that git does not hold.
    pub fn with_lines(
        &self,
        edits: &[Edit],
        unstored: &dyn Fn(&Name) -> Lines,
    ) -> Result<Vec<FileChange>> {
        let files = edits
            .iter()
            .flat_map(|edit| [&edit.old, &edit.new])
            .flatten();
        let blobs = files.filter(|file| file.mode != Mode::Submodule);
        let readable = self.small_blobs(blobs.map(|file| file.id.clone()))?;
        let none = Lines::default();
        let mut changes = Vec::new();
        for batch in edits.chunks(BATCH) {
            let files = batch
                .iter()
                .flat_map(|edit| [&edit.old, &edit.new])
                .flatten();
            let ids: BTreeSet<_> = files
                .map(|file| file.id.as_str())
                .filter(|id| readable.contains_key(*id))
                .collect();
            let lines = self.lines_of(&ids)?;
            for Edit { path, old, new } in batch {
                let stored = |file: &Option<Object>| lines.get(&file.as_ref()?.id);
                let on_disk = (new.is_some() && stored(new).is_none()).then(|| unstored(path));
                let after = stored(new).or(on_disk.as_ref()).unwrap_or(&none);
                changes.push(FileChange::between(
                    path.clone(),
                    [old.as_ref(), new.as_ref()],
                    [stored(old).unwrap_or(&none), after],
                ));
            }
        }
        Ok(changes)
    }

    /// The ids of those of these files that git holds, and that are small enough to be read.
    fn small_blobs(
        &self,
        names: impl IntoIterator<Item = String>,
    ) -> Result<HashMap<String, String>> {
        // They may come from another machine.
        let is_plain = |name: &String| {
            let id = name.split(':').next().unwrap_or("");
            let is_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_id && !name.contains(char::is_control) && !name.contains("./")
        };
        let names: BTreeSet<_> = names.into_iter().filter(is_plain).collect();
        if names.is_empty() {
            return Ok(HashMap::new());
        }
        let input = names.iter().map(|name| format!("{name}\n")).collect();
        let listing = self
            .offline(&["cat-file", "--batch-check"], &[], input)
            .text()?;
        let small = names
            .into_iter()
            .zip(listing.lines())
            .filter_map(|(name, line)| {
                let (id, size) = line.split_once(" blob ")?;
                (size.parse::<u64>().ok()? <= MOST_BYTES_WITH_LINES).then(|| (name, id.into()))
            });
        Ok(small.collect())
    }

    fn lines_of(&self, ids: &BTreeSet<&str>) -> Result<HashMap<String, Lines>> {
        let mut lines = HashMap::new();
        if ids.is_empty() {
            return Ok(lines);
        }
        let input = revisions(ids.iter().copied(), []);
        let listing = self.offline(&["cat-file", "--batch"], &[], input).bytes()?;
        let mut rest = &listing[..];
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let header = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            if let Some((id, size)) = header.split_once(" blob ")
                && let Some((content, after)) = rest.split_at_checked(size.parse()?)
            {
                lines.insert(id.into(), Lines::of(content));
                rest = after;
            }
        }
        Ok(lines)
    }

    /// The lines of the small ones among these files. A name is an id, its beginning, or `COMMIT:PATH`.
    pub fn lines_named(
        &self,
        names: impl IntoIterator<Item = String>,
    ) -> Result<HashMap<String, Lines>> {
        let ids = self.small_blobs(names)?;
        let lines = self.lines_of(&ids.values().map(String::as_str).collect())?;
        let named = ids
            .into_iter()
            .filter_map(|(name, id)| Some((name, lines.get(&id)?.clone())));
        Ok(named.collect())
    }

    /// Each of these commits with all the lines that it changes: in `paths`, or with none, anywhere.
    pub fn read_commits(
        &self,
        logged: &[&Logged],
        paths: &[Name],
        is_wanted: &dyn Fn(&Name) -> bool,
    ) -> Result<Vec<Commit>> {
        let shas: Vec<_> = logged.iter().map(|commit| commit.sha.as_str()).collect();
        let mut by_commit = self.edits_in(&shas, paths)?;
        let mut edits = Vec::new();
        let mut counts = Vec::new();
        for sha in shas {
            let before = edits.len();
            edits.extend(
                by_commit
                    .remove(sha)
                    .into_iter()
                    .flatten()
                    .filter(|edit| is_wanted(&edit.path)),
            );
            counts.push(edits.len() - before);
        }
        let mut files = self.with_lines(&edits, &|_| Lines::default())?.into_iter();
        let commits = logged.iter().zip(counts).map(|(commit, count)| Commit {
            sha: commit.sha.clone(),
            origin: commit.origin,
            files: files.by_ref().take(count).collect(),
            is_only_named: false,
        });
        Ok(commits.collect())
    }

    /// The patch from one tree to another, or with `as_stat` only its size by file.
    pub fn patch_between(&self, from: &str, to: &str, as_stat: bool) -> Result<Vec<u8>> {
        let form = if as_stat { "--stat=120" } else { "--binary" };
        let args = ["diff-tree", "-r", "-M", form, from, to];
        self.offline(&args, &[], String::new()).bytes()
    }
}
