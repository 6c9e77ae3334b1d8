//! What a command answers, and the one place where answers and errors are printed.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::{Client, Operation, Streaming};
use crate::model::error::Refusal;
use crate::view::AsText;
use crate::view::rows::Terminal;
use crate::view::text::{error_text, json_text, line, safe};

pub struct Ctx {
    pub client: Client,
    pub json: bool,
}

impl std::ops::Deref for Ctx {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// What `--json` prints when a command fails.
#[derive(Serialize, JsonSchema)]
pub struct Failure<'a> {
    error: &'a Refusal,
}

pub enum Reply {
    Text(String),
    /// Printed as it is: styled text whose parts are already safe, or a document.
    Raw(String),

    /// The answer was streamed, or there is none.
    Printed,
    /// An answer that also means failure, as when a check finds something.
    Exit(u8, Box<Reply>),
}

impl Reply {
    pub fn json(response: &impl Serialize) -> Result<Reply> {
        json_text(response).map(Reply::Raw)
    }
    /// An array with an item on each line, as `Ctx::stream_json` prints one.
    pub fn json_rows(items: &[impl Serialize]) -> Result<Reply> {
        let rows = items.iter().map(json_text).collect::<Result<Vec<_>>>()?;
        Ok(Reply::Raw(format!("[{}]", rows.join(",\n"))))
    }

    /// A file or a patch. A pipe gets it exactly, and a terminal as text that is safe.
    pub fn bytes(bytes: &[u8]) -> Result<Reply> {
        if io::stdout().is_terminal() {
            return Ok(Reply::Text(String::from_utf8_lossy(bytes).into()));
        }
        let mut out = io::stdout().lock();
        out.write_all(bytes)?;
        out.flush()?;
        Ok(Reply::Printed)
    }

    pub fn failing_if(self, failed: bool) -> Reply {
        if failed {
            Reply::Exit(1, Box::new(self))
        } else {
            self
        }
    }
}

impl Ctx {
    /// Runs an operation, and gives its response in the form that was asked for.
    pub fn answer<O: Operation<Response: Serialize + AsText>>(&self, request: O) -> Result<Reply> {
        self.show(&self.execute(request)?, AsText::text)
    }

    /// A response as JSON, or else as what `text` makes of it.
    pub fn show<T: Serialize>(
        &self,
        response: &T,
        text: impl FnOnce(&T) -> String,
    ) -> Result<Reply> {
        if self.json {
            Reply::json(response)
        } else {
            Ok(Reply::Text(text(response)))
        }
    }

    /// Prints a JSON array as its items come, so that its length costs no memory.
    pub fn stream_json<S: Streaming<Item: Serialize>>(&self, request: S) -> Result<S::End> {
        let mut out = BufWriter::new(io::stdout().lock());
        let mut is_first = true;
        let end = self.stream(request, |item| {
            let separator = if std::mem::take(&mut is_first) {
                "["
            } else {
                ",\n"
            };
            Ok(write!(out, "{separator}{}", json_text(&item)?)?)
        })?;
        writeln!(out, "{}]", if is_first { "[" } else { "" })?;
        out.flush()?;
        Ok(end)
    }

    /// The width of the terminal, if stdout is one.
    pub fn width(&self) -> Option<u16> {
        let columns = || {
            ratatui::crossterm::terminal::window_size()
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
        self.width().map(|width| Terminal {
            width,
            colour: self.colour(),
        })
    }

    /// A table whose every text has been made safe. Its colours must stay.
    pub fn table(&self, text: String) -> Reply {
        if self.colour() {
            Reply::Raw(text)
        } else {
            Reply::Text(text)
        }
    }
}

/// An answer's exit code, and its text in whole lines.
pub fn rendered(reply: Reply) -> (u8, String) {
    let mut text = match reply {
        Reply::Text(text) => safe(&text).into_owned(),
        Reply::Raw(text) => text,

        Reply::Printed => String::new(),
        Reply::Exit(code, reply) => return (code, rendered(*reply).1),
    };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    (0, text)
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
        print(reply)
            .map_err(|error| anyhow::Error::new(error).context("cannot write the answer to stdout"))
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
    let is_printed =
        json && Reply::json(&Failure { error: &error }).is_ok_and(|reply| print(reply).is_ok());
    if !is_printed {
        let _ = write!(stderr, "{}", error_text(&error));
    }
    ExitCode::FAILURE
}
