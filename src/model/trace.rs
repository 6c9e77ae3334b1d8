//! Spans, and the W3C header that joins them to a trace begun elsewhere.

use super::ids;
use super::time::Time;

#[derive(Clone)]
pub struct Span {
    pub name: &'static str,
    /// 32 hex digits.
    pub trace: String,
    /// 16 hex digits.
    pub id: String,
    pub parent: Option<String>,
    pub start: Time,
    pub end: Time,
    pub attributes: Vec<(&'static str, Attribute)>,
}

#[derive(Clone)]
pub enum Attribute {
    Text(String),
    Number(i64),
}

impl<T: Into<String>> From<T> for Attribute {
    fn from(text: T) -> Attribute {
        Attribute::Text(text.into())
    }
}

pub fn trace_id(name: &str) -> String {
    ids::derived(&format!("trace {name}")).simple().to_string()
}

/// A UUID's variant bits are in this half, so it is never all zero.
pub fn span_id(name: &str) -> String {
    ids::derived(&format!("span {name}"))
        .simple()
        .to_string()
        .split_off(16)
}

/// The trace and the span that a `traceparent` names, if it is well formed.
pub fn traceparent(header: &str) -> Option<(&str, &str)> {
    let parts: Vec<_> = header.trim().split('-').collect();
    let [version, trace, span, flags, ref more @ ..] = parts[..] else {
        return None;
    };
    let hex = |(part, length): &(&str, usize)| {
        part.len() == *length
            && part
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let valid = [(version, 2), (trace, 32), (span, 16), (flags, 2)]
        .iter()
        .all(hex)
        && version != "ff"
        && (version != "00" || more.is_empty())
        && [trace, span]
            .iter()
            .all(|id| id.bytes().any(|byte| byte != b'0'));
    valid.then_some((trace, span))
}
