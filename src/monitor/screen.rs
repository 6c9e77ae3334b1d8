//! Taking over the terminal, and giving it back however the monitor ends.

use std::io::{self, Stdout};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};

const NO_KEYS: &str = "cannot read keys from the terminal";

pub struct Screen {
    /// Its own `drop` panics when the terminal has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>,
}

impl Screen {
    /// Keys and resizes go to `deliver`, for as long as that returns true.
    pub fn enter(deliver: impl Fn(Result<Event>) -> bool + Send + 'static) -> Result<Screen> {
        // A release build aborts on a panic, and then no `drop` runs.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(io::stdout()))?);
        let screen = Screen { terminal };
        terminal::enable_raw_mode().context(NO_KEYS)?;
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All)
        )?;
        // Not every console has it. Where it works, pasted text is never taken for keys.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        // On a thread, since a read from a terminal that has hung up may never return.
        std::thread::spawn(move || while deliver(event::read().context(NO_KEYS)) {});
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        Ok(self.terminal.draw(draw).map(drop)?)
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
