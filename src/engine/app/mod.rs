//! One command's surroundings: the repository, the store, the settings and the caller.

mod transactions;
mod workplace;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::redactor::Redactor;
use super::settings::{Config, REVIEW_MODE};
use super::{Env, Writer};
use crate::model::error::{Reason, invalid, refuse};
use crate::model::ids::TaskId;
use crate::model::session::Caller;
use crate::model::track::Sighting;
use crate::os::Canonical;
use crate::repo::home::{Home, access_hint};
use crate::repo::{Head, Repo};
use crate::store::{self, Store};

pub(super) use transactions::GitNeeded;

/// The work that goes with every write, inside its transaction. The engine only runs it; `api` says what it is.
pub type Upkeep = fn(&Writer) -> Result<()>;

type Memo = Box<dyn FnOnce(&Writer) -> Result<()>>;

pub struct App {
    /// Where the command runs, with links resolved.
    pub cwd: PathBuf,
    pub repo: Option<Repo>,
    /// The repository that the command runs in, when `repo` is its superproject.
    submodule: Option<Repo>,
    pub home: Home,
    pub env: Env,
    pub(super) upkeep: Upkeep,
    store: OnceCell<Store>,
    config: OnceCell<Config>,
    redactor: OnceCell<Redactor>,
    keeps_secrets: bool,
    head: OnceCell<Head>,
    moved_head: OnceCell<Head>,
    notices: RefCell<Vec<String>>,
    claimed: RefCell<Vec<TaskId>>,
    tried_to_write: Cell<bool>,
    erased: Cell<bool>,
    /// By topic, what git said for the write under way.
    pub(super) git_answers: RefCell<HashMap<String, Box<dyn Any>>>,
    memos: RefCell<Vec<Memo>>,
    sightings: RefCell<Vec<Sighting>>,
    boxes: RefCell<BTreeMap<String, BTreeSet<TaskId>>>,
}

/// A submodule with no store of its own is a folder of the nearest superproject that has one.
fn superproject_with_store(cwd: &Path, own: &Repo) -> Option<Repo> {
    let has_store = |repo: &Repo| {
        Home::find(cwd, Some(repo))
            .local
            .join(store::FILE_NAME)
            .exists()
    };
    if has_store(own) {
        return None;
    }
    std::iter::successors(own.superproject(), Repo::superproject).find(has_store)
}

impl App {
    pub fn at(work_dir: Option<&Path>, env: Env, upkeep: Upkeep) -> Result<App> {
        let from_env = std::env::var_os("TD_WORK_DIR")
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from);
        let mut cwd = match work_dir.or(from_env.as_deref()) {
            Some(folder) => folder.join(".").canonical().map_err(|error| {
                invalid(
                    format!("cannot work in {}: {error}", folder.display()),
                    "give --work-dir a folder that exists",
                )
            })?,
            None => std::env::current_dir().map_err(|error| {
                invalid(
                    format!("the current folder is gone: {error}"),
                    "change to the project's folder",
                )
            })?,
        };
        if cwd.ends_with(".todos") {
            cwd.pop();
        }
        let own = Repo::discover(&cwd);
        Ok(
            match own
                .as_ref()
                .and_then(|own| superproject_with_store(&cwd, own))
            {
                Some(outer) => App {
                    submodule: own,
                    ..App::new(cwd, Some(outer), env, upkeep)
                },
                None => App::new(cwd, own, env, upkeep),
            },
        )
    }

    /// In a submodule that uses its superproject's store, an `App` for the submodule alone.
    pub fn in_submodule(&self) -> Option<App> {
        let repo = self.submodule.clone()?;
        Some(App::new(
            self.cwd.clone(),
            Some(repo),
            self.env.without_caller(),
            self.upkeep,
        ))
    }

    /// A fresh `App` where git runs a hook or a driver: the worktree that it works on, wherever TD_WORK_DIR points.
    pub fn for_git(&self) -> Result<App> {
        let app = self.in_folder(Path::new("."))?;
        Ok(app.in_submodule().unwrap_or(app))
    }

    fn new(cwd: PathBuf, repo: Option<Repo>, env: Env, upkeep: Upkeep) -> App {
        App {
            home: Home::find(&cwd, repo.as_ref()),
            cwd,
            repo,
            submodule: None,
            env,
            upkeep,
            store: OnceCell::new(),
            config: OnceCell::new(),
            redactor: OnceCell::new(),
            keeps_secrets: false,
            head: OnceCell::new(),
            moved_head: OnceCell::new(),
            notices: RefCell::default(),
            claimed: RefCell::default(),
            tried_to_write: Cell::new(false),
            erased: Cell::new(false),
            git_answers: RefCell::default(),
            memos: RefCell::default(),
            sightings: RefCell::default(),
            boxes: RefCell::default(),
        }
    }

    /// A fresh `App` in another folder.
    pub fn in_folder(&self, folder: &Path) -> Result<App> {
        App::at(Some(folder), self.env.without_caller(), self.upkeep)
    }

    /// Makes a fresh `App` for this place each time it is called, for a program that outlives one command.
    pub fn opener(&self) -> impl Fn() -> Result<App> + Clone + Send + use<> {
        let cwd = self.cwd.clone();
        let keeps_secrets = self.keeps_secrets;
        let upkeep = self.upkeep;
        let env = self.env.without_caller();
        move || {
            App::at(Some(&cwd), env.clone(), upkeep).map(|app| {
                if keeps_secrets {
                    app.without_redaction()
                } else {
                    app
                }
            })
        }
    }

    /// The top of the files being worked on: this worktree, or outside git the project's folder.
    pub fn root(&self) -> &Path {
        self.repo
            .as_ref()
            .and_then(|repo| repo.worktree.as_deref())
            .unwrap_or(&self.home.root)
    }

    /// The repository, when the command runs in one of its worktrees.
    pub fn worktree(&self) -> Option<&Repo> {
        self.repo.as_ref().filter(|repo| repo.worktree.is_some())
    }

    /// The path of a canonical `folder` from the root of whichever of the project's worktrees it is in.
    pub fn path_in_project(&self, folder: &Path) -> Option<String> {
        let inner = Repo::discover(folder);
        let is_same_project = inner.as_ref().map(|repo| &repo.common_dir)
            == self.repo.as_ref().map(|repo| &repo.common_dir);
        let root = inner
            .as_ref()
            .and_then(|repo| repo.worktree.as_deref())
            .unwrap_or(self.root());
        let path = folder.strip_prefix(root).ok().filter(|_| is_same_project)?;
        Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// How local tables name this worktree.
    pub fn worktree_key(&self) -> String {
        self.root().to_string_lossy().into()
    }

    pub fn head(&self) -> &Head {
        self.moved_head
            .get()
            .unwrap_or_else(|| self.head.get_or_init(|| self.read_head()))
    }

    /// A command moves HEAD at most once.
    pub fn note_head_moved(&self) {
        self.moved_head.get_or_init(|| self.read_head());
    }

    fn read_head(&self) -> Head {
        self.repo.as_ref().map(Repo::head).unwrap_or_default()
    }

    /// The same place, for a caller that the environment does not name.
    pub fn with_caller(self, caller: Caller) -> App {
        App {
            env: self.env.with_caller(caller),
            ..self
        }
    }

    /// The same place, where texts are stored with any secrets in them.
    pub fn without_redaction(self) -> App {
        App {
            redactor: OnceCell::from(Redactor::off()),
            keeps_secrets: true,
            ..self
        }
    }

    /// With settings that cannot be read, it knows the built-in formats only.
    pub fn redactor(&self) -> Result<&Redactor> {
        if let Some(redactor) = self.redactor.get() {
            return Ok(redactor);
        }
        let redactor = match self
            .unchecked_config()
            .and_then(|config| config.check(|key| key.starts_with("redact.")))
        {
            Ok(config) => Redactor::new(config)?,
            Err(error) => {
                self.notice(format!("redact.patterns is not applied: {error}"));
                Redactor::default()
            }
        };
        Ok(self.redactor.get_or_init(|| redactor))
    }

    /// A message that may echo input, less its secrets.
    pub fn redacted(&self, text: &str) -> String {
        let built_in = Redactor::default();
        let redactor = self.redactor.get().unwrap_or(&built_in);
        redactor.quietly(text)
    }

    pub fn caller(&self) -> &Caller {
        self.env.caller(|| self.worktree_key())
    }

    pub fn config(&self) -> Result<&Config> {
        self.unchecked_config()?.check(|key| key != REVIEW_MODE)
    }

    /// A value that could not be read has its default. See `Config::check`.
    pub fn unchecked_config(&self) -> Result<&Config> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let config = Config::load(&[&self.home.root, self.root()])?;
        Ok(self.config.get_or_init(|| config))
    }

    /// Queues a line for stderr. Those of a write that fails are dropped with it.
    pub fn notice(&self, text: impl Into<String>) {
        let text = self.redacted(&text.into());
        let mut notices = self.notices.borrow_mut();
        if !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }

    pub fn note_claimed(&self, task: TaskId) {
        self.claimed.borrow_mut().push(task);
    }

    /// The tasks that this command has claimed here, and whose code has yet to be looked for.
    pub fn take_claimed(&self) -> Vec<TaskId> {
        let mut claimed = self.claimed.take();
        claimed.dedup();
        claimed
    }

    pub fn note_sighting(&self, sighting: Sighting) {
        let mut sightings = self.sightings.borrow_mut();
        sightings.retain(|earlier| earlier.task != sighting.task);
        sightings.push(sighting);
    }

    /// The tasks on which this command has looked at the worktree for the one who works on them.
    pub fn sightings(&self) -> Vec<Sighting> {
        self.sightings.borrow().clone()
    }

    pub fn take_sightings(&self) -> Vec<Sighting> {
        self.sightings.take()
    }

    /// Notes that a task's box in an imported folder may have to change.
    pub fn note_box(&self, folder: &str, task: TaskId) {
        self.boxes
            .borrow_mut()
            .entry(folder.into())
            .or_default()
            .insert(task);
    }

    pub fn take_boxes(&self) -> BTreeMap<String, BTreeSet<TaskId>> {
        self.boxes.take()
    }

    /// Whether this command has had any need of the store.
    pub fn has_opened_store(&self) -> bool {
        self.store.get().is_some()
    }

    /// Whether a write was begun since this was last asked.
    pub fn take_tried_to_write(&self) -> bool {
        self.tried_to_write.take()
    }

    /// The store, opened on first use; `None` when there is none yet.
    pub fn store(&self) -> Result<Option<&Store>> {
        if self.store.get().is_none()
            && store::exists(&self.home.local).map_err(|error| self.explain(error))?
        {
            let store = Store::open(&self.home.local).map_err(|error| self.explain(error))?;
            return Ok(Some(self.store.get_or_init(|| store)));
        }
        Ok(self.store.get())
    }

    /// The hash of the worktree's content, less the paths that are `left_out`. Empty outside git.
    pub fn content_hash(&self, left_out: &[String]) -> Result<String> {
        let is_left_out = |path: &Path| left_out.iter().any(|folder| path.starts_with(folder));
        self.repo
            .as_ref()
            .map_or(Ok(String::new()), |repo| repo.content_hash(&is_left_out))
    }

    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        let denied = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|io| matches!(io.kind(), PermissionDenied | ReadOnlyFilesystem));
        if denied && self.store.get().is_none() {
            return refuse(
                Reason::StoreReadOnly,
                format!("{error:#}"),
                access_hint(&self.home.local),
            );
        }
        store::explain(error, &self.home.local)
    }
}
