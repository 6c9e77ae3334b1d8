//! What goes with every write.
//!
//! It runs inside the transaction, so it is never lost to a kill and costs no second commit.

use anyhow::Result;

use crate::engine::{Upkeep, Writer};
use crate::model::ids::TaskId;
use crate::work::code::tracks;
use crate::work::handoff::ephemeral;
use crate::work::specs::{changes, spec_folders};

pub const UPKEEP: Upkeep = after_write;

fn after_write(w: &Writer) -> Result<()> {
    ephemeral::sweep(w)?;
    tracks::note_sightings(w)?;
    spec_folders::ticks::note_touched(w)?;
    changes::note_touched(w, w.touched().into_iter().map(TaskId))
}
