//! The one error that users see: a stable code, the cause, and the next step.

use std::fmt;

/// What scripts match on. The names are part of the JSON contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    NotFound,
    InvalidInput,
    Conflict,
    CannotSelfApprove,
    NoActiveSession,
    DatabaseError,
    GitError,
    IoError,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

pub fn refuse(code: Code, message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    Refusal { code, message: message.into(), hint: hint.into() }.into()
}

pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    refuse(Code::InvalidInput, message, hint)
}

pub fn not_found(message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    refuse(Code::NotFound, message, hint)
}

pub fn conflict(message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    refuse(Code::Conflict, message, hint)
}

/// The candidate that `typed` is most likely a misspelling of.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, candidate), candidate))
        .filter(|(score, _)| *score > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The first few names for a message, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| name.replace(char::is_control, "?")).collect();
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    shown.join(", ") + &more
}
