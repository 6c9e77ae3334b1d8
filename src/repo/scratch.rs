//! A temporary place for git to build and merge trees in, so that nothing is written to `.git`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Repo;
use super::git::Git;
use super::objects::{Tree, index_info, listed, records};
use crate::model::error::{Reason, refuse};
use crate::model::manifest::{Name, Object};

/// Settings that would make git write beside the real index, run a program, or leave files out.
const SETTINGS: [&str; 6] = [
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
];

/// It sees the repository's objects and its own, and so does all that it is asked as a `Repo`.
pub struct Scratch {
    repo: Repo,
    folder: TempDir,
}

impl std::ops::Deref for Scratch {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

pub struct Merged {
    pub tree: String,
    pub conflicts: BTreeSet<Name>,
    /// What git calls our side and theirs, in conflict markers and in the names of files that it moved aside.
    pub labels: [String; 2],
}

impl Scratch {
    pub fn beside(repo: &Repo) -> Result<Scratch> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let objects = folder.path().join("objects");
        fs::create_dir_all(objects.join("info"))?;
        fs::create_dir(objects.join("pack"))?;
        let real = repo.common_dir.join("objects");
        fs::write(
            objects.join("info/alternates"),
            real.as_os_str().as_encoded_bytes(),
        )?;
        Ok(Scratch {
            repo: Repo {
                scratch_objects: Some(objects),
                ..repo.clone()
            },
            folder,
        })
    }

    /// A new empty folder, which goes when the scratch does.
    pub fn new_folder(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.folder.path())?.keep())
    }

    fn on_index(&self, settings: &[String], args: &[&str]) -> Git {
        let settings = SETTINGS
            .into_iter()
            .chain(settings.iter().map(String::as_str));
        let mut git = self.git(
            settings
                .flat_map(|setting| ["-c", setting])
                .chain(args.iter().copied()),
        );
        git.command
            .env("GIT_INDEX_FILE", self.folder.path().join("index"));
        git
    }

    fn load(&self, tree: &str) -> Result<()> {
        self.on_index(
            &[],
            &["read-tree", if tree.is_empty() { "--empty" } else { tree }],
        )
        .bytes()
        .map(drop)
    }

    fn write_tree(&self) -> Result<String> {
        self.on_index(&[], &["write-tree", "--missing-ok"]).text()
    }

    /// `tree` with these paths set or removed. An empty name is the empty tree.
    pub fn with_objects(&self, tree: &str, changes: &[(Name, Option<Object>)]) -> Result<String> {
        if changes.is_empty() && !tree.is_empty() {
            return Ok(tree.into());
        }
        self.load(tree)?;
        if !changes.is_empty() {
            let input = index_info(changes, self.id_length()?);
            self.on_index(&[], &["update-index", "--replace", "-z", "--index-info"])
                .input(input)
                .bytes()?;
        }
        self.write_tree()
    }

    /// `tree` with these files of `folder`, as `git add` would take them with `settings`.
    pub fn with_files(
        &self,
        tree: &str,
        folder: &Path,
        paths: &[Name],
        settings: &[String],
    ) -> Result<String> {
        if paths.is_empty() {
            return Ok(tree.into());
        }
        self.load(tree)?;
        let mut git = self.on_index(
            settings,
            &["update-index", "--add", "--replace", "-z", "--stdin"],
        );
        git.command
            .current_dir(folder)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", folder);
        git.input(listed(paths)).bytes()?;
        self.write_tree()
    }

    /// `tree` with these files of the worktree, as `git add` would take them. Their content is not kept.
    pub fn as_if_added(&self, tree: &str, paths: &[Name]) -> Result<Tree> {
        if paths.is_empty() {
            return Ok(Tree::new());
        }
        self.load(tree)?;
        let add = [
            "update-index",
            "--add",
            "--replace",
            "--info-only",
            "-z",
            "--stdin",
        ];
        self.on_index(&[], &add).input(listed(paths)).bytes()?;
        self.tree(&self.write_tree()?)
    }

    /// Writes these files of `tree` under `folder`, as a checkout would.
    pub fn check_out(&self, tree: &str, paths: &[Name], folder: &Path) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.load(tree)?;
        let mut git = self.on_index(
            &[],
            &["checkout-index", "--force", "-z", "--stdin", "--prefix"],
        );
        git.command.arg(folder.join(""));
        git.input(listed(paths)).bytes().map(drop)
    }

    /// A commit of `tree`, which may itself be named by a commit.
    pub fn commit(&self, tree: &str, parents: &[&str]) -> Result<String> {
        let mut git = self.git([
            "commit-tree",
            "--no-gpg-sign",
            "-m",
            "td",
            &format!("{tree}^{{tree}}"),
        ]);
        git.command.args(
            parents
                .iter()
                .filter(|parent| !parent.is_empty())
                .flat_map(|parent| ["-p", parent]),
        );
        for role in ["AUTHOR", "COMMITTER"] {
            git.command
                .env(format!("GIT_{role}_NAME"), "td")
                .env(format!("GIT_{role}_EMAIL"), "td@localhost");
        }
        git.text()
    }

    /// Merges two commits as `git merge` would.
    pub fn merge(&self, ours: String, theirs: String) -> Result<Merged> {
        let args =
            "merge-tree --write-tree --name-only --no-messages --allow-unrelated-histories -z";
        let args: Vec<_> = args.split(' ').chain([ours.as_str(), &theirs]).collect();
        let output = self.on_index(&[], &args).output()?;
        let mut fields = records(&output.stdout);
        let (Some(0 | 1), Some(tree)) = (output.status.code(), fields.next()) else {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(refuse(
                Reason::GitFailed,
                format!(
                    "git merge-tree failed: {}",
                    said.lines().next().unwrap_or("")
                ),
                "fix what git reports; restoring on another base needs git 2.38 or later",
            ));
        };
        Ok(Merged {
            tree: String::from_utf8_lossy(tree).into(),
            conflicts: fields.map(|path| Name(path.into())).collect(),
            labels: [ours, theirs],
        })
    }

    /// One commit that has all that `commit` shares with any of `others`.
    pub fn common_ground(&self, commit: &str, others: &[String]) -> Result<Option<String>> {
        let mut bases = self.merge_bases(commit, others)?.into_iter();
        let Some(first) = bases.next() else {
            return Ok(None);
        };
        let join = |all: String, next: String| {
            self.commit(&self.merge(all.clone(), next.clone())?.tree, &[&all, &next])
        };
        bases.try_fold(first, join).map(Some)
    }

    /// Merges two trees that both came from `base`.
    pub fn merge_from(&self, base: &str, ours: &str, theirs: &str) -> Result<Merged> {
        let base = self.commit(base, &[])?;
        self.merge(self.commit(ours, &[&base])?, self.commit(theirs, &[&base])?)
    }

    /// `tree` without the changes from `from` to `to`. A file that cannot lose them cleanly stays as it is.
    pub fn without(&self, tree: &str, from: &str, to: &str) -> Result<String> {
        let merged = self.merge_from(to, tree, from)?;
        if merged.conflicts.is_empty() {
            return Ok(merged.tree);
        }
        let files = self.tree(tree)?;
        let kept: Vec<_> = merged
            .conflicts
            .iter()
            .map(|path| (path.clone(), files.get(path).cloned()))
            .collect();
        self.with_objects(&merged.tree, &kept)
    }
}
