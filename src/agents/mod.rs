//! Coding agents' harnesses: their hooks, and setting them up.

pub mod hook;
pub mod setup;

use crate::model::values::words;

words!(Harness, "harness", {
    Claude => "claude",
    Codex => "codex",
    Gemini => "gemini",
    Cursor => "cursor",
    OpenCode => "opencode",
});
