//! Reading git's objects. Nothing here writes to `.git`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::Repo;
use super::status::is_commit_id;
use crate::model::manifest::{Content, Endings, Mode, Name, Object};
use crate::os::path_from_bytes;

pub type Tree = BTreeMap<Name, Object>;

pub(super) fn object(mode: &[u8], id: &[u8]) -> Option<Object> {
    let mode = match mode {
        b"000000" => return None,
        b"100755" => Mode::Executable,
        b"120000" => Mode::Link,
        b"160000" => Mode::Submodule,
        _ => Mode::File,
    };
    Some(Object {
        mode,
        id: String::from_utf8_lossy(id).into(),
    })
}

pub(super) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing
        .split(|byte| *byte == 0)
        .filter(|record| !record.is_empty())
}

pub(super) fn words(record: &[u8], count: usize) -> Vec<&[u8]> {
    record
        .splitn(count, |byte| matches!(byte, b' ' | b'\t'))
        .collect()
}

/// Paths for git's `-z --stdin`.
pub(super) fn listed<'a>(paths: impl IntoIterator<Item = &'a Name>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| path.0.iter().copied().chain([0]))
        .collect()
}

/// A path as one line in git's C-style quotes, which hold any bytes.
pub(super) fn quoted(path: &Path) -> Vec<u8> {
    let bytes = path
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .map(|byte| format!("\\{byte:03o}"));
    format!("\"{}\"\n", bytes.collect::<String>()).into_bytes()
}

/// Input for `git update-index -z --index-info`. Removals come first, to make room.
pub(super) fn index_info(changes: &[(Name, Option<Object>)], id_length: usize) -> Vec<u8> {
    let (removed, set): (Vec<_>, Vec<_>) = changes.iter().partition(|(_, object)| object.is_none());
    let line = |(path, object): &(Name, Option<Object>)| {
        let facts = match object {
            None => format!("0 {}", "0".repeat(id_length)),
            Some(Object {
                mode: Mode::File,
                id,
            }) => format!("100644 {id}"),
            Some(Object {
                mode: Mode::Executable,
                id,
            }) => format!("100755 {id}"),
            Some(Object {
                mode: Mode::Link,
                id,
            }) => format!("120000 {id}"),
            Some(Object {
                mode: Mode::Submodule,
                id,
            }) => format!("160000 {id}"),
        };
        [facts.as_bytes(), b"\t", &path.0, b"\0"].concat()
    };
    removed.into_iter().chain(set).flat_map(line).collect()
}

/// Each path of `git diff-tree -z`, with its new version.
fn raw_changes(listing: &[u8]) -> Vec<(Name, Option<Object>)> {
    let mut records = records(listing);
    let mut changes = Vec::new();
    while let Some((change, path)) = records.next().zip(records.next()) {
        if let [_, mode, _, id, _] = words(change, 5)[..] {
            changes.push((Name(path.into()), object(mode, id)));
        }
    }
    changes
}

/// The paths at which two trees differ.
pub fn differing<'a>(one: &'a Tree, other: &'a Tree) -> impl Iterator<Item = &'a Name> {
    let changed = one
        .iter()
        .filter(|(path, object)| other.get(path) != Some(object))
        .map(|(path, _)| path);
    changed.chain(other.keys().filter(|path| !one.contains_key(path)))
}

impl Repo {
    /// What a commit has at one path. A folder counts as a file.
    pub fn object_at(&self, commit: &str, path: &Name) -> Result<Option<Object>> {
        if commit.is_empty() {
            return Ok(None);
        }
        let mut git = self.git(["ls-tree", "-z", commit, "--"]);
        git.command.arg(path_from_bytes(&path.0));
        Ok(match words(&git.bytes()?, 4)[..] {
            [mode, _, id, _] => object(mode, id),
            _ => None,
        })
    }

    /// A text file of HEAD, as a checkout would write it.
    pub fn text_in_head(&self, path: &str) -> Option<String> {
        let shown = self
            .git(["cat-file", "--filters", &format!("HEAD:{path}")])
            .bytes();
        String::from_utf8(shown.ok()?).ok()
    }

    /// Those of these objects that are here. Anything that is not an id is left out, so that git never sees
    /// it.
    pub fn held<'a>(&self, ids: &[&'a str]) -> Result<Vec<&'a str>> {
        let ids: Vec<_> = ids.iter().copied().filter(|id| is_commit_id(id)).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
        let answers = self
            .git(["cat-file", "--batch-check"])
            .input(input)
            .text()?;
        let answered = ids.iter().zip(answers.lines());
        Ok(answered
            .filter(|(_, answer)| !answer.ends_with("missing"))
            .map(|(id, _)| *id)
            .collect())
    }

    /// How many digits an object's id has here.
    pub(super) fn id_length(&self) -> Result<usize> {
        Ok(self.git(["hash-object", "--stdin"]).text()?.len())
    }

    pub fn endings(&self) -> Result<Endings> {
        let autocrlf = self
            .git([
                "config",
                "--type=bool-or-str",
                "--default=false",
                "core.autocrlf",
            ])
            .text()?;
        let writes_crlf =
            autocrlf == "true" || (autocrlf == "false" && self.setting("core.eol")? == "crlf");
        Ok(Endings {
            normalises: autocrlf != "false",
            writes_crlf,
        })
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
        let args = [
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--root",
            "--no-commit-id",
            "--no-renames",
        ];
        let listing = self.git(args).input(commits).bytes()?;
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        for (path, version) in raw_changes(&listing) {
            versions.entry(path).or_default().push(version);
        }
        Ok(versions)
    }

    /// What `to` has at each path where it differs from `from`.
    pub fn changed_between(&self, from: &str, to: &str) -> Result<Vec<(Name, Option<Object>)>> {
        Ok(raw_changes(
            &self
                .git(["diff-tree", "-r", "-z", "--no-renames", from, to, "--"])
                .bytes()?,
        ))
    }

    pub fn holds(&self, object: &str) -> Result<bool> {
        Ok(self
            .git(["cat-file", "-e", object])
            .output()?
            .status
            .success())
    }

    pub fn object_size(&self, object: &Object) -> Result<u64> {
        Ok(self.git(["cat-file", "-s", &object.id]).text()?.parse()?)
    }

    /// The object as git stores it.
    pub fn stored(&self, object: &Object) -> Result<Content> {
        Ok(Content {
            mode: object.mode,
            bytes: self.git(["cat-file", "blob", &object.id]).bytes()?,
        })
    }

    /// The object as a checkout would write it at `path`.
    pub fn checked_out(&self, object: &Object, path: &Name) -> Result<Content> {
        if object.mode == Mode::Link {
            return self.stored(object);
        }
        let mut git = self.git(["cat-file", "--filters", "--path"]);
        git.command.arg(path_from_bytes(&path.0)).arg(&object.id);
        Ok(Content {
            mode: object.mode,
            bytes: git.bytes()?,
        })
    }
}
