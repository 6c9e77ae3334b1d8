//! Reading other trackers' files, our own exports, plans and agents' conversations. Nothing here writes.

mod beads;
pub mod conversations;
pub mod github;
mod go;
mod go_store;
pub mod item;
mod json;
pub mod markdown;
mod object;
pub mod plan;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use item::Item;
use json::{Limits, Objects};
use object::{Fields, Object};
use serde_json::Value;

use crate::input::{self, unreadable};
use crate::meter::Meter;
use crate::model::blob::{Blob, BlobLine};
use crate::model::error::{Reason, invalid, refuse, reword};
use crate::model::event::Event;
use crate::model::shell;
use crate::model::values::words;
use crate::relay::relay;

words!(Format, "format to import", {
    GoStore => "go_store",
    Export => "json",
    Markdown => "md" | "markdown",
    Events => "events",
    Beads => "beads",
    Github => "github" | "gh",
});

/// Stdin is held in memory while it arrives.
const STDIN_LIMIT: usize = 64 << 20;
/// Counters beyond this are no replica's, and would leave a clock no room to advance.
const COUNTER_LIMIT: i64 = 1 << 60;

const RECORDS_TO_RECOGNISE: usize = 50;

/// Takes each item of a source.
pub type Sink<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

/// Something to import, which can be read more than once.
pub struct Source {
    pub format: Format,
    name: String,
    path: PathBuf,
    /// The copy of a pipe, removed when dropped.
    _spool: Option<tempfile::TempPath>,
}

impl Source {
    /// Opens a file, a tracker's folder or, for `-`, stdin.
    pub fn open(folder: &Path, typed: &Path, format: Option<Format>) -> Result<Source> {
        let is_stdin = typed == Path::new("-");
        let name = if is_stdin {
            "stdin".into()
        } else {
            typed.display().to_string()
        };
        let mut path = folder.join(typed);
        let mut spool = None;
        if is_stdin {
            let bytes = input::stdin_bytes(STDIN_LIMIT)?;
            if bytes.len() > STDIN_LIMIT {
                return Err(refuse(
                    Reason::TooLarge,
                    "stdin is over 64 MiB",
                    "save it to a file, and import that",
                ));
            }
            spool = Some(spooled(&bytes[..])?);
        } else if path.is_dir() {
            path = file_in(&path, &name)?;
        } else if !path.is_file() {
            spool = Some(spooled(
                File::open(&path).map_err(|error| unreadable(&name, &error))?,
            )?);
        }
        let path = spool.as_deref().map_or(path, Path::to_path_buf);
        let mut source = Source {
            format: Format::Export,
            name,
            path,
            _spool: spool,
        };
        source.format = match format {
            // The Go td's `--format json` says only that the file is not Markdown.
            Some(Format::Export) => match source.recognise() {
                // Whatever is wrong with the file, reading it as an export will say so.
                Ok(Format::Markdown) | Err(_) => Format::Export,
                Ok(found) => found,
            },
            Some(format) => format,
            None => source.recognise()?,
        };
        Ok(source)
    }

    fn file(&self) -> Result<File> {
        File::open(&self.path).map_err(|error| unreadable(&self.name, &error))
    }

    fn text(&self) -> Result<impl BufRead> {
        Ok(text_of(self.file()?))
    }

    fn recognise(&self) -> Result<Format> {
        let mut head = Vec::new();
        self.text()?
            .take(1 << 16)
            .read_to_end(&mut head)
            .map_err(|error| unreadable(&self.name, &error))?;
        if head.starts_with(b"SQLite format 3\0") {
            return Ok(Format::GoStore);
        }
        let unknown = |what: &str| {
            invalid(
                format!("{} {what}; nothing was imported", self.name),
                "give a .todos folder, a td export, a beads issues.jsonl or the output of `gh issue list --json`",
            )
        };
        let is_a_plan = || {
            invalid(
                format!(
                    "{} is a plan, not a tracker's export; nothing was imported",
                    self.name
                ),
                format!(
                    "run `td apply {}`",
                    if self.name == "stdin" {
                        "-".into()
                    } else {
                        shell::word(&self.name)
                    }
                ),
            )
        };
        match head.trim_ascii_start().first() {
            None => return Err(unknown("is empty")),
            Some(b'[' | b'{') => {}
            Some(_) if markdown::is_export(&String::from_utf8_lossy(&head)) => {
                return Ok(Format::Markdown);
            }
            Some(_) if plan::has_items(&String::from_utf8_lossy(&head)) => return Err(is_a_plan()),
            Some(_) if markdown::has_headings(&String::from_utf8_lossy(&head)) => {
                return Err(invalid(
                    format!(
                        "{} has headings, but no fields of a task; nothing was imported",
                        self.name
                    ),
                    "add `--format md` to make a task of each `## heading`",
                ));
            }
            Some(_) => return Err(unknown("line 1: this is not a format that td reads")),
        }
        let mut objects = Objects::new(self.text()?, Limits::EVENT);
        let Some((line, first)) = objects.next().map_err(|error| self.blame(error))? else {
            return Ok(Format::Export);
        };
        let format = format_of(&first);
        // A plan's first tasks may have only titles. What is wrong further on, reading it will say.
        let later = std::iter::from_fn(|| objects.next().ok().flatten().map(|(_, record)| record));
        if format == Some(Format::Beads)
            && plan::are_items([first].into_iter().chain(later).take(RECORDS_TO_RECOGNISE))
        {
            return Err(is_a_plan());
        }
        format.ok_or_else(|| unknown(&format!("line {line}: this is not a record that td knows")))
    }

    /// Gives `sink` every item, and stops at the first that is malformed.
    pub fn read(&self, sink: Sink) -> Result<()> {
        let meter = Meter::of_bytes("Reading records", self.path.metadata()?.len());
        let text = || self.file().map(|file| text_of(meter.reading(file)));
        let convert = match self.format {
            Format::GoStore => {
                return go_store::read(&self.path, sink).map_err(|error| self.blame(error));
            }
            Format::Markdown => {
                return markdown::read(text()?, sink).map_err(|error| self.blame(error));
            }
            Format::Export => go::exported,
            Format::Events => event,
            Format::Beads => beads::line,
            Format::Github => github::issue,
        };
        let limits = match self.format {
            Format::Events => Limits::EVENT,
            Format::Export => Limits::EXPORT,
            _ => Limits::RECORD,
        };
        let mut objects = Objects::new(text()?, limits);
        let on_line = |line: usize| move |error| within(&format!("line {line}"), error);
        relay(
            std::iter::from_fn(|| objects.next_unparsed().transpose()),
            |object| object.bytes.len(),
            |object| {
                let item = convert(Object(object.parse()?)).map_err(on_line(object.line))?;
                anyhow::Ok((object.line, item))
            },
            |converted| {
                let (line, item) = converted?;
                sink(item).map_err(on_line(line))
            },
        )
        .map_err(|error| self.blame(error))
    }

    fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        reword(error, |refusal| {
            refusal.message = format!("{} {refusal}; nothing was imported", self.name)
        })
    }
}

fn text_of(file: impl Read) -> impl BufRead {
    BufReader::with_capacity(1 << 16, input::decoded(file))
}

fn format_of(record: &Fields) -> Option<Format> {
    let has = |keys: &[&str]| keys.iter().any(|key| record.contains_key(*key));
    if has(&["lamport", "replica", "zstd"]) {
        Some(Format::Events)
    } else if has(&["issue_type", "_type"]) {
        Some(Format::Beads)
    } else if has(&["issue", "implementer_session"]) {
        Some(Format::Export)
    } else if has(&["number", "createdAt", "state", "body", "url"]) {
        Some(Format::Github)
    } else {
        has(&["title"]).then_some(Format::Beads)
    }
}

fn event(object: Object) -> Result<Item> {
    if object.0.contains_key("blob") {
        let line = Value::Object(object.0);
        if let Some(capture) = BlobLine::capture_in(&line) {
            return Ok(Item::Capture(Box::new(capture)));
        }
        let blob = Blob::from_json(&line);
        return blob
            .map(Item::Blob)
            .ok_or_else(|| malformed("this blob is not what its hash names"));
    }
    let event: Event = serde_json::from_value(Value::Object(object.0))
        .map_err(|error| malformed(format!("this is not an event: {error}")))?;
    if event.lamport > COUNTER_LIMIT || !(0..=COUNTER_LIMIT).contains(&event.seq) {
        return Err(malformed("its lamport or seq is out of range"));
    }
    Ok(Item::Event(event))
}

/// The file that holds the tasks of a tracker's folder, or of the project around it.
fn file_in(folder: &Path, name: &str) -> Result<PathBuf> {
    let known = [
        "issues.db",
        ".todos/issues.db",
        "issues.jsonl",
        ".beads/issues.jsonl",
        "beads.jsonl",
        ".beads/beads.jsonl",
    ];
    known
        .iter()
        .map(|file| folder.join(file))
        .find(|file| file.is_file())
        .ok_or_else(|| {
            invalid(
                format!("{name} holds no issues.db or issues.jsonl"),
                "name the file to import",
            )
        })
}

fn spooled(mut from: impl Read) -> io::Result<tempfile::TempPath> {
    let mut file = tempfile::NamedTempFile::new()?;
    io::copy(&mut from, &mut file)?;
    file.flush()?;
    Ok(file.into_temp_path())
}

pub fn malformed(why: impl Into<String>) -> anyhow::Error {
    invalid(why, "correct or remove that record, and import again")
}

/// Says where in the source a refusal arose.
fn within(place: &str, error: anyhow::Error) -> anyhow::Error {
    reword(error, |refusal| {
        refusal.message = format!("{place}: {refusal}")
    })
}
