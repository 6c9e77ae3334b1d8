//! Users' text made safe to print: it cannot move the cursor, nor pass for a line of ours.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::LazyLock;

use anyhow::Result;
use serde::Serialize;

use crate::model::error::Refusal;
use crate::model::time::{Time, span};

/// Appends one formatted line to a `String`.
macro_rules! say {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($out, $($format)*);
    }};
}
pub(crate) use say;

fn is_hidden(c: char) -> bool {
    let reorders =
        matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
    (c.is_control() && c != '\n' && c != '\t') || reorders
}

/// Spells out every control code but the line feed and the tab.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.replace("\r\n", "\n").chars() {
        let _ = match u32::from(c) {
            _ if !is_hidden(c) => shown.write_char(c),
            code @ ..=0xFF => write!(shown, "\\x{code:02x}"),
            code => write!(shown, "\\u{code:04x}"),
        };
    }
    shown.into()
}

/// The text on one line.
pub fn line(text: &str) -> Cow<'_, str> {
    let text = safe(text.trim_end_matches(['\r', '\n']));
    if text.contains(['\n', '\t']) {
        text.replace('\n', " ↵ ").replace('\t', " ").into()
    } else {
        text
    }
}

/// The text with every line but its first indented, to follow a label.
pub fn hanging(text: &str, indent: usize) -> Cow<'_, str> {
    let text = safe(text.trim_end_matches(['\r', '\n']));
    if text.contains('\n') {
        text.replace('\n', &format!("\n{:indent$}", "")).into()
    } else {
        text
    }
}

/// The text on one line of at most `bytes`, with an ellipsis where it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    let head = &text[..text.floor_char_boundary(bytes + 4)];
    let shown = line(head);
    if shown.len() <= bytes && head.len() == text.len() {
        return shown.into();
    }
    format!(
        "{}…",
        &shown[..shown.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))]
    )
}

/// The minute, in the caller's time zone. A person at a terminal is told how long ago a recent one was.
pub fn when(time: Time) -> String {
    static FOR_PERSON: LazyLock<bool> = LazyLock::new(|| std::io::stdout().is_terminal());
    let ago = || (chrono::Utc::now() - time.utc()).num_seconds();
    if *FOR_PERSON && (0..7 * 86_400).contains(&ago()) {
        return format!("{} ago", span(ago()));
    }
    minute(time)
}

/// The minute, in the caller's time zone, for text that is kept and read later.
pub fn minute(time: Time) -> String {
    time.utc()
        .with_timezone(&chrono::Local)
        .format("%Y-%m-%d %H:%M")
        .to_string()
}

/// A duration in milliseconds: `0.4s`, `2m`.
pub fn span_ms(millis: i64) -> String {
    if millis < 10_000 {
        format!("{:.1}s", millis as f64 / 1000.0)
    } else {
        span(millis / 1000)
    }
}

/// `1 task`, `2 tasks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The beginning of a commit's id.
pub fn short(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}

/// An action as the first words of an answer: `due_set` is `DUE SET`.
pub fn shout(action: &str) -> String {
    action.replace('_', " ").to_uppercase()
}

/// JSON on one line. Codes that JSON allows raw but a terminal would obey are escaped too.
pub fn json_text(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string(value)?;
    if !text.contains(char::is_control) {
        return Ok(text);
    }
    Ok(text
        .chars()
        .map(|c| {
            if c.is_control() {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.into()
            }
        })
        .collect())
}

pub fn error_text(error: &Refusal) -> String {
    format!(
        "ERROR: {}\nhint: {}\n",
        hanging(&error.message, 2),
        line(&error.hint)
    )
}

#[cfg(test)]
mod tests {
    use super::clip;

    #[test]
    fn clipping_at_any_width_keeps_whole_characters() {
        for title in [
            "Починить разбор строк",
            "修复解析器的错误",
            "👩‍👩‍👧‍👦 ship 🚀🚀",
            "a\u{1b}[2J\nb",
        ] {
            for bytes in 3..60 {
                let clipped = clip(title, bytes);
                assert!(clipped.len() <= bytes, "{clipped:?} is over {bytes}");
                assert!(
                    super::line(title).starts_with(clipped.trim_end_matches('…')),
                    "{clipped:?}"
                );
            }
        }
    }
}
