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
use screen::Screen;
use state::{Board, Message, Request, State, View};

use crate::api::Client;
use crate::api::reports::watch::{LastCursor, WasWrittenSince};
use crate::os;

const POLL: Duration = Duration::from_millis(250);
/// Idle times grow and processes die without any event.
const STALE: Duration = Duration::from_secs(30);

enum Input {
    Terminal(Result<Event>),
    Board(View, Result<Board>),
}

/// Runs until the user quits or a signal asks it to, and returns that signal.
pub fn run(client: &Client, filter: &str, colour: bool) -> Result<Option<u8>> {
    // The store is opened anew each time, since a repair replaces its file.
    let open = client.opener();
    let mut state = State {
        colour,
        ..State::default()
    };
    open().and_then(|client| {
        act::filter(&client, &mut state, filter)?;
        load::refresh(&client, &mut state)
    })?;
    os::catch_stop_signals();
    let (sender, inputs) = mpsc::channel();
    let keys = sender.clone();
    let loader = board::serve(open.clone(), move |view, board| {
        drop(sender.send(Input::Board(view, board)))
    });
    let mut screen = Screen::enter(move |event| keys.send(Input::Terminal(event)).is_ok())?;
    let mut poller = Poller::new();
    let mut has_changed = true;
    while os::stop_signal().is_none() && !os::stdout_closes_within(Duration::ZERO) {
        if std::mem::take(&mut state.board_is_due) {
            loader.send(state.view.clone())?;
        }
        if std::mem::take(&mut has_changed) {
            screen.draw(|frame| draw::draw(frame, &mut state))?;
        }
        if let Ok(input) =
            inputs.recv_timeout(poller.next.saturating_duration_since(Instant::now()))
        {
            has_changed = true;
            match input {
                Input::Board(view, Ok(board)) => state.show(view, board),
                Input::Board(_, Err(error)) => {
                    state.message = Some(Message::Refused(behind(&error)))
                }
                Input::Terminal(event) => match request(&mut state, event?) {
                    Some(Request::Quit) => break,
                    Some(request) => act::perform(open(), &mut state, request),
                    None => {}
                },
            }
        }
        if Instant::now() >= poller.next {
            let reloaded = poller.poll(client, &mut state);
            let trouble = reloaded.as_ref().err().map(behind);
            has_changed |= matches!(reloaded, Ok(true)) || trouble != state.trouble;
            state.trouble = trouble;
            poller.next = Instant::now() + POLL;
        }
    }
    Ok(os::stop_signal())
}

/// Looks for what others have written.
struct Poller {
    next: Instant,
    last_load: Instant,
    last_look: SystemTime,
}

impl Poller {
    fn new() -> Poller {
        Poller {
            next: Instant::now() + POLL,
            last_load: Instant::now(),
            last_look: SystemTime::UNIX_EPOCH,
        }
    }

    /// Says whether it reloaded.
    fn poll(&mut self, client: &Client, state: &mut State) -> Result<bool> {
        let is_due = self.last_load.elapsed() >= STALE || state.trouble.is_some();
        if !is_due {
            let last_look = std::mem::replace(&mut self.last_look, SystemTime::now());
            if !client.execute(WasWrittenSince(last_look))? {
                return Ok(false);
            }
        }
        let client = client.opener()()?;
        if !is_due && client.execute(LastCursor {})? == state.cursor {
            return Ok(false);
        }
        load::refresh(&client, state)?;
        self.last_load = Instant::now();
        Ok(true)
    }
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
