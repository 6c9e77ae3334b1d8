//! Reading git's objects and index. Nothing here writes to `.git`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Repo;
use crate::model::manifest::{Content, Mode, Name, Object};
use crate::os::path_from_bytes;

pub type Tree = BTreeMap<Name, Object>;

/// How a dirty path stands in HEAD and in the index.
#[derive(Default)]
pub struct Change {
    pub head: Option<Object>,
    /// The index's version, when it is neither HEAD's nor the working file's.
    pub staged: Option<Object>,
    /// A submodule, or a repository inside this one.
    pub is_repository: bool,
}

fn object(mode: &[u8], id: &[u8]) -> Option<Object> {
    let mode = match mode {
        b"000000" => return None,
        b"100755" => Mode::Executable,
        b"120000" => Mode::Link,
        b"160000" => Mode::Submodule,
        _ => Mode::File,
    };
    Some(Object { mode, id: String::from_utf8_lossy(id).into() })
}

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

fn words(record: &[u8], count: usize) -> Vec<&[u8]> {
    record.splitn(count, |byte| matches!(byte, b' ' | b'\t')).collect()
}

impl Repo {
    /// Every dirty path, from one `git status`.
    pub fn changes(&self) -> Result<BTreeMap<Name, Change>> {
        let mut changes = BTreeMap::new();
        if self.worktree.is_none() {
            return Ok(changes);
        }
        let listing =
            self.git(["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"]).bytes()?;
        for record in records(&listing) {
            let count = match record[0] {
                b'1' => 9,
                b'u' => 11,
                _ => 2,
            };
            let (path, head, staged, sub) = match words(record, count)[..] {
                [b"1", code, sub, head_mode, mode, _, head_id, id, path] => (
                    path,
                    object(head_mode, head_id),
                    object(mode, id).filter(|_| !code.contains(&b'.')),
                    sub,
                ),
                [b"u", _, sub, _, mode, _, _, _, id, _, path] => (path, object(mode, id), None, sub),
                [b"?", path] => {
                    let folder = path.strip_suffix(b"/");
                    let change: &mut Change = changes.entry(Name(folder.unwrap_or(path).into())).or_default();
                    change.is_repository |= folder.is_some();
                    continue;
                }
                _ => continue,
            };
            changes.insert(Name(path.into()), Change { head, staged, is_repository: sub.starts_with(b"S") });
        }
        Ok(changes)
    }

    /// The files whose edits `git status` has been told not to see.
    pub fn unwatched(&self) -> Result<Vec<Name>> {
        let listing = self.git(["ls-files", "-v", "-z"]).bytes()?;
        let flagged = records(&listing).filter(|record| record[0] == b'S' || record[0].is_ascii_lowercase());
        Ok(flagged.map(|record| Name(record[2..].into())).collect())
    }

    /// The files of a commit; none for the empty name of an unborn HEAD.
    pub fn tree(&self, commit: &str) -> Result<Tree> {
        if commit.is_empty() {
            return Ok(Tree::new());
        }
        let listing = self.git(["ls-tree", "-r", "-z", commit]).bytes()?;
        let file = |record| match words(record, 4)[..] {
            [mode, _, id, path] => Some((Name(path.into()), object(mode, id)?)),
            _ => None,
        };
        Ok(records(&listing).filter_map(file).collect())
    }

    /// Each version that the commits chosen by `range` gave a path; `None` is a deletion.
    pub fn versions(&self, range: &[&str]) -> Result<BTreeMap<Name, Vec<Option<Object>>>> {
        let commits = self.git([&["rev-list"], range, &["--"]].concat()).bytes()?;
        let args = ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-commit-id", "--no-renames"];
        let listing = self.git(args).input(commits).bytes()?;
        let (mut records, mut versions) = (records(&listing), BTreeMap::<_, Vec<_>>::new());
        while let Some((change, path)) = records.next().zip(records.next()) {
            if let [_, mode, _, id, _] = words(change, 5)[..] {
                versions.entry(Name(path.into())).or_default().push(object(mode, id));
            }
        }
        Ok(versions)
    }

    pub fn holds(&self, object: &str) -> Result<bool> {
        Ok(self.git(["cat-file", "-e", object]).output()?.status.success())
    }

    pub fn object_size(&self, object: &Object) -> Result<u64> {
        Ok(self.git(["cat-file", "-s", &object.id]).text()?.parse()?)
    }

    /// The object as git stores it.
    pub fn stored(&self, object: &Object) -> Result<Content> {
        Ok(Content { mode: object.mode, bytes: self.git(["cat-file", "blob", &object.id]).bytes()? })
    }

    /// The object as a checkout would write it at `path`.
    pub fn checked_out(&self, object: &Object, path: &Name) -> Result<Content> {
        if object.mode == Mode::Link {
            return self.stored(object);
        }
        let mut git = self.git(["cat-file", "--filters", "--path"]);
        git.command.arg(path_from_bytes(&path.0)).arg(&object.id);
        Ok(Content { mode: object.mode, bytes: git.bytes()? })
    }

    /// The object that committing `content` at `path` would make.
    pub fn object_for(&self, content: &Content, path: &Name) -> Result<Object> {
        let mut git = self.git(["hash-object", "--stdin"]).input(content.bytes.clone());
        match content.mode {
            Mode::Link => git.command.arg("--no-filters"),
            _ => git.command.arg("--path").arg(path_from_bytes(&path.0)),
        };
        Ok(Object { mode: content.mode, id: git.text()? })
    }
}
