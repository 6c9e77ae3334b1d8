//! Which type each command prints with `--json`. `td schema` is made from this.

use schemars::{Schema, SchemaGenerator};

pub struct Answer {
    /// The subcommands that give it. `""` is the command alone.
    pub subcommands: &'static [&'static str],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// Of a command's arguments. A subcommand that several answers name gives any one of them.
pub trait Answers {
    const ANSWERS: &[Answer];
}

/// `answers!(Args: Type, OtherType)`, or for subcommands `answers!(Args { "" | "list" => Type, "add" => Other })`.
/// For JSON Lines it is the type of a line.
macro_rules! answers {
    ($arguments:ty: $($answer:ty),*) => {
        answers!($arguments { $("" => $answer),* });
    };
    ($arguments:ty { $($($subcommand:literal)|+ => $answer:ty),* $(,)? }) => {
        impl $crate::cli::answers::Answers for $arguments {
            const ANSWERS: &[$crate::cli::answers::Answer] = &[$($crate::cli::answers::Answer {
                subcommands: &[$($subcommand),+],
                schema: schemars::SchemaGenerator::subschema_for::<$answer>,
            }),*];
        }
    };
}
pub(crate) use answers;
