//! Instants, and the dates and durations that people type.

use std::borrow::Cow;

use anyhow::Result;
use chrono::{DateTime, Datelike, Days, Months, NaiveDate, SecondsFormat, TimeDelta, Utc, Weekday};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::error::invalid;

const NANOS: i64 = 1_000_000_000;

/// Nanoseconds since 1970 in UTC; RFC 3339 in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub fn parse(text: &str) -> Option<Time> {
        DateTime::parse_from_rfc3339(text)
            .ok()?
            .timestamp_nanos_opt()
            .map(Time)
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_nanos(self.0)
    }

    /// Whole seconds from `earlier`; zero when a wrong clock puts it later.
    pub fn seconds_since(self, earlier: Time) -> i64 {
        (self.0.saturating_sub(earlier.0) / NANOS).max(0)
    }

    pub fn to_second(self) -> String {
        self.utc().to_rfc3339_opts(SecondsFormat::Secs, true)
    }
}

impl From<std::time::SystemTime> for Time {
    fn from(time: std::time::SystemTime) -> Time {
        Time(
            DateTime::<Utc>::from(time)
                .timestamp_nanos_opt()
                .unwrap_or(0),
        )
    }
}

impl std::fmt::Display for Time {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Time::parse(&text)
            .ok_or_else(|| serde::de::Error::custom(format!("{text:?} is not an RFC 3339 time")))
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }

    fn inline_schema() -> bool {
        true
    }
}

/// The present, as an instant and as the caller's calendar day.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub time: Time,
    pub today: NaiveDate,
}

impl Now {
    /// Reads a due or defer date: a day becomes `YYYY-MM-DD`, a time of day an instant in UTC.
    pub fn date(&self, typed: &str) -> Result<String> {
        self.read_date(typed.trim()).filter(|date| matches!(date.len(), 10 | 20)).ok_or_else(|| {
            invalid(
                format!("{typed:?} is not a date"),
                "use YYYY-MM-DD, today, tomorrow, next-week, next-month, a weekday, or +2h, +3d, +1w, +1m",
            )
        })
    }

    fn read_date(&self, typed: &str) -> Option<String> {
        if let Some(instant) = Time::parse(typed) {
            return Some(instant.to_second());
        }
        let word = typed.to_lowercase();
        let next = |day: Weekday| {
            let ahead = day.days_since(self.today.weekday());
            self.today
                .checked_add_days(Days::new(if ahead == 0 { 7 } else { ahead.into() }))
        };
        let day = match word.as_str() {
            "today" => self.today,
            "tomorrow" => self.today.succ_opt()?,
            "next-week" => next(Weekday::Mon)?,
            "next-month" => self.today.with_day(1)?.checked_add_months(Months::new(1))?,
            _ => match (
                word.strip_prefix('+').and_then(count_and_unit),
                word.parse::<Weekday>(),
            ) {
                (Some((count, "h")), _) => {
                    let instant = self
                        .time
                        .utc()
                        .checked_add_signed(TimeDelta::try_hours(count.into())?)?;
                    return Some(instant.to_rfc3339_opts(SecondsFormat::Secs, true));
                }
                (Some((count, "d")), _) => self.today.checked_add_days(Days::new(count.into()))?,
                (Some((count, "w")), _) => self
                    .today
                    .checked_add_days(Days::new(u64::from(count) * 7))?,
                (Some((count, "m")), _) => self.today.checked_add_months(Months::new(count))?,
                (_, Ok(weekday)) => next(weekday)?,
                _ if word.len() == 10 => NaiveDate::parse_from_str(&word, "%Y-%m-%d").ok()?,
                _ => return None,
            },
        };
        Some(day.to_string())
    }
}

/// Splits `12h` into its number and its unit.
pub fn count_and_unit(text: &str) -> Option<(u32, &str)> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((count.parse().ok()?, unit))
}

/// A length of time as typed, such as `90s`, `2h` or `1d12h`, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Span(pub i64);

impl std::str::FromStr for Span {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> Result<Span> {
        let part = |part: &str| {
            let (count, unit) = count_and_unit(part)?;
            let units = [
                ("s", 1),
                ("m", 60),
                ("h", 3600),
                ("d", 86_400),
                ("w", 604_800),
            ];
            units
                .iter()
                .find(|(name, _)| *name == unit)
                .map(|(_, seconds)| i64::from(count) * seconds)
        };
        let seconds = typed
            .split_inclusive(char::is_alphabetic)
            .try_fold(0i64, |sum, text| sum.checked_add(part(text)?));
        match seconds {
            Some(seconds) if !typed.is_empty() => Ok(Span(seconds)),
            _ => Err(invalid(
                format!("{typed:?} is not a length of time"),
                "write 90s, 30m, 2h, 7d or 1w",
            )),
        }
    }
}

/// A length of time in at most two units: `45s`, `2h 15m`, `3d 4h`.
pub fn span(seconds: i64) -> String {
    let days = seconds / 86_400;
    let hours = seconds / 3600 % 24;
    let minutes = seconds / 60 % 60;
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, _) => format!("{minutes}m"),
        (0, _, _) => format!("{hours}h {minutes}m"),
        _ => format!("{days}d {hours}h"),
    }
}
