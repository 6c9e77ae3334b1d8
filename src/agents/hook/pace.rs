//! How often the after-tool hook looks at the worktree.

use std::time::Duration;

use anyhow::Result;

use super::marks::Mark;
use crate::api::Client;
use crate::api::handoff::autosave::SaveInterval;
use crate::model::manifest::Name;

/// Looks that cost more than this are spaced.
const SLOW: Duration = Duration::from_millis(100);
/// Spaced looks take about one part in so many of the agent's time.
const SHARE: u32 = 10;
const LONGEST_REST: Duration = Duration::from_secs(30);
const LONGEST_INTERVAL: Duration = Duration::from_secs(86_400);
/// For how long a slow look is remembered.
const MEMORY: Duration = Duration::from_secs(3600);

pub struct Pace {
    /// What the user has set.
    interval: Option<Duration>,
    rest: Mark,
    was_slow: Mark,
}

impl Pace {
    pub fn of(client: &Client) -> Result<Pace> {
        let interval = client
            .execute(SaveInterval {})?
            .map(|interval| interval.min(LONGEST_INTERVAL));
        Ok(Pace {
            interval,
            rest: Mark::of(client, "rest"),
            was_slow: Mark::of(client, "slow"),
        })
    }

    /// Saving files that a tool has named is cheap anywhere, so only a set interval holds that back.
    pub fn allows(&self, edited: &[Name]) -> bool {
        match self.interval {
            Some(interval) => !self.rest.is_running(interval),
            None => !edited.is_empty() || !self.rest.is_running(LONGEST_REST),
        }
    }

    /// Whether the tools after this look may go unseen.
    pub fn is_spaced(&self) -> bool {
        self.interval.map_or_else(
            || self.was_slow.is_running(MEMORY),
            |interval| !interval.is_zero(),
        )
    }

    /// `cost` is `None` unless every file was looked at. One slow look may be a busy moment, so it takes two to rest.
    pub fn note_look(&self, cost: Option<Duration>) {
        match (self.interval, cost) {
            (Some(interval), _) if !interval.is_zero() => self.rest.set(interval),
            (None, Some(cost)) if cost > SLOW => {
                if self.is_spaced() {
                    self.rest.set((cost * SHARE).min(LONGEST_REST));
                }
                self.was_slow.set(MEMORY);
            }
            (None, Some(_)) => _ = self.was_slow.take(),
            _ => {}
        }
    }
}
