//! The short names that people use for things whose identity is a UUID.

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
    uuid::Builder::from_bytes(command.into_bytes()).with_version(uuid::Version::Custom).into_uuid()
}

pub fn is_unasked(command: Uuid) -> bool {
    command.get_version() == Some(uuid::Version::Custom)
}
