//! Taking secrets out of what is about to be stored.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use super::patterns::Pattern;
use super::settings::Config;
use crate::model::entry::EntryKind;
use crate::model::erasure::is_structure;
use crate::model::event::{Body, Set};
use crate::model::fields::{self, Property};
use crate::model::footprint::Coded;
use crate::model::rendered::Rendered;
use crate::model::secrets::{self, MARK};

/// The kind of what a pattern from the settings matches.
const CUSTOM: &str = "custom";

#[derive(Default)]
pub struct Redactor {
    off: bool,
    patterns: Vec<Pattern>,
    /// A pattern that ran out of time. From then on every text counts as a secret.
    too_slow: RefCell<Option<Pattern>>,
    removed: RefCell<BTreeSet<&'static str>>,
}

impl Redactor {
    pub fn off() -> Redactor {
        Redactor {
            off: true,
            ..Redactor::default()
        }
    }

    pub fn new(config: &Config) -> Result<Redactor> {
        if !config.redact_enabled {
            return Ok(Redactor::off());
        }
        let patterns = config
            .redact_patterns
            .iter()
            .map(|pattern| Pattern::new(pattern))
            .collect::<Result<_>>()?;
        Ok(Redactor {
            patterns,
            ..Redactor::default()
        })
    }

    /// The kinds removed since the last call.
    pub fn take_removed(&self) -> BTreeSet<&'static str> {
        self.removed.take()
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.clean(text, true)
    }

    /// The kind of a secret in `text`. The built-in formats count even when redaction is off.
    pub fn kind_in(&self, text: &str) -> Option<&'static str> {
        let is_custom = || !self.custom_matches(text).is_empty();
        secrets::find_kind(text).or_else(|| is_custom().then_some(CUSTOM))
    }

    fn custom_matches(&self, text: &str) -> Vec<Range<usize>> {
        let mut hits = Vec::new();
        for pattern in &self.patterns {
            let has_given_up = self.too_slow.borrow().is_some();
            let Some(found) = (!has_given_up).then(|| pattern.matches(text)).flatten() else {
                self.too_slow.borrow_mut().get_or_insert(pattern.clone());
                return Vec::from_iter(Some(0..text.len()));
            };
            hits.extend(found);
        }
        hits
    }

    /// Fails if a text was taken for a secret only because a pattern was too slow. That must not be stored.
    pub fn finish(&self) -> Result<()> {
        self.too_slow
            .take()
            .map_or(Ok(()), |pattern| Err(pattern.too_slow()))
    }

    /// For a text that is about to be split into lines, none of which would look like a key.
    pub fn without_key_blocks(&self, text: String) -> String {
        let blocks =
            secrets::all(&text).filter(|(_, kind)| *kind == secrets::KEY_BLOCK && !self.off);
        self.replace(&text, blocks.collect()).into()
    }

    /// As `text`, for what is not stored and so is not reported as removed.
    pub fn quietly(&self, text: &str) -> String {
        let removed = self.removed.take();
        let clean = self.text(text).into();
        self.removed.replace(removed);
        clean
    }

    fn clean<'a>(&self, text: &'a str, with_patterns: bool) -> Cow<'a, str> {
        if self.off {
            return text.into();
        }
        let mut found: Vec<_> = secrets::all(text).collect();
        if with_patterns && !self.patterns.is_empty() && Uuid::try_parse(text).is_err() {
            let marks: Vec<_> = text
                .match_indices(MARK)
                .filter_map(|(at, _)| {
                    Some(at..at + text[at..].bytes().take(40).position(|byte| byte == b']')? + 1)
                })
                .collect();
            let hits = self.custom_matches(text).into_iter();
            // A match inside an earlier mark is left, so that a text that is stored again comes out the same.
            let is_new = |hit: &Range<usize>| {
                !marks
                    .iter()
                    .any(|mark| mark.start <= hit.start && hit.end <= mark.end)
            };
            found.extend(hits.filter(is_new).map(|hit| (hit, CUSTOM)));
            found.sort_by_key(|(hit, _)| hit.start);
        }
        self.replace(text, found)
    }

    /// `found` is in the order of its beginnings.
    fn replace<'a>(&self, text: &'a str, found: Vec<(Range<usize>, &'static str)>) -> Cow<'a, str> {
        if found.is_empty() {
            return text.into();
        }
        let mut clean = String::new();
        let mut done = 0;
        for (hit, kind) in found {
            if hit.start >= done {
                clean.extend([&text[done..hit.start], MARK, kind, "]"]);
                self.removed.borrow_mut().insert(kind);
            }
            done = done.max(hit.end);
        }
        (clean + &text[done..]).into()
    }

    /// Cleans the body of an event. What describes a task's files or a document's digests stays exact.
    ///
    /// It works on the raw JSON, so that an imported body that cannot be decoded is cleaned too.
    pub fn body(&self, event_kind: &str, body: &mut Value) {
        match event_kind {
            Rendered::KIND | Coded::KIND => {}
            _ if EntryKind::from(event_kind) == EntryKind::Checkpoint => {
                if let Some(text) = body.get_mut("text") {
                    self.value("text", text);
                }
            }
            Set::KIND => {
                let field = body["field"].as_str().unwrap_or("").to_owned();
                // A removal names a key that is stored already, and must name it exactly.
                if !body["value"].is_null() {
                    for (name, part) in body.as_object_mut().into_iter().flatten() {
                        self.value(if name == "value" { &field } else { name }, part);
                    }
                }
            }
            _ => self.value("", body),
        }
    }

    /// Cleans every text in the value of the field `name`, and the keys of its items.
    pub fn value(&self, name: &str, value: &mut Value) {
        match value {
            Value::String(text) => {
                // A wide pattern of the user's must not break td's own words and hashes.
                let is_prose = !self.patterns.is_empty() && !is_structure(name);
                if let Cow::Owned(clean) = self.clean(text, is_prose) {
                    *text = clean;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(name, item)),
            Value::Object(items) => {
                items
                    .iter_mut()
                    .for_each(|(name, item)| self.value(name, item));
                let keys_are_prose = fields::has(name, Property::ProseKeys);
                if items
                    .keys()
                    .any(|key| matches!(self.clean(key, keys_are_prose), Cow::Owned(_)))
                {
                    let old = std::mem::take(items).into_iter();
                    items.extend(
                        old.map(|(key, item)| (self.clean(&key, keys_are_prose).into(), item)),
                    );
                }
            }
            _ => {}
        }
    }
}
