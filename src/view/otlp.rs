//! Spans in OpenTelemetry's JSON encoding: ids in hex, enums as numbers, 64-bit integers as strings.

use serde_json::{Value, json};

use crate::model::trace::{Attribute, Span};

const KIND_INTERNAL: u8 = 1;

/// One line of a trace file.
pub fn traces(spans: &[Span]) -> Value {
    json!({ "resourceSpans": [{
        "resource": { "attributes": attributes(&[("service.name", "td".into())]) },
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

fn attributes(attributes: &[(&str, Attribute)]) -> Vec<Value> {
    let typed = |value: &Attribute| match value {
        Attribute::Text(text) => json!({ "stringValue": text }),
        Attribute::Number(number) => json!({ "intValue": number.to_string() }),
    };
    attributes.iter().map(|(key, value)| json!({ "key": key, "value": typed(value) })).collect()
}
