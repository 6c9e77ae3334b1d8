//! Spans in OpenTelemetry's JSON encoding: ids in hex, enums as numbers, 64-bit integers as strings.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::trace::{self, Attribute};
use crate::model::values::is_default;

const KIND_INTERNAL: u8 = 1;

/// One line of a trace file.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Traces {
    resource_spans: [ResourceSpans; 1],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResourceSpans {
    resource: Resource,
    scope_spans: [ScopeSpans; 1],
}

#[derive(Serialize, JsonSchema)]
struct Resource {
    attributes: Vec<KeyValue>,
}

#[derive(Serialize, JsonSchema)]
struct ScopeSpans {
    scope: Scope,
    spans: Vec<Span>,
}

#[derive(Serialize, JsonSchema)]
struct Scope {
    name: &'static str,
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Span {
    trace_id: String,
    span_id: String,
    name: &'static str,
    kind: u8,
    start_time_unix_nano: String,
    end_time_unix_nano: String,
    attributes: Vec<KeyValue>,
    #[serde(skip_serializing_if = "is_default")]
    parent_span_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct KeyValue {
    key: &'static str,
    value: AnyValue,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum AnyValue {
    StringValue(String),
    IntValue(String),
}

impl Traces {
    pub fn of(spans: Vec<trace::Span>) -> Traces {
        let resource = Resource {
            attributes: vec![key_value(("service.name", "td".into()))],
        };
        let scope = Scope {
            name: "td",
            version: env!("CARGO_PKG_VERSION"),
        };
        let scope_spans = [ScopeSpans {
            scope,
            spans: spans.into_iter().map(span).collect(),
        }];
        Traces {
            resource_spans: [ResourceSpans {
                resource,
                scope_spans,
            }],
        }
    }
}

fn span(span: trace::Span) -> Span {
    Span {
        trace_id: span.trace,
        span_id: span.id,
        name: span.name,
        kind: KIND_INTERNAL,
        start_time_unix_nano: span.start.0.max(0).to_string(),
        end_time_unix_nano: span.end.0.max(0).to_string(),
        attributes: span.attributes.into_iter().map(key_value).collect(),
        parent_span_id: span.parent,
    }
}

fn key_value((key, value): (&'static str, Attribute)) -> KeyValue {
    let value = match value {
        Attribute::Text(text) => AnyValue::StringValue(text),
        Attribute::Number(number) => AnyValue::IntValue(number.to_string()),
    };
    KeyValue { key, value }
}
