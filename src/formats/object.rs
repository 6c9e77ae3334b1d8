//! A source's record. Each known key is taken out as it is read, so what is left has no home.

use anyhow::Result;
use chrono::{DateTime, NaiveDate, NaiveDateTime};
use serde_json::Value;

use super::malformed;
use crate::model::time::Time;

/// A row or a JSON object of another tracker.
pub type Fields = serde_json::Map<String, Value>;

#[derive(Clone, Default)]
pub struct Object(pub Fields);

pub fn object<const N: usize>(pairs: [(&str, Value); N]) -> Fields {
    pairs
        .into_iter()
        .map(|(key, value)| (key.into(), value))
        .collect()
}

fn wrong(key: &str, wanted: &str, found: &Value) -> anyhow::Error {
    let found: String = found.to_string().chars().take(60).collect();
    malformed(format!("{key} should be {wanted}, not {found}"))
}

impl Object {
    pub fn take(&mut self, key: &str) -> Value {
        self.0.shift_remove(key).unwrap_or_default()
    }

    pub fn discard(&mut self, keys: &[&str]) {
        self.0.retain(|key, _| !keys.contains(&key.as_str()));
    }

    pub fn peek(&self, key: &str) -> &str {
        self.0.get(key).and_then(Value::as_str).unwrap_or("")
    }

    pub fn text(&mut self, key: &str) -> Result<String> {
        match self.take(key) {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text),
            Value::Number(number) => Ok(number.to_string()),
            other => Err(wrong(key, "text", &other)),
        }
    }

    pub fn required(&mut self, key: &str) -> Result<String> {
        let text = self.text(key)?;
        if text.trim().is_empty() {
            Err(malformed(format!("the record has no {key}")))
        } else {
            Ok(text)
        }
    }

    pub fn number(&mut self, key: &str) -> Result<i64> {
        match self.take(key) {
            Value::Null => Ok(0),
            value => whole(&value).ok_or_else(|| wrong(key, "a whole number", &value)),
        }
    }

    pub fn flag(&mut self, key: &str) -> Result<bool> {
        match self.take(key) {
            Value::Null => Ok(false),
            Value::Bool(flag) => Ok(flag),
            value => whole(&value)
                .map(|number| number != 0)
                .ok_or_else(|| wrong(key, "true or false", &value)),
        }
    }

    pub fn time(&mut self, key: &str) -> Result<Option<Time>> {
        let text = self.text(key)?;
        // Go writes the year 1 for a time that was never set.
        if text.is_empty() || text.starts_with("0001-01-01") {
            return Ok(None);
        }
        instant(&text)
            .map(Some)
            .ok_or_else(|| wrong(key, "a time", &text.into()))
    }

    /// A due or defer date in its stored form; empty when unset.
    pub fn date(&mut self, key: &str) -> Result<String> {
        if self.peek(key).len() == 10 && self.peek(key).parse::<NaiveDate>().is_ok() {
            return self.text(key);
        }
        Ok(self.time(key)?.map(Time::to_second).unwrap_or_default())
    }

    fn list(&mut self, key: &str) -> Result<Vec<Value>> {
        match self.take(key) {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items),
            other => Err(wrong(key, "a list", &other)),
        }
    }

    pub fn texts(&mut self, key: &str) -> Result<Vec<String>> {
        let text = |item| match item {
            Value::String(text) => Ok(text),
            other => Err(wrong(key, "a list of texts", &other)),
        };
        self.list(key)?.into_iter().map(text).collect()
    }

    /// A list of objects, in which a bare text stands for an object with only the key `bare`.
    pub fn objects_or(&mut self, key: &str, bare: Option<&str>) -> Result<Vec<Object>> {
        let object = |item| match (item, bare) {
            (Value::Object(fields), _) => Ok(Object(fields)),
            (text @ Value::String(_), Some(bare)) => {
                Ok(Object(Fields::from_iter([(bare.into(), text)])))
            }
            (other, _) => Err(wrong(key, "a list of objects", &other)),
        };
        self.list(key)?.into_iter().map(object).collect()
    }

    pub fn objects(&mut self, key: &str) -> Result<Vec<Object>> {
        self.objects_or(key, None)
    }

    pub fn object(&mut self, key: &str) -> Result<Object> {
        match self.take(key) {
            Value::Null => Ok(Object::default()),
            Value::Object(fields) => Ok(Object(fields)),
            other => Err(wrong(key, "an object", &other)),
        }
    }

    /// One of td's words. Any other stays behind, to be kept as metadata.
    pub fn word<T: std::str::FromStr>(&mut self, key: &str) -> Result<Option<T>> {
        let text = self.text(key)?;
        let word = text.parse().ok();
        if word.is_none() {
            self.0.insert(key.into(), text.into());
        }
        Ok(word)
    }

    /// What was not taken, less the empty values.
    pub fn rest(mut self) -> Fields {
        self.0.retain(|_, value| {
            !(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty))
        });
        self.0
    }

    /// The record's own `metadata`, and then all that was not taken.
    pub fn metadata(mut self) -> Fields {
        let mut metadata = Fields::new();
        if let Some(Value::Object(own)) = self.0.get_mut("metadata") {
            metadata = std::mem::take(own);
            self.0.shift_remove("metadata");
        }
        for (mut key, value) in self.rest() {
            while metadata.contains_key(&key) {
                key.insert_str(0, "source_");
            }
            metadata.insert(key, value);
        }
        metadata
    }
}

fn whole(value: &Value) -> Option<i64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())?;
    value
        .as_i64()
        .or((number.fract() == 0.0).then_some(number as i64))
}

/// RFC 3339, SQLite's spelling (UTC), or Go's `2026-01-05 10:00:00.5 -0800 PST m=+0.1`.
pub fn instant(text: &str) -> Option<Time> {
    let text = text.trim();
    Time::parse(text).or_else(|| {
        let text = format!(
            "{} {}",
            text.get(..10)?,
            text.get(11..).unwrap_or("00:00:00")
        );
        let utc = match DateTime::parse_and_remainder(&text, "%Y-%m-%d %H:%M:%S%.f %z") {
            Ok((time, _)) => time.to_utc(),
            Err(_) => NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f")
                .ok()?
                .and_utc(),
        };
        utc.timestamp_nanos_opt().map(Time)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_time_is_the_same_instant() {
        for text in [
            "2026-01-05T18:00:00.5Z",
            "2026-01-05 10:00:00.5-08:00",
            "2026-01-05 18:00:00.500",
            "2026-01-05 10:00:00.5 -0800 PST m=+0.1008",
            "2026-01-05 23:30:00.5 +0530 +0530",
        ] {
            assert_eq!(
                super::instant(text).unwrap().to_string(),
                "2026-01-05T18:00:00.500Z",
                "{text}"
            );
        }
        assert_eq!(super::instant("yesterday at noon"), None);
    }
}
