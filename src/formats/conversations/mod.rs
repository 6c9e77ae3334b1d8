//! Agents' conversations as observations, from hooks' payloads and from transcripts.
//!
//! No harness promises these shapes, so whatever is not understood is passed over without an error.

mod calls;
mod claude;
mod codex;
mod cursor;
mod find;
mod gemini;
mod lines;
mod noise;
mod opencode;
mod payload;
#[cfg(test)]
mod tests;
mod transcript;

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::harness::Harness;
use crate::model::observation::Observation;

pub use find::newest;
pub use payload::{of_payload, window_of};
pub use transcript::{at_path, read_on};

#[derive(Debug)]
pub struct Conversation {
    pub harness: Harness,
    /// What the harness's hooks send as `session_id`.
    pub id: String,
    /// The file that `read_on` can follow from `read_to`, if there is one.
    pub transcript: Option<PathBuf>,
    pub read_to: u64,
    pub observations: Vec<Observation>,
}

/// Takes each observation, in the conversation's order.
type See<'a> = &'a mut dyn FnMut(Observation);

/// For a key whose change of shape must not cost the rest of its line.
fn if_understood<'de, D, T>(source: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    Ok(T::deserialize(Value::deserialize(source)?).ok())
}

/// The first of these keys that holds a text.
fn text_at<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter()
        .find_map(|key| object[key].as_str().filter(|text| !text.is_empty()))
}

/// The words of a content, which is a text or a list of parts. Reasoning is left out.
fn words_of(content: &Value, separator: &str) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            let texts: Vec<_> = parts
                .iter()
                .filter(|part| part["thought"] != true)
                .filter_map(|part| part.as_str().or(part["text"].as_str()))
                .collect();
            texts.join(separator)
        }
        part => part["text"].as_str().unwrap_or("").into(),
    }
}

fn see_prompt(text: &str, see: See) {
    if let Some(prompt) = noise::prompt(text) {
        see(Observation::Prompt(prompt));
    }
}

fn see_said(text: &str, see: See) {
    if !text.trim().is_empty() {
        see(Observation::Said(text.trim().into()));
    }
}

/// A service's error in a word. The words are those of Claude Code's `StopFailure`.
fn failure(error: &str) -> Observation {
    const CAUSES: [(&str, &[&str]); 5] = [
        (
            "billing_error",
            &["billing", "credit balance", "insufficient quota"],
        ),
        (
            "rate_limit",
            &[
                "429",
                "rate limit",
                "usage limit",
                "quota",
                "resource exhausted",
                "too many requests",
                "hit your limit",
            ],
        ),
        ("overloaded", &["overloaded", "529", "503"]),
        (
            "authentication_failed",
            &[
                "401",
                "unauthorized",
                "authentication",
                "autherror",
                "api key",
            ],
        ),
        (
            "context_full",
            &["context window", "contextoverflow", "prompt is too long"],
        ),
    ];
    let error = error.to_ascii_lowercase().replace('_', " ");
    // A status counts only as a whole word, since a request's id can hold any digits.
    let has = |sign: &&str| match sign.parse::<u16>() {
        Ok(_) => error
            .split(|c: char| !c.is_ascii_alphanumeric())
            .any(|word| word == *sign),
        Err(_) => error.contains(sign),
    };
    let known = CAUSES.iter().find(|(_, signs)| signs.iter().any(has));
    Observation::Failed(known.map_or("api_error", |(cause, _)| cause).into())
}
