//! The live board. Keys change the `State` or ask for a `Request`; `load` fills it and `draw` shows it.

mod act;
mod draw;
mod fit;
mod keys;
mod load;
mod screen;
mod state;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::crossterm::event::{Event, KeyEventKind};

use crate::os;
use crate::work::{App, watch};
use screen::Screen;
use state::{Request, State};

const POLL: Duration = Duration::from_millis(250);
/// Idle times grow and processes die without any event.
const STALE: Duration = Duration::from_secs(30);

/// Runs until the user quits or a signal asks it to, and returns that signal.
pub fn run(app: &App, filter: String, colour: bool) -> Result<Option<u8>> {
    // The store is opened anew each time, since a repair replaces its file.
    let open = || App::at(Some(&app.cwd));
    let mut state = State { filter, colour, ..State::default() };
    load::refresh(&open()?, &mut state)?;
    os::catch_stop_signals();
    let mut screen = Screen::enter()?;
    let (mut loaded, mut next_poll, mut changed) = (Instant::now(), Instant::now() + POLL, true);
    while os::stop_signal().is_none() && !os::stdout_closes_within(Duration::ZERO) {
        if std::mem::take(&mut changed) {
            screen.draw(|frame| draw::draw(frame, &mut state))?;
        }
        if let Some(event) = screen.event(next_poll.saturating_duration_since(Instant::now()))? {
            changed = true;
            match event {
                Event::Key(key) if key.kind != KeyEventKind::Release => match keys::press(&mut state, key) {
                    Some(Request::Quit) => break,
                    Some(request) => act::perform(open(), &mut state, request),
                    None => {}
                },
                Event::Paste(text) => keys::paste(&mut state, &text),
                _ => {}
            }
        }
        let began = Instant::now();
        if began >= next_poll {
            let polled = open().and_then(|app| {
                if watch::end(&app)? != state.cursor || loaded.elapsed() >= STALE || state.trouble.is_some() {
                    load::refresh(&app, &mut state)?;
                    (loaded, changed) = (began, true);
                }
                Ok(())
            });
            let trouble = polled.err().map(|error| format!("Not up to date: {}", act::explain(&error)));
            changed |= trouble != state.trouble;
            state.trouble = trouble;
            // A costly filter on a busy store must leave time for the keys.
            next_poll = Instant::now() + POLL.max(began.elapsed());
        }
    }
    Ok(os::stop_signal())
}
