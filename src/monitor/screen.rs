//! Taking over the terminal, and giving it back however the monitor ends.

use std::io::{self, Stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};

pub struct Screen {
    /// Its own `drop` panics when the terminal has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>,
    events: Receiver<io::Result<Event>>,
}

impl Screen {
    pub fn enter() -> Result<Screen> {
        // A release build aborts on a panic, and then no `drop` runs.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let (sender, events) = mpsc::channel();
        let terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(io::stdout()))?);
        let screen = Screen { terminal, events };
        terminal::enable_raw_mode().context("cannot read keys from the terminal")?;
        execute!(io::stdout(), EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
        // Not every console has it. Where it works, pasted text is never taken for keys.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        // On a thread, since a read from a terminal that has hung up may never return.
        std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        Ok(self.terminal.draw(draw).map(drop)?)
    }

    pub fn event(&self, wait: Duration) -> Result<Option<Event>> {
        match self.events.recv_timeout(wait) {
            Err(RecvTimeoutError::Timeout) => Ok(None),
            received => Ok(Some(received?.context("cannot read keys from the terminal")?)),
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    let _ = terminal::disable_raw_mode();
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
}
