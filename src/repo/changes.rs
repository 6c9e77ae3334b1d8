//! Every way in which a worktree differs from HEAD, also those that `git status` hides.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Repo;
use super::disk::Disk;
use super::objects::{object, quoted, records, words};
use super::status::is_agents_worktree;
use crate::model::manifest::{Mode, Name, Object};
use crate::os::path_from_bytes;

pub type Changes = BTreeMap<Name, Change>;

/// How a dirty path stands in HEAD and in the index.
#[derive(Clone, Default)]
pub struct Change {
    pub head: Option<Object>,
    /// The index's version, when it is neither HEAD's nor the working file's.
    pub staged: Option<Object>,
    /// A submodule, or a repository inside this one.
    pub is_repository: bool,
    pub is_in_index: bool,
    /// Git ignores it, and it is part of the work all the same.
    pub is_forced: bool,
    /// The blob hash of a version that is known to be the work's, whatever its name and size.
    pub vouched: Option<String>,
}

/// A file whose edits `git status` has been told not to see.
pub struct Unwatched {
    pub path: Name,
    pub indexed: Object,
    /// It need not be on disk, as outside a sparse checkout's cone.
    pub may_be_absent: bool,
}

impl Repo {
    pub fn changes(&self) -> Result<Changes> {
        Ok(self.changes_knowing(None)?.0)
    }

    /// Also returns a stamp of the index if no file in it is unwatched. Given that stamp, the same index need
    /// not be searched for such files again, which in a large checkout is slow.
    pub fn changes_knowing(&self, plain_index: Option<&str>) -> Result<(Changes, Option<String>)> {
        if self.worktree.is_none() {
            return Ok((Changes::new(), None));
        }
        let stamp = Disk(&self.git_dir).outline(&Name("index".into()));
        if stamp.is_some() && stamp.as_deref() == plain_index {
            return Ok((self.shown_changes()?, stamp));
        }
        let (shown, unwatched) = std::thread::scope(|scope| {
            let unwatched = scope.spawn(|| self.unwatched());
            (
                self.shown_changes(),
                unwatched.join().expect("the thread does not panic"),
            )
        });
        let mut changes = shown?;
        let unwatched = unwatched?;
        if unwatched.is_empty() {
            return Ok((changes, stamp));
        }
        for (path, change) in self.hidden_changes(unwatched)? {
            changes.entry(path).or_insert(change);
        }
        Ok((changes, None))
    }

    fn shown_changes(&self) -> Result<Changes> {
        let args =
            "status --porcelain=v2 -z --no-renames --untracked-files=all --ignore-submodules=none";
        let mut changes = Changes::new();
        for record in records(&self.git(args.split(' ')).bytes()?) {
            let count = match record[0] {
                b'1' => 9,
                b'u' => 11,
                _ => 2,
            };
            let tracked = |head, submodule: &[u8]| Change {
                head,
                is_repository: submodule.starts_with(b"S"),
                is_in_index: true,
                ..Change::default()
            };
            let (path, change) = match words(record, count)[..] {
                [b"1", code, submodule, head_mode, mode, _, head_id, id, path] => {
                    let staged = if code.contains(&b'.') {
                        None
                    } else {
                        object(mode, id)
                    };
                    let change = tracked(object(head_mode, head_id), submodule);
                    (
                        path,
                        Change {
                            staged,
                            is_in_index: code[0] != b'D',
                            ..change
                        },
                    )
                }
                [b"u", _, submodule, _, mode, _, _, _, id, _, path] => {
                    (path, tracked(object(mode, id), submodule))
                }
                [b"?", path] if is_agents_worktree(path) => continue,
                [b"?", path] => {
                    let folder = path.strip_suffix(b"/");
                    let change = changes
                        .entry(Name(folder.unwrap_or(path).into()))
                        .or_default();
                    change.is_repository |= folder.is_some();
                    continue;
                }
                _ => continue,
            };
            changes.insert(Name(path.into()), change);
        }
        Ok(changes)
    }

    fn hidden_changes(&self, unwatched: Vec<Unwatched>) -> Result<Changes> {
        let Some(root) = &self.worktree else {
            return Ok(Changes::new());
        };
        let mut edited = Vec::new();
        let mut to_compare = Vec::new();
        for file in unwatched
            .into_iter()
            .filter(|file| file.indexed.mode != Mode::Submodule)
        {
            match Disk(root).file(&file.path)? {
                None if file.may_be_absent => {}
                Some(found) if found.is_file() => to_compare.push(file),
                Some(_) => {
                    let link = Disk(root).read(&file.path, 0).ok().flatten();
                    if link != Some(self.stored(&file.indexed)?) {
                        edited.push(file);
                    }
                }
                None => edited.push(file),
            }
        }
        if !to_compare.is_empty() {
            let paths = to_compare
                .iter()
                .flat_map(|file| quoted(&path_from_bytes(&file.path.0)));
            let ids = self
                .git(["hash-object", "--stdin-paths"])
                .input(Vec::from_iter(paths))
                .text()?;
            let compared = to_compare.into_iter().zip(ids.lines());
            edited.extend(
                compared
                    .filter(|(file, id)| file.indexed.id != *id)
                    .map(|(file, _)| file),
            );
        }
        let change = |head| Change {
            head: Some(head),
            is_in_index: true,
            ..Change::default()
        };
        Ok(edited
            .into_iter()
            .map(|file| (file.path, change(file.indexed)))
            .collect())
    }

    pub fn unwatched(&self) -> Result<Vec<Unwatched>> {
        let is_flagged = |record: &&[u8]| record[0] == b'S' || record[0].is_ascii_lowercase();
        // The short listing is much the quicker, and most repositories have no such file.
        if !records(&self.git(["ls-files", "-v", "-z"]).bytes()?).any(|record| is_flagged(&record))
        {
            return Ok(Vec::new());
        }
        let file = |record| match words(record, 5)[..] {
            [flag, mode, id, _, path] => Some(Unwatched {
                path: Name(path.into()),
                indexed: object(mode, id)?,
                may_be_absent: flag.eq_ignore_ascii_case(b"S"),
            }),
            _ => None,
        };
        let listing = self.git(["ls-files", "-v", "--stage", "-z"]).bytes()?;
        Ok(records(&listing)
            .filter(is_flagged)
            .filter_map(file)
            .collect())
    }

    /// Whether the ignore rules cover this path. It does not read the index, which may be large.
    pub fn ignores(&self, path: &Name) -> Result<bool> {
        let mut git = self.git(["check-ignore", "--no-index", "-z", "--stdin"]);
        git.command.env_remove("GIT_LITERAL_PATHSPECS");
        Ok(git
            .input([b"./", &path.0[..], b"\0"].concat())
            .output()?
            .status
            .success())
    }

    /// Whether `git status` has so few files to look at that it costs little more than starting git.
    pub fn is_small(&self) -> bool {
        self.git_dir
            .join("index")
            .metadata()
            .map_or(true, |index| index.len() < 32 << 10)
    }
}
