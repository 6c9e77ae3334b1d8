//! The live board. Keys change the `State` or ask for a `Request`; `load` and `board` fill it, and `draw` shows it.

mod act;
mod board;
mod draw;
mod keys;
mod load;
mod screen;
mod state;
#[cfg(test)]
mod tests;

use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use ratatui::crossterm::event::{Event, KeyEventKind};

use crate::engine::App;
use crate::os;
use crate::work::reports::watch;
use screen::Screen;
use state::{Board, Message, Request, State, View};

const POLL: Duration = Duration::from_millis(250);
/// Idle times grow and processes die without any event.
const STALE: Duration = Duration::from_secs(30);

enum Input {
    Terminal(Result<Event>),
    Board(View, Result<Board>),
}

/// Runs until the user quits or a signal asks it to, and returns that signal.
pub fn run(app: &App, filter: &str, colour: bool) -> Result<Option<u8>> {
    // The store is opened anew each time, since a repair replaces its file.
    let open = app.opener();
    let mut state = State { colour, ..State::default() };
    open().and_then(|app| {
        act::filter(&app, &mut state, filter)?;
        load::refresh(&app, &mut state)
    })?;
    os::catch_stop_signals();
    let (sender, inputs) = mpsc::channel();
    let keys = sender.clone();
    let loader = board::serve(open.clone(), move |view, board| drop(sender.send(Input::Board(view, board))));
    let mut screen = Screen::enter(move |event| keys.send(Input::Terminal(event)).is_ok())?;
    let (mut loaded, mut next_poll, mut changed) = (Instant::now(), Instant::now() + POLL, true);
    let mut polled = SystemTime::UNIX_EPOCH;
    while os::stop_signal().is_none() && !os::stdout_closes_within(Duration::ZERO) {
        if std::mem::take(&mut state.board_is_due) {
            loader.send(state.view.clone())?;
        }
        if std::mem::take(&mut changed) {
            screen.draw(|frame| draw::draw(frame, &mut state))?;
        }
        if let Ok(input) = inputs.recv_timeout(next_poll.saturating_duration_since(Instant::now())) {
            changed = true;
            match input {
                Input::Board(view, Ok(board)) => state.show(view, board),
                Input::Board(_, Err(error)) => state.message = Some(Message::Refused(behind(&error))),
                Input::Terminal(event) => match request(&mut state, event?) {
                    Some(Request::Quit) => break,
                    Some(request) => act::perform(open(), &mut state, request),
                    None => {}
                },
            }
        }
        if Instant::now() >= next_poll {
            let is_due = loaded.elapsed() >= STALE || state.trouble.is_some();
            let may_be_due =
                is_due || watch::was_written_since(app, std::mem::replace(&mut polled, SystemTime::now()));
            let poll = || {
                let app = open()?;
                if is_due || watch::end(&app)? != state.cursor {
                    load::refresh(&app, &mut state)?;
                    (loaded, changed) = (Instant::now(), true);
                }
                Ok(())
            };
            let trouble = may_be_due.then(poll).and_then(Result::err).map(|error| behind(&error));
            changed |= trouble != state.trouble;
            (state.trouble, next_poll) = (trouble, Instant::now() + POLL);
        }
    }
    Ok(os::stop_signal())
}

fn request(state: &mut State, event: Event) -> Option<Request> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => return keys::press(state, key),
        Event::Paste(text) => keys::paste(state, &text),
        _ => {}
    }
    None
}

fn behind(error: &anyhow::Error) -> String {
    format!("Not up to date: {}", act::explain(error))
}
