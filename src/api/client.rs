//! The one way in: a front end opens a `Client`, and gives it requests.

use std::cell::{Cell, RefCell};
use std::path::Path;

use anyhow::Result;

use super::request::NO_SUCH_TASK;
use super::upkeep::UPKEEP;
use super::{Ids, Place, arrival};
use crate::engine::{App, Env, failures};
use crate::model::error::unless_refused;
use crate::model::ids::TaskId;
use crate::model::session::Caller;
use crate::model::values::Status;
use crate::work::checkpoints;
use crate::work::code::recording;
use crate::work::sessions::news::{self, News};
use crate::work::specs::{render, spec_folders};

pub trait Operation {
    type Response;

    /// Whether `render.live` brings the documents up to date after it has written.
    const RENDERS_LIVE: bool = true;

    /// The tasks on which it stops work, with the status that they go to. Their code is saved first.
    fn stops(&self) -> Option<(&Ids, Status)> {
        None
    }

    fn run(self, call: &Call) -> Result<Self::Response>;
}

/// An operation whose items are passed on one by one, so that their number costs no memory.
pub trait Streaming {
    type Item;
    /// What is known once every item has been given.
    type End;

    fn run(self, call: &Call, give: &mut dyn FnMut(Self::Item) -> Result<()>) -> Result<Self::End>;
}

/// What the front end will show. Work that only the other form needs is left undone.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Text,
    Json,
    Both,
}

/// One operation's way to the engine. Only `Client::execute` makes one.
pub struct Call<'a> {
    pub(super) app: &'a App,
    form: Form,
}

impl Call<'_> {
    pub(super) fn wants_text(&self) -> bool {
        self.form != Form::Json
    }

    pub(super) fn wants_json(&self) -> bool {
        self.form != Form::Text
    }
}

/// One caller in one folder, for the length of one command.
pub struct Client {
    pub(super) app: App,
    form: Form,
    /// The words by which the log of failures names the command.
    command: Vec<String>,
    warnings: RefCell<Vec<String>>,
    has_recorded_failure: Cell<bool>,
}

impl Client {
    /// With no `folder`, it is `TD_WORK_DIR` or the current one.
    pub fn open(folder: Option<&Path>, env: Env, command: &[&str], form: Form) -> Result<Client> {
        let app = App::at(folder, env, UPKEEP)?;
        Ok(Client::new(
            app,
            command.iter().map(ToString::to_string).collect(),
            form,
        ))
    }

    fn new(app: App, command: Vec<String>, form: Form) -> Client {
        Client {
            app,
            form,
            command,
            warnings: RefCell::default(),
            has_recorded_failure: Cell::new(false),
        }
    }

    /// A client of the store in `folder`, whatever the environment and the folders above it say.
    #[cfg(test)]
    pub fn in_isolation(folder: &Path) -> Result<Client> {
        let mut app = App::at(Some(folder), Env::default(), UPKEEP)?;
        app.repo = None;
        app.home = crate::repo::home::Home {
            root: folder.into(),
            local: folder.join("local"),
            implied: true,
        };
        Ok(Client::new(app, Vec::new(), Form::Text))
    }

    /// Opens a fresh client like this one each time it is called, for a program that outlives one command.
    pub fn opener(&self) -> impl Fn() -> Result<Client> + Clone + Send + use<> {
        let open = self.app.opener();
        let command = self.command.clone();
        let form = self.form;
        move || Ok(Client::new(open()?, command.clone(), form))
    }

    /// A client like this one, in another folder.
    pub fn in_folder(&self, folder: &Path) -> Result<Client> {
        let app = self.app.in_folder(folder)?;
        Ok(Client::new(app, self.command.clone(), self.form))
    }

    /// For a server, each of whose calls is a command of its own.
    pub fn for_command(self, command: &[&str], form: Form) -> Client {
        Client {
            command: command.iter().map(ToString::to_string).collect(),
            form,
            ..self
        }
    }

    /// For a caller that the environment does not name.
    pub fn with_caller(self, caller: Caller) -> Client {
        Client {
            app: self.app.with_caller(caller),
            ..self
        }
    }

    /// Texts are stored with any secrets in them.
    pub fn without_redaction(self) -> Client {
        Client {
            app: self.app.without_redaction(),
            ..self
        }
    }

    pub fn place(&self) -> Place<'_> {
        Place::of(&self.app)
    }

    pub fn caller(&self) -> &Caller {
        self.app.caller()
    }

    /// Runs an operation, with all that goes before and after it. What goes inside its transactions is in `upkeep`.
    pub fn execute<O: Operation>(&self, request: O) -> Result<O::Response> {
        let app = &self.app;
        let stopping = match request.stops() {
            Some((tasks, status)) => save_before_stop(app, tasks, status)?,
            None => Vec::new(),
        };
        let response = request.run(&Call {
            app,
            form: self.form,
        });
        let has_tried_to_write = app.take_tried_to_write();
        recording::after_sightings(app);
        spec_folders::ticks::after_write(app);
        match &response {
            Ok(_) => {
                self.warnings.borrow_mut().extend(arrival::warnings(app));
                recording::after_close(app, &stopping);
                if has_tried_to_write && O::RENDERS_LIVE {
                    render::keep_live(app);
                }
            }
            Err(error) if has_tried_to_write => self.record_failure(error),
            Err(_) => {}
        }
        app.take_tried_to_write();
        app.keep_memos();
        response
    }

    pub fn stream<S: Streaming>(
        &self,
        request: S,
        mut give: impl FnMut(S::Item) -> Result<()>,
    ) -> Result<S::End> {
        self.execute(Streamed {
            request,
            give: &mut give,
        })
    }

    pub fn collect<S: Streaming>(&self, request: S) -> Result<(Vec<S::Item>, S::End)> {
        let mut items = Vec::new();
        let end = self.stream(request, |item| {
            items.push(item);
            Ok(())
        })?;
        Ok((items, end))
    }

    /// Adds to the log that `td errors` shows, once for a command. A write that fails is added without this.
    pub fn record_failure(&self, error: &anyhow::Error) {
        if !self.has_recorded_failure.replace(true) {
            failures::record(&self.app, &self.command, &format!("{error:#}"));
        }
    }

    /// As `record_failure`, for another thread to call while this one may be holding the store.
    pub fn failure_recorder(&self) -> impl FnOnce(&str) + Send + use<> {
        let folder = self.app.home.local.clone();
        let env = self.app.env.clone();
        let command = self.command.clone();
        move |message| failures::record_in(&folder, env.time(), &command, message, String::new())
    }

    /// Queues a remark for `take_notices`, less any secret in it.
    pub fn notice(&self, text: impl Into<String>) {
        self.app.notice(text);
    }

    /// Remarks beside the answer, such as the command line prints on stderr.
    pub fn take_notices(&self) -> Vec<String> {
        self.app.take_notices()
    }

    /// What others have done to the caller's tasks. It is given once, so ask only where the caller will see it.
    pub fn take_news(&self) -> Vec<News> {
        if !self.app.has_opened_store() {
            return Vec::new();
        }
        // The command has its own answer, and what cannot be read now is kept for the next.
        news::take(&self.app).unwrap_or_default()
    }

    /// What the caller must read before the answer.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}

struct Streamed<'a, S: Streaming> {
    request: S,
    give: &'a mut dyn FnMut(S::Item) -> Result<()>,
}

impl<S: Streaming> Operation for Streamed<'_, S> {
    type Response = S::End;

    fn run(self, call: &Call) -> Result<S::End> {
        self.request.run(call, self.give)
    }
}

/// Returns the tasks.
fn save_before_stop(app: &App, ids: &Ids, status: Status) -> Result<Vec<TaskId>> {
    if app.worktree().is_none() || status == Status::InProgress {
        return Ok(Vec::new());
    }
    // A wrong id is for the operation itself to report, so that the failure is on record.
    let tasks = unless_refused(app.read(|r| ids.tasks(r)), NO_SUCH_TASK)?.unwrap_or_default();
    checkpoints::before_move(app, &tasks, status);
    recording::before_stop(app, &tasks, status);
    if matches!(status, Status::InReview | Status::Closed) {
        for task in tasks.iter().filter(|task| task.is_unfinished()) {
            checkpoints::mention_conflict_markers(app, task)?;
        }
    }
    Ok(tasks.iter().map(|task| task.id).collect())
}
