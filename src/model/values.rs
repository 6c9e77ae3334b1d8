//! The closed sets of values that a task's fields take, and the limits on text.

use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::error::{Reason, Refusal, invalid, refuse};

pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// An enum whose first spelling is stored and printed, and whose others are accepted on input.
macro_rules! words {
    (
        $(#[$doc:meta])* $name:ident, $what:literal,
        { $($(#[$mark:meta])* $variant:ident => $word:literal $(| $alias:literal)*),+ $(,)? }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(schemars::JsonSchema)]
        pub enum $name { $($(#[$mark])* #[serde(rename = $word)] $variant),+ }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $($name::$variant => $word),+ }
            }

            /// As `parse`, without the cost of wording an error.
            pub fn named(typed: &str) -> Option<Self> {
                let spell = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
                let is_it = |known: &&str| typed.trim().bytes().map(spell).eq(known.bytes().map(spell));
                $(if [$word $(, $alias)*].iter().any(is_it) {
                    return Some($name::$variant);
                })+
                None
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(typed: &str) -> anyhow::Result<Self> {
                if let Some(value) = Self::named(typed) {
                    return Ok(value);
                }
                let all: Vec<_> = Self::ALL.iter().map(|value| value.as_str()).collect();
                Err($crate::model::error::invalid(
                    format!("{typed:?} is not a {}", $what),
                    format!("use one of {}", all.join(", ")),
                ))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use words;

/// An enum of stored words, which keeps any other that a newer td or another tracker wrote.
macro_rules! stored_words {
    (
        $(#[$doc:meta])* $name:ident,
        { $($(#[$mark:meta])* $variant:ident => $word:literal),+ $(,)? }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$mark])* #[serde(rename = $word)] $variant,)+
            #[serde(untagged)]
            Other(String),
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                match self {
                    $($name::$variant => $word,)+
                    $name::Other(word) => word,
                }
            }
        }

        impl From<&str> for $name {
            fn from(word: &str) -> $name {
                match word {
                    $($word => $name::$variant,)+
                    other => $name::Other(other.into()),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use stored_words;

/// For serde's `deserialize_with`: reads a word in any of the spellings that the command line takes.
/// serde's errors are only text, so a refusal becomes its cause, a line break and its hint.
pub fn typed<'de, D: Deserializer<'de>, T: FromStr<Err = anyhow::Error>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    let refused = |error| {
        let Refusal { message, hint, .. } = Refusal::of(&error);
        serde::de::Error::custom(format!("{message}\n{hint}"))
    };
    let word = match Value::deserialize(input)? {
        Value::Null => return Ok(None),
        Value::String(word) => word,
        other => other.to_string(),
    };
    word.parse().map(Some).map_err(refused)
}

/// For serde's `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

words!(
    /// What a requirement does to its main spec.
    #[derive(Default)]
    Delta, "delta", {
    #[default]
    Added => "added",
    Modified => "modified",
    Removed => "removed",
    Renamed => "renamed",
});

words!(Status, "status", {
    Open => "open",
    InProgress => "in_progress",
    Blocked => "blocked",
    InReview => "in_review" | "review",
    Closed => "closed" | "done",
});

words!(TaskType, "type", {
    Task => "task",
    Bug => "bug",
    Feature => "feature" | "story",
    Epic => "epic",
    Chore => "chore",
});

words!(Priority, "priority", {
    P0 => "P0" | "0" | "critical" | "highest",
    P1 => "P1" | "1" | "high",
    P2 => "P2" | "2" | "medium" | "normal" | "default",
    P3 => "P3" | "3" | "low",
    P4 => "P4" | "4" | "lowest" | "none",
});

words!(LogType, "log type", {
    Progress => "progress",
    Blocker => "blocker",
    Decision => "decision",
    Hypothesis => "hypothesis",
    Tried => "tried",
    Result => "result",
    Question => "question",
    Finding => "finding",
    Error => "error",
    Excluded => "excluded",
    Lesson => "lesson",
    Orchestration => "orchestration",
    Security => "security",
});

/// Story points; zero is unset.
#[derive(Clone, Copy, Debug, schemars::JsonSchema)]
pub struct Points(pub i64);

impl FromStr for Points {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> Result<Self> {
        match typed.parse() {
            Ok(points @ (0 | 1 | 2 | 3 | 5 | 8 | 13 | 21)) => Ok(Points(points)),
            _ => Err(invalid(
                format!("{typed:?} is not a point value"),
                "use 1, 2, 3, 5, 8, 13 or 21; 0 unsets",
            )),
        }
    }
}

/// Refuses a text over the size limit. `what` names it in the error.
pub fn check_size(what: &str, text: &str) -> Result<()> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(refuse(
            Reason::TooLarge,
            format!("the {what} is over the limit of 1 MiB"),
            "keep the text in a file, and record its path and a summary",
        ));
    }
    Ok(())
}

/// Refuses a text that is blank or over the size limit.
pub fn check_text(what: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(invalid(
            format!("the {what} is empty"),
            "put some text between the quotes",
        ));
    }
    check_size(what, text)
}

pub fn check_title(title: &str, max_length: usize) -> Result<()> {
    check_text("title", title)?;
    let length = title.chars().count();
    if length > max_length {
        return Err(refuse(
            Reason::TooLarge,
            format!("the title has {length} characters, over the limit of {max_length}"),
            "shorten it and put the rest in --description",
        ));
    }
    let generic = [
        "bug", "fix", "test", "todo", "task", "feature", "epic", "chore", "issue",
    ];
    if generic
        .iter()
        .any(|word| title.trim().eq_ignore_ascii_case(word))
    {
        return Err(invalid(
            format!("the title {title:?} is too generic"),
            "say what has to be done",
        ));
    }
    Ok(())
}

/// The items of repeated, comma-separated values, without blanks and repeats.
pub fn split_commas(values: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let items = values
        .iter()
        .flat_map(|value| value.split(','))
        .map(str::trim);
    items
        .filter(|item| !item.is_empty() && seen.insert(*item))
        .map(String::from)
        .collect()
}
