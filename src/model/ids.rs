//! The id of each kind of thing, and the short names that people use for them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::values::words;

words!(
    /// What a record is. Every kind is folded from the same events.
    Kind, "record kind", {
    Task => "task",
    Session => "session",
    Note => "note",
    Board => "board",
    WorkSession => "work_session",
});

/// The id of a record. A bare `Uuid` is that of a record of any kind.
pub trait RecordId: Copy + Default + Eq + From<Uuid> + Into<Uuid> {}

impl RecordId for Uuid {}

/// The id of one kind of record.
pub trait KindOfId: RecordId {
    const KIND: Kind;
}

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident $(of $kind:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub Uuid);

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> $name {
                $name(id)
            }
        }

        impl From<$name> for Uuid {
            fn from(id: $name) -> Uuid {
                id.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        $(
            impl RecordId for $name {}

            impl KindOfId for $name {
                const KIND: Kind = Kind::$kind;
            }
        )?
    };
}

id_type!(TaskId of Task);
id_type!(SessionId of Session);
id_type!(NoteId of Note);
id_type!(BoardId of Board);
id_type!(WorkSessionId of WorkSession);
id_type!(
    /// The id of the event that wrote an entry. A handoff shares it with its items.
    EntryId
);

impl SessionId {
    /// What housekeeping is written as.
    pub const NOBODY: SessionId = SessionId(Uuid::nil());
}

impl Kind {
    pub fn prefix(self) -> &'static str {
        match self {
            Kind::Task => "td-",
            Kind::Session => "ses_",
            Kind::Note => "nt-",
            Kind::Board => "bd-",
            Kind::WorkSession => "ws-",
        }
    }

    pub fn alias(self, id: Uuid) -> String {
        let digits = match self {
            Kind::Board => 8,
            Kind::WorkSession => 4,
            _ => 6,
        };
        format!("{}{}", self.prefix(), &id.simple().to_string()[..digits])
    }

    /// The command that shows the records of this kind.
    pub fn list_command(self) -> &'static str {
        match self {
            Kind::Task => "td list --all",
            Kind::Session => "td session list",
            Kind::Note => "td note list",
            Kind::Board => "td board list",
            Kind::WorkSession => "td ws list",
        }
    }
}

/// An imported id as td shows it. One that a shell or a document would misread gets plain signs, and digits that keep
/// it apart from others.
pub fn plain_alias(alias: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.:/+@".contains(c);
    if alias.is_empty() || (alias.starts_with(char::is_alphanumeric) && alias.chars().all(is_plain))
    {
        return alias.into();
    }
    let digits = derived(&alias.to_lowercase()).simple().to_string();
    let words = alias
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    Vec::from_iter(words.chain([&digits[..6]])).join("-").into()
}

/// The name of a record whose alias another record has too: the alias, then more of its UUID.
pub fn lengthened(alias: &str, id: Uuid, digits: usize) -> String {
    format!("{alias}{}", &id.simple().to_string()[32 - digits.min(32)..])
}

/// An entry's alias. It takes the end of the UUID, because an event's begins with the time.
pub fn entry_alias(prefix: &str, id: Uuid) -> String {
    lengthened(prefix, id, 8)
}

/// A UUID that every replica derives alike from `name`.
pub fn derived(name: &str) -> Uuid {
    const NAMESPACE: Uuid = Uuid::from_u128(0x7464_0000_5d1e_4c0a_9b6f_3a8e_21c4_d7f5);
    Uuid::new_v5(&NAMESPACE, name.as_bytes())
}

/// Whether `digits` may stand for the beginning of an alias.
pub fn is_abbreviation(digits: &str) -> bool {
    digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The id of a command that td ran of its own accord. It differs from `command` only in its UUID version, 8.
pub fn unasked(command: Uuid) -> Uuid {
    uuid::Builder::from_bytes(command.into_bytes())
        .with_version(uuid::Version::Custom)
        .into_uuid()
}

pub fn is_unasked(command: Uuid) -> bool {
    command.get_version() == Some(uuid::Version::Custom)
}
