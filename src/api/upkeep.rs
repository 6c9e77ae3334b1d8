//! What goes with every transaction.
//!
//! It runs inside the transaction, so it is never lost to a kill and costs no second commit.

use anyhow::Result;

use crate::engine::{Reader, Upkeep, Writer};
use crate::model::ids::TaskId;
use crate::work::handoff::ephemeral;
use crate::work::sessions::lost_claims;
use crate::work::specs::changes;

pub const UPKEEP: Upkeep = Upkeep {
    before_read,
    around_write,
};

fn before_read(r: &Reader) -> Result<()> {
    lost_claims::announce(r).map(drop)
}

fn around_write(w: &Writer, write: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    lost_claims::announce_around(w, write)?;
    ephemeral::sweep(w)?;
    changes::note_touched(w, w.touched().into_iter().map(TaskId))
}
