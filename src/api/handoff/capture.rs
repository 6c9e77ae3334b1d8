//! Following an agent's conversation from its hooks.

use anyhow::Result;

use crate::api::{Call, Operation};
use crate::model::harness::Harness;
use crate::work::handoff::capture::{self, loose_work};

pub use crate::work::handoff::capture::{Glimpse, News, Phase};

pub struct Follow<'a> {
    pub glimpse: Glimpse<'a>,
    /// The hook can give the agent a message.
    pub can_ask: bool,
}

impl Operation for Follow<'_> {
    /// `None` when capture is turned off.
    type Response = Option<News>;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<Option<News>> {
        if !call.app.config()?.capture_enabled {
            return Ok(None);
        }
        capture::follow(call.app, &self.glimpse, self.can_ask).map(Some)
    }
}

/// Clears away what earlier conversations left and nobody needs. It runs git.
pub struct Tidy<'a> {
    /// A conversation that has just ended.
    pub ended: Option<(Harness, &'a str)>,
}

impl Operation for Tidy<'_> {
    type Response = ();
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<()> {
        match self.ended {
            Some((harness, conversation)) => {
                capture::forget_if_idle(call.app, harness, conversation)?
            }
            None => capture::forget_idle(call.app)?,
        }
        loose_work::sweep(call.app)
    }
}
