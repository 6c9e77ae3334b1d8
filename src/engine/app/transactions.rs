//! Reading and writing the store, with git kept outside the write lock.

use std::any::Any;

use anyhow::Result;

use super::App;
use crate::drafts;
use crate::engine::{Reader, Writer};
use crate::model::error::{Reason, refuse};
use crate::model::shell;
use crate::repo;
use crate::store::Store;

type Question = Box<dyn Fn(&Reader) -> Result<Box<dyn Any>> + Send + Sync>;

/// Ends a write that needs an answer from git, so that git can be asked with the lock free.
#[derive(thiserror::Error)]
#[error("git has not been asked for {topic}")]
pub struct GitNeeded {
    pub topic: String,
    pub question: Question,
}

impl std::fmt::Debug for GitNeeded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl App {
    /// Runs `read` on one snapshot. In a repository with no store it sees an empty one.
    pub fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        let empty;
        let store = match self.store()? {
            Some(store) => store,
            None => {
                self.check_may_start()?;
                empty = Store::empty()?;
                &empty
            }
        };
        store
            .snapshot(|| Reader::run(self, store, read))
            .map_err(|error| self.explain(error))
    }

    /// Runs `write` as one transaction, making the store if there is none.
    /// It runs again if another process made the store first, or if it needed `Reader::ask_git`.
    pub fn write<T>(&self, write: impl FnMut(&Writer) -> Result<T>) -> Result<T> {
        if self.store()?.is_none() {
            self.check_may_start()?;
        }
        self.write_or_start(write)
    }

    /// As `write`, for the commands by which the user asks for a store in this place.
    pub fn write_or_start<T>(&self, mut write: impl FnMut(&Writer) -> Result<T>) -> Result<T> {
        self.tried_to_write.set(true);
        let value = self.with_git_outside(|| self.commit(&mut write))?;
        // The write is committed, so any failure to empty the log is only a notice.
        if self.erased.take()
            && self
                .store
                .get()
                .is_some_and(|store| !store.empty_log().unwrap_or(false))
        {
            self.notice(
                "ephemeral entries were erased, \
                 but the store is busy and its write-ahead log still holds them",
            );
        }
        self.home.protect(self.repo.as_ref());
        drafts::sweep(&self.home.local);
        Ok(value)
    }

    fn commit<T>(&self, mut write: impl FnMut(&Writer) -> Result<T>) -> Result<T> {
        let mut attempt = |store: &Store| store.exclusive(|| Writer::run(self, store, &mut write));
        loop {
            if let Some(store) = self.store()? {
                return attempt(store).map_err(|error| self.explain(error));
            }
            match Store::create(&self.home.local, self.env.random_id(), &mut attempt) {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => self.notices.borrow_mut().clear(),
                Err(error) => {
                    self.home.remove_if_empty();
                    return Err(self.explain(error));
                }
            }
        }
    }

    /// Runs `write` as `write` does, and then takes it back.
    pub fn rehearse<T>(&self, mut write: impl FnMut(&Writer) -> Result<T>) -> Result<T> {
        let scratch;
        let store = match self.store()? {
            Some(store) => store,
            None => {
                scratch = Store::scratch()?;
                &scratch
            }
        };
        let value =
            self.with_git_outside(|| store.rehearse(|| Writer::run(self, store, &mut write)));
        self.boxes.take();
        value.map_err(|error| self.explain(error))
    }

    /// Writes if the store is there and free. It is for what a command that only reads would like to record,
    /// so every error is ignored: that command must succeed on a locked or read-only store too.
    pub fn write_in_passing(&self, write: impl FnOnce(&Writer) -> Result<()>) {
        if let Ok(Some(store)) = self.store() {
            // Reading HEAD may run git, so it is done before the lock is taken.
            self.head();
            let _ = store.exclusive_if_free(|| {
                repo::forbid_git(|| Writer::without_upkeep(self, store, write))
            });
        }
    }

    /// Queues something that is worth storing and that no command depends on, such as what git has just said.
    pub fn memo(&self, write: impl FnOnce(&Writer) -> Result<()> + 'static) {
        self.memos.borrow_mut().push(Box::new(write));
    }

    /// Stores the memos in passing. Call it outside any transaction.
    pub fn keep_memos(&self) {
        let memos = self.memos.take();
        if !memos.is_empty() {
            self.write_in_passing(|w| memos.into_iter().try_for_each(|memo| memo(w)));
        }
    }

    /// Runs a transaction in which git may not run, and again whenever it turns out to need an answer from git.
    fn with_git_outside<T>(&self, mut transaction: impl FnMut() -> Result<T>) -> Result<T> {
        // HEAD is read beforehand, since where the refs are not files that takes git.
        self.head();
        self.git_answers.take();
        let earlier_notices = self.notices.borrow().len();
        let ids = self.env.ids_drawn();
        loop {
            let error = match repo::forbid_git(&mut transaction) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            self.notices.borrow_mut().truncate(earlier_notices);
            let GitNeeded { topic, question } = error.downcast()?;
            let answer = self.read(question)?;
            self.git_answers.borrow_mut().insert(topic, answer);
            self.env.rewind_ids(ids);
        }
    }

    /// The write under way has erased texts, which the write-ahead log still holds.
    pub fn note_erased(&self) {
        self.erased.set(true);
    }

    fn check_may_start(&self) -> Result<()> {
        let folders = [&self.cwd, self.root(), &self.home.root];
        if let Some(old) = folders
            .iter()
            .map(|folder| folder.join(".todos"))
            .find(|old| old.join("issues.db").exists())
        {
            let shown = old.strip_prefix(&self.cwd).unwrap_or(&old).display();
            return Err(refuse(
                Reason::NotImported,
                format!("{shown}/issues.db is a store of the Go td, and has not been imported"),
                format!(
                    "run `td import {}` to bring its tasks in, or `td init` to start empty",
                    shell::word(&shown.to_string())
                ),
            ));
        }
        if !self.home.implied {
            let message = format!(
                "{} has no store and is not in a git repository",
                self.cwd.display()
            );
            return Err(refuse(
                Reason::NoStore,
                message,
                "run `td init` to make one here",
            ));
        }
        Ok(())
    }
}
