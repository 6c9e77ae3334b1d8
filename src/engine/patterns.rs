//! The user's own patterns for secrets, run so that none can hold a write up.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use regex_lite::Regex;

use crate::model::error::{Reason, refuse};

/// One search is linear, but finding every match can be quadratic, and a large pattern is slow at each byte.
pub const MOST_TIME: Duration = Duration::from_secs(2);
/// No pattern takes long on a shorter text.
const SHORT_BYTES: usize = 256;

#[derive(Clone)]
pub struct Pattern(Arc<Regex>);

impl Pattern {
    pub fn new(pattern: &str) -> Result<Pattern> {
        Regex::new(pattern)
            .map(|regex| Pattern(regex.into()))
            .map_err(|error| {
                refuse(
                    Reason::InvalidSetting,
                    format!("{pattern:?} in redact.patterns is not a regular expression: {error}"),
                    "correct it with `td config set redact.patterns PATTERN`",
                )
            })
    }

    /// The matches that are not empty. `None` when they were not all found in time.
    pub fn matches(&self, text: &str) -> Option<Vec<Range<usize>>> {
        if text.len() <= SHORT_BYTES {
            return Some(
                self.0
                    .find_iter(text)
                    .map(|hit| hit.range())
                    .filter(|hit| !hit.is_empty())
                    .collect(),
            );
        }
        let (regex, text, began) = (self.0.clone(), text.to_owned(), Instant::now());
        let (sender, found) = mpsc::channel();
        // A search cannot be interrupted, so it is left behind, and stops at its next match.
        std::thread::spawn(move || {
            let in_time = regex
                .find_iter(&text)
                .map(|hit| (began.elapsed() < MOST_TIME).then(|| hit.range()));
            sender.send(in_time.collect::<Option<Vec<_>>>())
        });
        let mut hits = found.recv_timeout(MOST_TIME).ok()??;
        hits.retain(|hit| !hit.is_empty());
        Some(hits)
    }

    pub fn too_slow(&self) -> anyhow::Error {
        refuse(
            Reason::InvalidSetting,
            format!(
                "{:?} in redact.patterns took over {} s on this text; nothing was written",
                self.0.as_str(),
                MOST_TIME.as_secs()
            ),
            "make the pattern narrower, with no `.*` and no large repeat; or give a shorter text, or --no-redact",
        )
    }
}
