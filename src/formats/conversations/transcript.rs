//! Reading a transcript's file: its new lines, or all of it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::lines::Lines;
use super::{Conversation, See, gemini, opencode};
use crate::input::{decoded, unreadable};
use crate::model::error::invalid;
use crate::model::harness::Harness;
use crate::model::observation::{Call, Observation};

/// A longer line is passed over, and not held in memory.
pub const MOST_LINE_BYTES: u64 = 64 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// Reads the complete lines after byte `from`, and returns where to go on from.
///
/// Of more than `most_bytes` it reads only the end, and on a first reading also the prompts and plans
/// of the beginning. A file that is shorter than `from` has been replaced, and is read from its start.
pub fn read_on(path: &Path, from: u64, most_bytes: u64, see: &mut dyn FnMut(Observation)) -> u64 {
    // A transcript that cannot be read costs only what it would have added.
    read_new(path, from, most_bytes, see).unwrap_or(from)
}

fn read_new(path: &Path, from: u64, most_bytes: u64, see: See) -> io::Result<u64> {
    let length = length_of(path)?;
    if length == from {
        return Ok(from);
    }
    let file = File::open(path)?;
    let from = if length < from { 0 } else { from };
    if length - from <= most_bytes {
        return read_range(&file, from..length, see);
    }
    let cut = length - most_bytes;
    let mut tail = BufReader::new(&file);
    tail.seek(SeekFrom::Start(cut - 1))?;
    let start = cut - 1 + tail.take(most_bytes + 1).skip_until(b'\n')? as u64;
    if from == 0 {
        read_beginning(&file, start.min(most_bytes / 2), see)?;
    }
    read_range(&file, start..length, see)
}

/// It fails for anything but a regular file, since opening a pipe would wait for a writer.
fn length_of(path: &Path) -> io::Result<u64> {
    let file = fs::metadata(path)?;
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(file.len())
}

fn read_beginning(file: &File, end: u64, see: See) -> io::Result<u64> {
    let mut plans = HashSet::new();
    read_range(file, 0..end, &mut |observation| {
        let is_lasting = match &observation {
            Observation::Prompt(_) => true,
            Observation::Called {
                id,
                call: Call::Plan(_),
            } => plans.insert(id.clone()),
            Observation::Returned { id, .. } => plans.remove(id),
            _ => false,
        };
        if is_lasting {
            see(observation);
        }
    })
}

fn read_range(mut file: &File, range: Range<u64>, see: See) -> io::Result<u64> {
    file.seek(SeekFrom::Start(range.start))?;
    let source = BufReader::with_capacity(BUFFER_BYTES, file.take(range.end - range.start));
    let mut lines = Lines::default();
    let read = read_lines(source, &mut lines, see);
    lines.flush(see);
    Ok(range.start + read.complete_bytes)
}

struct Progress {
    complete_bytes: u64,
    /// What follows the last line's end.
    rest: Vec<u8>,
}

/// An error ends the reading as the end of the file does, so that what came before it counts.
fn read_lines(mut source: impl BufRead, lines: &mut Lines, see: See) -> Progress {
    let mut complete_bytes = 0;
    let mut line = Vec::new();
    while let Ok(length) = source
        .by_ref()
        .take(MOST_LINE_BYTES)
        .read_until(b'\n', &mut line)
    {
        if line.ends_with(b"\n") {
            lines.read(&line, see);
        } else if (length as u64) < MOST_LINE_BYTES {
            break;
        }
        complete_bytes += length as u64;
        line.clear();
    }
    Progress {
        complete_bytes,
        rest: line,
    }
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

pub fn open(path: &Path) -> io::Result<impl BufRead + use<>> {
    length_of(path)?;
    let file = File::open(path)?;
    let source: Box<dyn Read> = if is_compressed(path) {
        Box::new(zstd::Decoder::new(file)?)
    } else {
        Box::new(file)
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, decoded(source)))
}

/// The whole conversation in a transcript of any harness, or in the output of `opencode export`.
pub fn at_path(path: &Path) -> Result<Conversation> {
    let name = path.display().to_string();
    let source = open(path).map_err(|error| unreadable(&name, &error))?;
    of_lines(path, source)
        .or_else(|| of_opencode_export(path))
        .or_else(|| of_gemini_document(path))
        .filter(|conversation| !conversation.observations.is_empty())
        .ok_or_else(|| {
            invalid(
                format!("{name} holds no conversation that td can read"),
                "give a transcript of Claude Code, Codex, Gemini CLI or Cursor, or the output of `opencode export`",
            )
        })
}

fn of_lines(path: &Path, source: impl BufRead) -> Option<Conversation> {
    let mut observations = Vec::new();
    let see: See = &mut |observation| observations.push(observation);
    let mut lines = Lines::default();
    let read = read_lines(source, &mut lines, see);
    let mut read_to = read.complete_bytes;
    if serde_json::from_slice::<IgnoredAny>(&read.rest).is_ok() {
        lines.read(&read.rest, see);
        read_to += read.rest.len() as u64;
    }
    lines.flush(see);
    lines.see_running(see);
    if observations.is_empty() {
        return None;
    }
    // A place in a text that was unpacked or decoded is no place in its file.
    let text_bytes = read.complete_bytes + read.rest.len() as u64;
    let can_follow = !is_compressed(path) && length_of(path).ok() == Some(text_bytes);
    Some(Conversation {
        harness: lines.harness?,
        id: lines.id.unwrap_or_else(|| stem(path)),
        transcript: can_follow.then(|| path.into()),
        read_to: if can_follow { read_to } else { 0 },
        observations,
    })
}

pub fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// None if the file is not one JSON value of that shape.
fn document<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_reader(open(path).ok()?).ok()
}

fn of_opencode_export(path: &Path) -> Option<Conversation> {
    #[derive(Deserialize)]
    struct Export {
        info: Session,
        messages: Vec<opencode::Message>,
    }
    #[derive(Deserialize)]
    struct Session {
        id: String,
    }
    let export: Export = document(path)?;
    Some(opencode::conversation(export.info.id, export.messages))
}

fn of_gemini_document(path: &Path) -> Option<Conversation> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Chat {
        session_id: String,
        messages: Vec<gemini::Message>,
    }
    let chat: Chat = document(path)?;
    let mut observations = Vec::new();
    let see: See = &mut |observation| observations.push(observation);
    let mut reader = gemini::Reader::default();
    for message in chat.messages {
        reader.message(message, see);
        reader.flush(see);
    }
    reader.see_running(see);
    Some(Conversation {
        harness: Harness::Gemini,
        id: chat.session_id,
        transcript: None,
        read_to: 0,
        observations,
    })
}
