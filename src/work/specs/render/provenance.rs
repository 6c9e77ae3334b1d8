//! Where a file's text came from: td, git or someone's hand.
//!
//! Digests show that a text was rendered once. Whether git or a hand put it back is told by what this worktree
//! last wrote, and by what git has.

use anyhow::Result;

use crate::documents::digest::{self, Known, Origin};
use crate::documents::folder::Folder;
use crate::engine::{App, Reader, Writer};
use crate::model::ids::TaskId;
use crate::repo::{Head, Repo};
use crate::store::{FolderMemory, LastText, Store};
use crate::work::specs::changes;

pub struct Provenance<'a> {
    app: &'a App,
    store: &'a Store,
    change: TaskId,
    folder: &'a Folder,
    pub known: Known,
    pub memory: FolderMemory,
    /// The digests of the files that were found edited by hand, to be stored as `memory.edited`.
    pub edited: Vec<u64>,
    /// To be shown if the files are replaced.
    pub notices: Vec<String>,
}

impl<'a> Provenance<'a> {
    pub fn of(r: &Reader<'a>, change: TaskId, folder: &'a Folder) -> Result<Self> {
        let known = changes::known(r, change)?;
        let memory = r
            .store
            .folder_memory(&r.app.worktree_key(), change)?
            .unwrap_or_default();
        // A whole rendering is an edit only while it stays in the file: a checkout may bring it back later.
        let edited = memory
            .edited
            .iter()
            .copied()
            .filter(|file| !known.has(*file))
            .collect();
        Ok(Provenance {
            app: r.app,
            store: r.store,
            change,
            folder,
            known,
            memory,
            edited,
            notices: Vec::new(),
        })
    }

    /// Whether td may put `wanted` in the place of `text`.
    pub fn is_ours(&mut self, file: &str, text: &str, wanted: &str) -> bool {
        let digest = digest::whole(text);
        let path = self.folder.path(file);
        if self.known.has(digest) {
            return self.is_rendering_ours(file, text, wanted);
        }
        match self.known.origin(text) {
            Origin::Rendered => true,
            Origin::Foreign => false,
            Origin::Rearranged if self.memory.edited.contains(&digest) => false,
            Origin::Rearranged if self.is_merging() => true,
            // Committed text that lacks lines is kept, but not remembered as an edit: it may be another replica's
            // rendering, which sync will make known.
            Origin::Rearranged if self.is_in("HEAD", &path, digest) => !self.was_cut(
                &path,
                "",
                |earlier| self.known.has_file(earlier),
                text,
                wanted,
            ),
            Origin::Rearranged => self.disown(digest),
        }
    }

    /// `is_ours` for a text that td once rendered. If td has since written another here, git or a hand put it back.
    fn is_rendering_ours(&mut self, file: &str, text: &str, wanted: &str) -> bool {
        let digest = digest::whole(text);
        let path = self.folder.path(file);
        let Some(last) = self
            .memory
            .last
            .get(file)
            .filter(|last| last.file != digest)
        else {
            return true;
        };
        let was_last = |earlier: &str| digest::whole(earlier) == last.file;
        if !self.is_from_git(&path, digest)
            || self.was_cut(&path, &last.commit, was_last, text, wanted)
        {
            return self.disown(digest);
        }
        // With HEAD where it was, this is `git restore` or an edit, and nothing tells which.
        let head = self.app.head();
        let has_stayed =
            last.commit == head.commit && last.branch == head.branch && !self.is_merging();
        if has_stayed || self.was_stashed(&path, digest) {
            self.notices.push(format!(
                "{path} had gone back to a committed or stashed text, and is rendered again; \
                 if that was an edit, make it with `td close` or `td update`"
            ));
        }
        true
    }

    /// Remembers an edit, since a commit would make it look like git's work. Always false.
    fn disown(&mut self, file: u64) -> bool {
        if !self.edited.contains(&file) {
            self.edited.push(file);
        }
        false
    }

    fn is_merging(&self) -> bool {
        self.app.repo.as_ref().is_some_and(Repo::is_merging)
    }

    /// Whether `path` has the digest `file` in `commit`, or in the index when `commit` is empty.
    fn is_in(&self, commit: &str, path: &str, file: u64) -> bool {
        let text = self
            .app
            .repo
            .as_ref()
            .and_then(|repo| repo.text_at(commit, path));
        text.is_some_and(|text| digest::whole(&text) == file)
    }

    /// `ORIG_HEAD` is for `git reset`, which moves HEAD and leaves the files.
    fn is_from_git(&self, path: &str, file: u64) -> bool {
        !self.memory.edited.contains(&file)
            && (self.is_merging()
                || ["HEAD", "ORIG_HEAD"]
                    .iter()
                    .any(|commit| self.is_in(commit, path, file))
                || self.was_stashed(path, file))
    }

    /// A popped stash leaves no ref, but git still has its text, which neither the index nor this branch explains.
    fn was_stashed(&self, path: &str, file: u64) -> bool {
        let is_known = |repo: &Repo| {
            repo.has_seen(path)
                && !repo
                    .past_of(path, "")
                    .any(|version| digest::whole(&version.text) == file)
        };
        self.known.has(file)
            && self.app.repo.as_ref().is_some_and(is_known)
            && !self.is_in("", path, file)
    }

    /// Whether the commits after the last version that `is_rendering` took out lines that td still renders.
    /// Of git's own work only a revert does that: a merge drops just what one of its renderings had dropped.
    fn was_cut(
        &self,
        path: &str,
        since: &str,
        is_rendering: impl Fn(&str) -> bool,
        text: &str,
        wanted: &str,
    ) -> bool {
        let past = self
            .app
            .repo
            .iter()
            .filter(|repo| !repo.is_merging())
            .flat_map(|repo| repo.past_of(path, since));
        let rendering = past
            .take_while(|version| !version.is_revert)
            .find(|version| is_rendering(&version.text));
        rendering.is_some_and(|rendering| digest::is_cut(&rendering.text, text, wanted))
    }

    /// The texts that a hand edit of this file began from, so that all else in it is the edit.
    /// `None` when any rendering may be behind it.
    pub fn origins(&self, file: &str, text: &str, last: &Known) -> Option<Known> {
        let digest = digest::whole(text);
        let path = self.folder.path(file);
        let mut digests = last.clone();
        if !digests.has(digest) {
            if self.is_from_git(&path, digest) {
                return None;
            }
            // A checkout may have come between td's writing and the edit, and the edit may be committed.
            let differs = |text: &String| digest::whole(text) != digest;
            let committed = self.app.repo.as_ref().and_then(|repo| {
                let head = Some(repo.text_at("HEAD", &path)?).filter(differs);
                head.or_else(|| {
                    repo.past_of(&path, "")
                        .map(|version| version.text)
                        .find(differs)
                })
            });
            let all = committed.iter().flat_map(|text| digest::all(text));
            digests.extend(all.filter(|digest| self.known.has(*digest)));
        }
        Some(digests)
    }

    /// What td last wrote to the file, or took from it, in this worktree.
    pub fn last(&self, file: &str) -> Result<Option<Known>> {
        let Some(last) = self.memory.last.get(file) else {
            return Ok(None);
        };
        let digests = self
            .store
            .text_digests((&self.app.worktree_key(), self.change, file), last.file)?;
        Ok(digests.map(Known::from_iter))
    }
}

/// Remembers each text that is in its file. One whose writing failed, or that was edited since, is not.
pub fn note(w: &Writer, change: TaskId, folder: &Folder, files: &[(&str, &str)]) -> Result<()> {
    let worktree = w.app.worktree_key();
    let mut memory = w
        .store
        .folder_memory(&worktree, change)?
        .unwrap_or_default();
    for (path, text) in files {
        let file = digest::whole(text);
        if folder
            .read(path)?
            .is_some_and(|now| now == *text || digest::whole(&now) == file)
        {
            if w.store
                .text_digests((&worktree, change, path), file)?
                .is_none()
            {
                w.store
                    .keep_text_digests((&worktree, change, path), file, &digest::all(text))?;
            }
            let Head { branch, commit } = w.app.head().clone();
            memory.last.insert(
                (*path).into(),
                LastText {
                    file,
                    commit,
                    branch,
                },
            );
        }
    }
    w.store.remember_folder(&worktree, change, &memory)
}
