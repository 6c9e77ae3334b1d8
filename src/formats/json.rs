//! The objects of a JSON array or of JSON Lines, one at a time, each with its line.

use std::io::{self, BufRead, Read};

use anyhow::Result;
use serde::Deserialize;

use super::malformed;
use super::object::Fields;

pub struct Objects<R> {
    text: Counted<R>,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    ArrayStart,
    AfterItem,
    AfterComma,
}

struct Counted<R> {
    inner: R,
    line: usize,
}

impl<R: BufRead> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.line += buffer[..count]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count();
        Ok(count)
    }
}

impl<R: BufRead> Objects<R> {
    pub fn new(inner: R) -> Self {
        Objects {
            text: Counted { inner, line: 1 },
            place: Place::Outside,
        }
    }

    pub fn next(&mut self) -> Result<Option<(usize, Fields)>> {
        use Place::{AfterComma, AfterItem, ArrayStart, Outside};
        loop {
            let line = self.text.line;
            let fault = |why: &str| malformed(format!("line {line}: {why}"));
            let ahead = self
                .text
                .inner
                .fill_buf()
                .map_err(|error| fault(&error.to_string()))?;
            self.place = match (ahead.first(), self.place) {
                (None, Outside) => return Ok(None),
                (None, _) => return Err(fault("the file ends before its closing ]")),
                (Some(byte), place) if byte.is_ascii_whitespace() => place,
                (Some(b'['), Outside) => ArrayStart,
                (Some(b']'), ArrayStart | AfterItem) => Outside,
                (Some(b','), AfterItem) => AfterComma,
                (Some(_), AfterItem) => return Err(fault("expected , or ] after a record")),
                (Some(b'{'), place) => {
                    self.place = if place == Outside { Outside } else { AfterItem };
                    // The parser reads byte by byte and stops at the closing brace.
                    let parsed = Fields::deserialize(&mut serde_json::Deserializer::from_reader(
                        &mut self.text,
                    ));
                    return parsed
                        .map(|object| Some((line, object)))
                        .map_err(|error| fault(&cause(&error, line)));
                }
                (Some(_), _) => return Err(fault("expected a JSON object")),
            };
            self.text.read_exact(&mut [0])?;
        }
    }
}

/// The parser's complaint about the record that begins on `line`.
fn cause(error: &serde_json::Error, line: usize) -> String {
    let text = error.to_string();
    let what = match text.split(" at line ").next().unwrap_or("") {
        _ if error.is_eof() => return "the record is cut short".into(),
        "invalid unicode code point" => "the text is not UTF-8",
        what => what,
    };
    match error.line() {
        0 | 1 => format!("{what} (byte {} of the record)", error.column()),
        further => format!("{what} (found on line {})", line + further - 1),
    }
}
