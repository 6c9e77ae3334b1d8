//! What validating or merging a change finds wrong.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Fails validation and stops an archive.
    Error,
    /// Fails validation.
    Warning,
    /// Passes validation, yet stops an archive.
    Merge,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Problem {
    pub level: Level,
    /// From the change's folder.
    pub path: String,
    pub line: Option<usize>,
    /// The task to fix.
    pub id: Option<String>,
    pub message: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let id = self
            .id
            .as_ref()
            .map(|id| format!("{id} "))
            .unwrap_or_default();
        write!(f, "{id}{}{line}: {}", self.path, self.message)
    }
}
