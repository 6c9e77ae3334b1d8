//! The agent programs that td knows.

use super::values::words;

words!(Harness, "harness", {
    Claude => "claude",
    Codex => "codex",
    Gemini => "gemini",
    Cursor => "cursor",
    OpenCode => "opencode",
});
