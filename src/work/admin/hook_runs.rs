//! When each harness's hook last ran. It is the time of an empty file beside the store.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::engine::App;
use crate::model::harness::Harness;
use crate::model::time::Time;

/// Runs within so many seconds of the recorded one are not recorded.
const PRECISION: i64 = 60;

fn file(app: &App, harness: Harness) -> PathBuf {
    app.home.local.join(format!("td.ran-{harness}"))
}

/// A file that cannot be read counts as none.
pub fn last(app: &App, harness: Harness) -> Option<Time> {
    let time = fs::metadata(file(app, harness)).and_then(|file| file.modified());
    time.ok().map(Time::from)
}

pub fn note(app: &App, harness: Harness) -> Result<()> {
    let now = app.env.time();
    if last(app, harness).is_some_and(|last| (0..PRECISION).contains(&now.seconds_since(last))) {
        return Ok(());
    }
    Ok(fs::File::create(file(app, harness))?.set_modified(now.utc().into())?)
}
