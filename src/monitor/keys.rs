//! What each key does. Nothing here touches the store.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::state::{Message, Page, Pane, Prompt, Purpose, Request, State, Verb, View};
use crate::model::values::Status;

const HELP: &str = "\
Move
  Tab, Shift-Tab   the next or the previous pane
  ↓ ↑, j k         a row; PgDn PgUp a screen; g G the first or the last
  ← →, h l         the board's status
  Enter            the task's context
  /                filter the board, as in `priority <= P1 and label(api)`
  Esc              back, or clear the filter
  q, Ctrl-C        quit

Act on the selected task
  a                approve, and close it
  r                reject, and send it back
  s                settle: answer the question, or resolve the blocker
  c                comment
  p                set the priority, 0 to 4

An action asks first: Enter does it, Esc does not. Ctrl-W and Ctrl-U delete.";

pub fn press(state: &mut State, key: KeyEvent) -> Option<Request> {
    state.message = None;
    if key.modifiers == KeyModifiers::CONTROL {
        match (key.code, &mut state.prompt) {
            (KeyCode::Char('c'), _) => return Some(Request::Quit),
            (KeyCode::Char('u'), Some(prompt)) => prompt.text.clear(),
            (KeyCode::Char('w'), Some(prompt)) => prompt.text.truncate(
                prompt
                    .text
                    .trim_end()
                    .trim_end_matches(|c: char| !c.is_whitespace())
                    .len(),
            ),
            (KeyCode::Char('h'), Some(prompt)) => drop(prompt.text.pop()),
            _ => {}
        }
        return None;
    }
    if let Some(prompt) = &mut state.prompt {
        match key.code {
            KeyCode::Enter => return Some(Request::Submit(prompt.clone())),
            KeyCode::Esc => state.prompt = None,
            KeyCode::Backspace => drop(prompt.text.pop()),
            KeyCode::Char(typed) => prompt.text.push(typed),
            _ => {}
        }
        return None;
    }
    let screen = state.height.max(1) as isize;
    match key.code {
        KeyCode::Down | KeyCode::Char('j') => step(state, 1),
        KeyCode::Up | KeyCode::Char('k') => step(state, -1),
        KeyCode::PageDown | KeyCode::Char(' ') => step(state, screen),
        KeyCode::PageUp => step(state, -screen),
        KeyCode::End | KeyCode::Char('G') => step(state, isize::MAX),
        KeyCode::Home | KeyCode::Char('g') => step(state, isize::MIN),
        KeyCode::Char('a') => ask(state, Verb::Approve),
        KeyCode::Char('r') => ask(state, Verb::Reject),
        KeyCode::Char('s') => ask(state, Verb::Answer),
        KeyCode::Char('c') => ask(state, Verb::Comment),
        KeyCode::Char('p') => ask(state, Verb::Priority),
        KeyCode::Char('?') => {
            state.page = Some(Page {
                target: None,
                text: HELP.into(),
                top: 0,
            })
        }
        KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q') if state.page.is_some() => {
            state.page = None
        }
        code if state.page.is_none() => return among_panes(state, code),
        _ => {}
    }
    None
}

fn among_panes(state: &mut State, code: KeyCode) -> Option<Request> {
    let panes = Pane::ALL.len();
    let columns = Status::ALL.len();
    match code {
        KeyCode::Char('q') => return Some(Request::Quit),
        KeyCode::Tab => state.focus = Pane::ALL[(state.focus as usize + 1) % panes],
        KeyCode::BackTab => state.focus = Pane::ALL[(state.focus as usize + panes - 1) % panes],
        KeyCode::Right | KeyCode::Char('l') => turn(state, (state.view.column + 1) % columns),
        KeyCode::Left | KeyCode::Char('h') => {
            turn(state, (state.view.column + columns - 1) % columns)
        }
        KeyCode::Char('/') => {
            state.prompt = Some(Prompt {
                purpose: Purpose::Filter,
                text: state.view.filter.clone(),
            })
        }
        KeyCode::Esc if !state.view.filter.is_empty() => {
            return Some(Request::Submit(Prompt {
                purpose: Purpose::Filter,
                text: String::new(),
            }));
        }
        KeyCode::Enter => {
            state.page = Some(Page {
                target: Some(state.target()?),
                text: String::new(),
                top: 0,
            });
            return Some(Request::Reload);
        }
        _ => {}
    }
    None
}

pub fn paste(state: &mut State, text: &str) {
    if let Some(prompt) = &mut state.prompt {
        prompt
            .text
            .push_str(&text.replace("\r\n", "\n").replace('\r', "\n"));
    }
}

fn turn(state: &mut State, column: usize) {
    state.focus = Pane::Board;
    state.look_at(View {
        column,
        ..state.view.clone()
    });
}

fn step(state: &mut State, by: isize) {
    if let Some(page) = &mut state.page {
        // Drawing knows how the text wraps, and stops at its end.
        page.top = page.top.saturating_add_signed(by);
    } else {
        let list = state.list(state.focus);
        list.selected = list
            .selected
            .saturating_add_signed(by)
            .min(list.rows.len().saturating_sub(1));
    }
}

fn ask(state: &mut State, verb: Verb) {
    match state
        .target()
        .filter(|target| verb != Verb::Answer || target.entry.is_some())
    {
        Some(target) => {
            state.prompt = Some(Prompt {
                purpose: Purpose::Act(verb, target),
                text: String::new(),
            })
        }
        None => {
            let what = if verb == Verb::Answer {
                "a question or a blocker in Needs you"
            } else {
                "a task"
            };
            state.message = Some(Message::Refused(format!("Select {what} first")));
        }
    }
}
