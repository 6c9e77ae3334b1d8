//! How far a conversation has been followed. Its payloads and its transcript tell much of it twice.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::harness::Harness;
use super::ids::{self, SessionId};
use super::observation::{Observation, Usage};
use super::session::Process;
use super::time::Time;

/// How full the context is, in percent, when the agent is asked to hand off. Claude Code compacts soon after.
const FULL_CONTEXT: u64 = 80;
const SPENT_ALLOWANCE: u8 = 90;
/// How many things that were seen are remembered.
const MEMORY: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Followed {
    /// The worktree that it was last seen in.
    pub root: PathBuf,
    pub transcript: Option<PathBuf>,
    /// The transcript's first byte that has not been read.
    pub read_to: u64,
    pub process: Option<Process>,
    /// The session that it last had work in hand as.
    pub session: Option<SessionId>,
    pub baseline: Option<Baseline>,
    /// A text has been erased since it was first followed, so nothing before `read_to` is read again.
    pub is_sealed: bool,
    /// What it has spent since it last had work in hand to put that down to.
    pub uncredited: Tokens,
    pub window: Option<u64>,
    pub turn_began_at: Time,
    /// A tool has run since the last turn ended.
    pub is_mid_turn: bool,
    last_answer: Usage,
    allowance: u8,
    has_asked_about_context: bool,
    has_asked_about_allowance: bool,
    /// Digests of the calls that have returned.
    returned: Vec<u64>,
    /// Digests of the texts that a payload gave, and the transcript has yet to.
    unconfirmed: Vec<u64>,
}

/// The worktree before a conversation changed anything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub commit: String,
    /// Each with a stamp of its size and time.
    pub dirty: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    /// Cached or not.
    pub input: u64,
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Tokens) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Payload,
    Transcript,
}

/// What is nearly spent, and how many percent of it are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortage {
    Context(u64),
    Allowance(u8),
}

fn digest(text: &str) -> u64 {
    ids::derived(text).as_u64_pair().0
}

fn remember(digests: &mut Vec<u64>, text: &str) {
    digests.push(digest(text));
    digests.drain(..digests.len().saturating_sub(MEMORY));
}

impl Followed {
    /// Takes note of an observation, and says whether it is new.
    pub fn admit(&mut self, observation: &Observation, source: Source) -> bool {
        match observation {
            Observation::Prompt(text) | Observation::Said(text) => {
                return self.admit_text(text, source);
            }
            Observation::Called { id, .. } => return !self.has_returned(id),
            Observation::Returned { id, .. } if self.has_returned(id) => return false,
            Observation::Returned { id, .. } if !id.is_empty() => remember(&mut self.returned, id),
            Observation::Answered(usage) => self.count(usage),
            Observation::Allowance(percent) => {
                self.allowance = *percent;
                self.has_asked_about_allowance &= *percent >= SPENT_ALLOWANCE;
            }
            Observation::Compacted => {
                self.last_answer = Usage::default();
                self.has_asked_about_context = false;
            }
            Observation::Returned { .. } | Observation::Failed(_) => {}
        }
        true
    }

    fn has_returned(&self, id: &str) -> bool {
        self.returned.contains(&digest(id))
    }

    fn admit_text(&mut self, text: &str, source: Source) -> bool {
        if source == Source::Payload {
            remember(&mut self.unconfirmed, text);
            return true;
        }
        let seen = self
            .unconfirmed
            .iter()
            .position(|known| *known == digest(text));
        seen.map(|place| self.unconfirmed.remove(place)).is_none()
    }

    fn count(&mut self, usage: &Usage) {
        let is_repeat = !usage.id.is_empty() && usage.id == self.last_answer.id;
        let counted = if is_repeat {
            std::mem::take(&mut self.last_answer)
        } else {
            Usage::default()
        };
        self.uncredited += Tokens {
            input: usage.input.saturating_sub(counted.input),
            output: usage.output.saturating_sub(counted.output),
        };
        self.window = usage.window.or(self.window);
        self.last_answer = usage.clone();
    }

    /// Each shortage is given once, until a compaction or a new allowance has ended it.
    pub fn take_shortage(&mut self, harness: Harness) -> Option<Shortage> {
        if self.allowance >= SPENT_ALLOWANCE
            && !std::mem::replace(&mut self.has_asked_about_allowance, true)
        {
            return Some(Shortage::Allowance(self.allowance));
        }
        let used = self
            .last_answer
            .input
            .saturating_add(self.last_answer.output);
        let percent = used
            .saturating_mul(100)
            .checked_div(self.window.or(usual_window(harness, used))?)?;
        let is_new =
            percent >= FULL_CONTEXT && !std::mem::replace(&mut self.has_asked_about_context, true);
        is_new.then_some(Shortage::Context(percent.min(100)))
    }
}

/// For the harnesses that may not say. Claude's models have one of two sizes.
fn usual_window(harness: Harness, used: u64) -> Option<u64> {
    match harness {
        Harness::Claude if used <= 200_000 => Some(200_000),
        Harness::Claude | Harness::Gemini => Some(1_000_000),
        Harness::Codex | Harness::Cursor | Harness::OpenCode => None,
    }
}
