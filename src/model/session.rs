//! A session is one stretch of work by one caller.

use serde::{Deserialize, Serialize};

/// Who is running the command, as far as the environment tells.
#[derive(Clone, Debug)]
pub struct Caller {
    /// Selects the session. It may hold paths and process ids, so it stays on this machine.
    pub key: String,
    /// The same for every session, branch and worktree of one agent or person.
    pub actor: String,
    /// `claude-code`, `terminal`, `explicit_alice` and so on.
    pub agent: String,
    /// Whether other agents may have this very key, as subagents share their parent's.
    pub shared: bool,
}

/// The name that `TD_SESSION_ID` gave an agent, if that is how it is known.
pub fn chosen_name(agent: &str) -> Option<&str> {
    agent.strip_prefix("explicit_")
}

/// A process, named so that neither a reused id nor another machine's can be taken for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
    /// The boot and the PID namespace.
    pub realm: String,
}

/// A log entry that only its session sees.
pub struct Ephemeral {
    pub at: super::time::Time,
    pub category: String,
    pub text: String,
}
