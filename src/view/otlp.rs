//! Spans in OpenTelemetry's JSON encoding: ids in hex, enums as numbers, 64-bit integers as strings.

use serde_json::{Value, json};

use crate::model::event::{Fields, fields};
use crate::model::trace::Span;

const KIND_INTERNAL: u8 = 1;

/// One line of a trace file.
pub fn traces(spans: &[Span]) -> Value {
    json!({ "resourceSpans": [{
        "resource": { "attributes": attributes(&fields! { "service.name": "td" }) },
        "scopeSpans": [{
            "scope": { "name": "td", "version": env!("CARGO_PKG_VERSION") },
            "spans": spans.iter().map(span).collect::<Vec<_>>(),
        }],
    }] })
}

fn span(span: &Span) -> Value {
    let mut value = json!({
        "traceId": span.trace,
        "spanId": span.id,
        "name": span.name,
        "kind": KIND_INTERNAL,
        "startTimeUnixNano": span.start.0.max(0).to_string(),
        "endTimeUnixNano": span.end.0.max(0).to_string(),
        "attributes": attributes(&span.attributes),
    });
    if let Some(parent) = &span.parent {
        value["parentSpanId"] = parent.as_str().into();
    }
    value
}

fn attributes(fields: &Fields) -> Vec<Value> {
    let typed = |value: &Value| match value {
        Value::String(text) => json!({ "stringValue": text }),
        _ if value.is_i64() => json!({ "intValue": value.to_string() }),
        other => json!({ "stringValue": other.to_string() }),
    };
    let present = fields.iter().filter(|(_, value)| !value.is_null());
    present.map(|(key, value)| json!({ "key": key, "value": typed(value) })).collect()
}
