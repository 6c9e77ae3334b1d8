//! What a command answers, and the one place where answers and errors are printed.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use crate::engine::App;
use crate::model::error::Refusal;
use crate::view::rows::Terminal;
use crate::view::text::{hanging, line, safe};

pub struct Ctx {
    pub app: App,
    pub json: bool,
}

pub enum Reply {
    Text(String),
    /// Printed as it is: styled text whose parts are already safe, or a document.
    Raw(String),
    Json(Value),
    /// The answer was streamed, or there is none.
    Printed,
    /// An answer that also means failure, as when a check finds something.
    Exit(u8, Box<Reply>),
}

impl Reply {
    pub fn failing_if(self, failed: bool) -> Reply {
        if failed { Reply::Exit(1, Box::new(self)) } else { self }
    }
}

impl Ctx {
    /// The answer in the form that was asked for. Only that form is built.
    pub fn reply(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> Reply {
        if self.json { Reply::Json(json()) } else { Reply::Text(text()) }
    }

    /// The answers for several tasks as one: an array in JSON, unless there is just one.
    pub fn joined(&self, mut replies: Vec<Reply>) -> Reply {
        if replies.len() == 1 {
            return replies.remove(0);
        }
        self.listed(replies)
    }

    /// Any number of answers as one: always an array in JSON.
    pub fn listed(&self, replies: Vec<Reply>) -> Reply {
        let (mut values, mut lines) = (Vec::new(), Vec::new());
        for reply in replies {
            match reply {
                Reply::Json(value) => values.push(value),
                Reply::Text(text) | Reply::Raw(text) => lines.push(text.trim_end().to_owned()),
                Reply::Printed | Reply::Exit(..) => {}
            }
        }
        self.reply(|| values.into(), || lines.join("\n"))
    }

    /// Prints a JSON array item by item, so that its length costs no memory.
    pub fn stream(&self, items: impl Iterator<Item = Result<Value>>) -> Result<Reply> {
        let mut out = BufWriter::new(io::stdout().lock());
        let mut first = true;
        for item in items {
            let item = json_text(&item?);
            write!(out, "{}{item}", if std::mem::take(&mut first) { "[" } else { ",\n" })?;
        }
        writeln!(out, "{}]", if first { "[" } else { "" })?;
        Ok(out.flush().map(|()| Reply::Printed)?)
    }

    /// The width of the terminal, if stdout is one.
    pub fn width(&self) -> Option<u16> {
        let columns = || {
            termimad::crossterm::terminal::window_size()
                .ok()
                .map(|size| size.columns)
                .filter(|columns| *columns > 0)
        };
        io::stdout().is_terminal().then(|| columns().unwrap_or(80))
    }

    pub fn colour(&self) -> bool {
        let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        io::stdout().is_terminal()
            && !is_declined
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
    }

    pub fn terminal(&self) -> Option<Terminal> {
        self.width().map(|width| Terminal { width, colour: self.colour() })
    }

    /// A table whose every text has been made safe. Its colours must stay.
    pub fn table(&self, text: String) -> Reply {
        if self.colour() { Reply::Raw(text) } else { Reply::Text(text) }
    }
}

/// JSON on one line. Codes that JSON allows raw but a terminal would obey are escaped too.
pub fn json_text(value: &Value) -> String {
    let text = value.to_string();
    if !text.contains(char::is_control) {
        return text;
    }
    text.chars().map(|c| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// An answer's exit code, and its text in whole lines.
pub fn rendered(reply: Reply) -> (u8, String) {
    let mut text = match reply {
        Reply::Text(text) => safe(&text).into_owned(),
        Reply::Raw(text) => text,
        Reply::Json(value) => json_text(&value),
        Reply::Printed => String::new(),
        Reply::Exit(code, reply) => return (code, rendered(*reply).1),
    };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    (0, text)
}

pub fn error_text(error: &Refusal) -> String {
    format!("ERROR: {}\nhint: {}\n", hanging(&error.message, 2), line(&error.hint))
}

fn print(reply: Reply) -> io::Result<u8> {
    let (code, text) = rendered(reply);
    match io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(code),
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

pub fn finish(outcome: Result<Reply>, json: bool, notices: &[String]) -> ExitCode {
    let printed = outcome.and_then(|reply| {
        print(reply).map_err(|error| anyhow::Error::new(error).context("cannot write the answer to stdout"))
    });
    // With stderr closed there is nowhere left to report to.
    let mut stderr = io::stderr().lock();
    for notice in notices {
        let _ = writeln!(stderr, "note: {}", line(notice));
    }
    let error = match printed {
        Ok(code) => return code.into(),
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => return ExitCode::SUCCESS,
        Err(error) => Refusal::of(&error),
    };
    if !json || print(Reply::Json(json!({ "error": error }))).is_err() {
        let _ = write!(stderr, "{}", error_text(&error));
    }
    ExitCode::FAILURE
}
