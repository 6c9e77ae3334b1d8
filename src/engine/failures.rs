//! A local log of the writes and hooks that failed. It is a file beside the store, since the store may be the cause.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::redactor::Redactor;
use super::{App, session};
use crate::model::time::Time;
use crate::store::{self, Store};

const FILE_NAME: &str = "td.errors.jsonl";
/// Past this size the older half is dropped.
const MOST_BYTES: u64 = 256 << 10;

#[derive(Serialize, JsonSchema, Deserialize)]
#[schemars(rename = "FailedCommand")]
pub struct Failure {
    pub ts: Time,
    /// The command's name. Its arguments may hold secrets, and are not kept.
    pub args: Vec<String>,
    pub error: String,
    pub session: String,
}

fn path(app: &App) -> PathBuf {
    app.home.local.join(FILE_NAME)
}

/// Every error here is ignored, since it must not hide the one being recorded.
pub fn record(app: &App, command: &[String], error: &str) {
    if !app.home.local.join(store::FILE_NAME).exists() {
        return;
    }
    // A message can quote a title, and this file is plain.
    let is_encrypted = app.store().ok().flatten().is_some_and(Store::is_encrypted);
    let error = if is_encrypted {
        "not kept, since the store is encrypted".into()
    } else {
        app.redacted(error)
    };
    let session = app
        .read(session::own)
        .map(|session| session.name)
        .unwrap_or_default();
    record_in(&app.home.local, app.env.time(), command, &error, session);
}

/// As `record`, without opening the store in `folder`.
pub fn record_in(folder: &Path, ts: Time, command: &[String], error: &str, session: String) {
    let path = folder.join(FILE_NAME);
    let failure = Failure {
        ts,
        args: command.into(),
        error: Redactor::default().text(error).chars().take(400).collect(),
        session,
    };
    if fs::metadata(&path).is_ok_and(|file| file.len() > MOST_BYTES) {
        let old = fs::read_to_string(&path).unwrap_or_default();
        let _ = fs::write(
            &path,
            old.split_inclusive('\n')
                .skip(old.lines().count() / 2)
                .collect::<String>(),
        );
    }
    let line = serde_json::to_string(&failure).unwrap_or_default() + "\n";
    let _ = fs::OpenOptions::new()
        .append(true)
        .create(true)
        .open(path)
        .and_then(|mut log| log.write_all(line.as_bytes()));
}

/// Newest first.
pub fn all(app: &App) -> Vec<Failure> {
    let log = fs::read(path(app)).unwrap_or_default();
    String::from_utf8_lossy(&log)
        .lines()
        .rev()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

/// Drops the failures whose message holds something that must go.
pub fn forget(app: &App, must_go: impl Fn(&str) -> bool) -> Result<()> {
    let (gone, kept): (Vec<_>, Vec<_>) = all(app)
        .into_iter()
        .rev()
        .partition(|failure| must_go(&failure.error));
    if gone.is_empty() {
        return Ok(());
    }
    let lines = kept
        .iter()
        .map(|failure| Ok(serde_json::to_string(failure)? + "\n"));
    let path = path(app);
    fs::write(&path, lines.collect::<Result<String>>()?)
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn clear(app: &App) -> Result<()> {
    let path = path(app);
    if path.exists() {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    } else {
        Ok(())
    }
}
