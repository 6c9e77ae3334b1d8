//! The objects of a JSON array or of JSON Lines, one at a time, each with its line.

use std::io::BufRead;

use anyhow::Result;

use super::object::Fields;
use super::{malformed, within};
use crate::model::error::{Reason, refuse};

/// What one record may hold. They keep its reading within memory, and its events within what a sync can carry.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bytes: usize,
    values: usize,
    depth: usize,
}

impl Limits {
    pub const RECORD: Limits = Limits {
        bytes: 16 << 20,
        values: 500_000,
        depth: 64,
    };
    /// td's own export wraps what a record held, and adds its own keys.
    pub const EXPORT: Limits = Limits {
        bytes: 24 << 20,
        values: 600_000,
        depth: 68,
    };
    /// An event wraps a record, and a line of that export may hold a packed file.
    pub const EVENT: Limits = Limits {
        bytes: 48 << 20,
        values: 2_000_000,
        depth: 127,
    };

    pub fn too_large(self) -> anyhow::Error {
        too_much(format!("is over {} MiB", self.bytes >> 20))
    }
}

fn too_much(what: String) -> anyhow::Error {
    refuse(
        Reason::TooLarge,
        format!("the record {what}"),
        "shorten or remove that record, and try again",
    )
}

pub struct Objects<R> {
    text: R,
    line: usize,
    limits: Limits,
    place: Place,
}

/// An object whose extent is known, and which another thread can parse.
pub struct Unparsed {
    pub line: usize,
    pub bytes: Vec<u8>,
}

impl Unparsed {
    pub fn parse(&self) -> Result<Fields> {
        serde_json::from_slice(&self.bytes).map_err(|error| {
            within(
                &format!("line {}", self.line),
                malformed(cause(&error, self.line)),
            )
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    ArrayStart,
    AfterItem,
    AfterComma,
}

/// How far a record has been read.
#[derive(Default)]
struct Extent {
    depth: usize,
    values: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Extent {
    /// Says whether the byte ends the record, or shows that it cannot be parsed.
    fn take(&mut self, byte: u8) -> bool {
        match byte {
            b'\n' if self.in_string => return true,
            _ if self.after_backslash => self.after_backslash = false,
            b'"' => self.in_string = !self.in_string,
            b'\\' if self.in_string => self.after_backslash = true,
            _ if self.in_string => {}
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth -= 1,
            b',' => self.values += 1,
            _ => {}
        }
        self.depth == 0
    }
}

impl<R: BufRead> Objects<R> {
    pub fn new(text: R, limits: Limits) -> Self {
        Objects {
            text,
            line: 1,
            limits,
            place: Place::Outside,
        }
    }

    /// The bytes of the object that comes next. Its extent is found first, so that too large a one is never parsed.
    fn object(&mut self) -> Result<Vec<u8>> {
        let Limits {
            bytes,
            values,
            depth,
        } = self.limits;
        let first_line = self.line;
        let mut record = Vec::new();
        let mut extent = Extent::default();
        let mut has_ended = false;
        while !has_ended
            && record.len() <= bytes
            && extent.values <= values
            && extent.depth <= depth
        {
            let ahead = self
                .text
                .fill_buf()
                .map_err(|error| malformed(error.to_string()))?;
            let end = ahead
                .iter()
                .position(|byte| extent.take(*byte) || extent.depth > depth);
            has_ended = ahead.is_empty() || (end.is_some() && extent.depth <= depth);
            let count = end.map_or(ahead.len(), |end| end + 1);
            record.extend_from_slice(&ahead[..count]);
            self.text.consume(count);
        }
        // A record that lacks its closing brace runs on into the others, and that is the fault to name.
        let parse_error = |error: serde_json::Error| malformed(cause(&error, first_line));
        let broken = || {
            let beginning = &record[..record.len().min(1 << 20)];
            serde_json::from_slice::<serde::de::IgnoredAny>(beginning)
                .err()
                .filter(|error| !error.is_eof())
        };
        let excess = if record.len() > bytes {
            Some(self.limits.too_large())
        } else if extent.values > values {
            Some(too_much(format!("has over {values} values")))
        } else {
            (extent.depth > depth).then(|| too_much(format!("is nested over {depth} deep")))
        };
        if let Some(excess) = excess {
            return Err(broken().map_or(excess, parse_error));
        }
        self.line += record.iter().filter(|byte| **byte == b'\n').count();
        Ok(record)
    }

    pub fn next(&mut self) -> Result<Option<(usize, Fields)>> {
        let parsed = |object: Unparsed| Ok((object.line, object.parse()?));
        self.next_unparsed()?.map(parsed).transpose()
    }

    pub fn next_unparsed(&mut self) -> Result<Option<Unparsed>> {
        use Place::{AfterComma, AfterItem, ArrayStart, Outside};
        loop {
            let line = self.line;
            let fault = |why: &str| malformed(format!("line {line}: {why}"));
            let ahead = self
                .text
                .fill_buf()
                .map_err(|error| fault(&error.to_string()))?;
            self.line += usize::from(ahead.first() == Some(&b'\n'));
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
                    let bytes = self
                        .object()
                        .map_err(|error| within(&format!("line {line}"), error))?;
                    return Ok(Some(Unparsed { line, bytes }));
                }
                (Some(_), _) => return Err(fault("expected a JSON object")),
            };
            self.text.consume(1);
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
