//! What the monitor shows, and where the user is in it.

use crate::model::ids::TaskId;
use crate::model::values::Status;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pane {
    #[default]
    Needs,
    Board,
    Sessions,
    Feed,
}

impl Pane {
    pub const ALL: [Pane; 4] = [Pane::Needs, Pane::Board, Pane::Sessions, Pane::Feed];
}

#[derive(Clone, Copy, Default)]
pub enum Tone {
    #[default]
    Plain,
    Urgent,
    Asking,
    Review,
}

/// What an action applies to. It is fixed when the key is pressed, so a list that moves cannot change it.
#[derive(Clone, Debug)]
pub struct Target {
    pub task: TaskId,
    pub name: String,
    pub title: String,
    /// The id and the text of an open question or blocker.
    pub entry: Option<(String, String)>,
}

/// One line of a pane. Its texts are as stored; drawing makes them safe.
#[derive(Default)]
pub struct Row {
    /// Finds the row again after a reload.
    pub key: String,
    pub target: Option<Target>,
    pub tag: String,
    pub tone: Tone,
    pub text: String,
    pub note: String,
}

#[derive(Default)]
pub struct List {
    pub rows: Vec<Row>,
    /// How many there are, loaded or not.
    pub total: usize,
    pub selected: usize,
    /// The first row on the screen.
    pub top: usize,
}

impl List {
    /// Takes new rows, and keeps the selection on the same one if it is still there.
    pub fn replace(&mut self, (rows, total): (Vec<Row>, usize)) {
        let same = self
            .rows
            .get(self.selected)
            .and_then(|old| rows.iter().position(|row| row.key == old.key));
        self.selected = same
            .unwrap_or(self.selected)
            .min(rows.len().saturating_sub(1));
        self.rows = rows;
        self.total = total;
    }
}

/// Text that covers the panes: a task's context, or with no target the help.
pub struct Page {
    pub target: Option<Target>,
    pub text: String,
    pub top: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Approve,
    Reject,
    Answer,
    Comment,
    Priority,
}

#[derive(Clone, Debug)]
pub enum Purpose {
    Filter,
    Act(Verb, Target),
}

#[derive(Clone, Debug)]
pub struct Prompt {
    pub purpose: Purpose,
    pub text: String,
}

/// What a key asks for that needs the store, or ends the monitor.
pub enum Request {
    Quit,
    Reload,
    Submit(Prompt),
}

pub enum Message {
    Done(String),
    Refused(String),
}

/// Which tasks the board is to show.
#[derive(Clone, Default, PartialEq)]
pub struct View {
    pub filter: String,
    /// The status, as a place in `Status::ALL`.
    pub column: usize,
}

impl View {
    pub fn status(&self) -> Status {
        Status::ALL[self.column]
    }
}

pub struct Board {
    pub rows: Vec<Row>,
    /// How many tasks pass the filter in each status.
    pub counts: Vec<usize>,
}

#[derive(Default)]
pub struct State {
    pub colour: bool,
    /// The last event that the lists reflect.
    pub cursor: i64,
    pub focus: Pane,
    pub view: View,
    /// The view that the board was last loaded for.
    pub shown: Option<View>,
    pub board_is_due: bool,
    pub counts: Vec<usize>,
    pub lists: [List; 4],
    pub page: Option<Page>,
    pub prompt: Option<Prompt>,
    /// Shown until the next key.
    pub message: Option<Message>,
    /// Why the store cannot be read, for as long as it cannot.
    pub trouble: Option<String>,
    /// How many lines the focused pane or the page had when last drawn.
    pub height: usize,
}

impl State {
    /// Empties the board until it is loaded, so that no key can act on a row of the old view.
    pub fn look_at(&mut self, view: View) {
        if view != self.view {
            self.view = view;
            self.board_is_due = true;
            *self.list(Pane::Board) = List::default();
        }
    }

    /// Takes a board that was loaded for `view`, unless the user has moved on.
    pub fn show(&mut self, view: View, Board { rows, counts }: Board) {
        if view != self.view {
            return;
        }
        self.list(Pane::Board).replace((rows, counts[view.column]));
        // A new filter's matches under another status would otherwise look like none.
        let is_new = self.shown.as_ref().map_or("", |shown| &shown.filter) != view.filter;
        if let Some(column) = counts.iter().position(|count| *count > 0)
            && is_new
            && counts[view.column] == 0
        {
            self.look_at(View {
                column,
                ..view.clone()
            });
        }
        self.counts = counts;
        self.shown = Some(view);
    }

    pub fn list(&mut self, pane: Pane) -> &mut List {
        &mut self.lists[pane as usize]
    }

    pub fn target(&self) -> Option<Target> {
        let list = &self.lists[self.focus as usize];
        match &self.page {
            Some(page) => page.target.clone(),
            None => list.rows.get(list.selected)?.target.clone(),
        }
    }
}
