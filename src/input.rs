//! Text from files and from stdin. Nothing here waits for a person.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;

use crate::model::error::{Reason, invalid, refuse};
use crate::model::values::MAX_TEXT_BYTES;

/// How long a pipe may stay silent before its first byte, and after it.
const FIRST_WAIT: Duration = Duration::from_secs(4);
const LATER_WAIT: Duration = Duration::from_secs(15);

/// UTF-8 without a byte-order mark, from UTF-8 or marked UTF-16. Bad UTF-8 passes through, to be refused.
pub fn decoded<R: Read>(source: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

fn text_of(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = decoded(source)
        .take(MAX_TEXT_BYTES as u64 + 1)
        .read_to_end(&mut bytes);
    read.map_err(|error| unreadable(name, &error))?;
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(refuse(
            Reason::TooLarge,
            format!("{name} is over the limit of 1 MiB"),
            "record the file's path and a summary instead",
        ));
    }
    String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        invalid(
            format!("{name} is not UTF-8 text (byte {at})"),
            "convert it, for example with `iconv -t UTF-8`",
        )
    })
}

pub fn unreadable(name: &str, error: &io::Error) -> anyhow::Error {
    invalid(
        format!("cannot read {name}: {error}"),
        "check the path and its permissions",
    )
}

/// A text file of at most 1 MiB.
pub fn file(path: &Path) -> Result<String> {
    let name = path.display().to_string();
    text_of(
        std::fs::File::open(path).map_err(|error| unreadable(&name, &error))?,
        &name,
    )
}

static STDIN_READ: AtomicBool = AtomicBool::new(false);

pub fn stdin_was_read() -> bool {
    STDIN_READ.load(Ordering::Relaxed)
}

/// All of stdin, up to a little over `limit` bytes; nothing when it is a terminal.
pub fn stdin_bytes(limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if STDIN_READ.swap(true, Ordering::Relaxed) {
        return Err(invalid(
            "stdin is asked for twice",
            "give one of the two as text or as a file",
        ));
    }
    if io::stdin().is_terminal() {
        return Ok(bytes);
    }
    let (sender, chunks) = mpsc::sync_channel(4);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let chunk = match io::stdin().read(&mut buffer) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|count| buffer[..count].to_vec()),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    });
    while bytes.len() <= limit {
        let wait = if bytes.is_empty() {
            FIRST_WAIT
        } else {
            LATER_WAIT
        };
        match chunks.recv_timeout(wait) {
            Ok(chunk) => bytes.extend(chunk.map_err(|error| unreadable("stdin", &error))?),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                return Err(invalid(
                    format!(
                        "stdin was silent for {} seconds and did not end; nothing was stored",
                        wait.as_secs()
                    ),
                    "give the text as an argument, or in a heredoc",
                ));
            }
        }
    }
    Ok(bytes)
}

/// The text on stdin, which may not be blank. `hint` says how else to give it.
pub fn stdin(hint: &str) -> Result<String> {
    // UTF-16 takes up to twice the room.
    let text = text_of(
        &stdin_bytes(MAX_TEXT_BYTES * 2 + 2)?[..],
        "the text on stdin",
    )?;
    if text.trim().is_empty() {
        return Err(invalid("no text was given, and stdin has none", hint));
    }
    Ok(text)
}

/// The text of a file, or of stdin for `-`. A blank one is refused, so that it cannot erase a field.
pub fn file_or_stdin(folder: &Path, path: &Path) -> Result<String> {
    if path == Path::new("-") {
        return stdin("pipe the text in, or name a file");
    }
    let text = file(&folder.join(path))?;
    if text.trim().is_empty() {
        return Err(invalid(
            format!("{} is empty", path.display()),
            "to clear a field, give its flag an empty string",
        ));
    }
    Ok(text)
}
