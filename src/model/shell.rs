//! Users' text in a command that td prints for pasting.

use std::borrow::Cow;

/// The text as one word, quoted if a shell would give any of its signs a meaning.
pub fn word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or("?".into())
}
