"""Parses OTLP JSON Lines on stdin with the official parser, and prints each span's name."""

import json
import sys

from opentelemetry.proto_json.trace.v1.trace import TracesData

for line in sys.stdin:
    traces = TracesData.from_json(line)
    # The parser skips unknown keys and takes ids of any length.
    assert json.loads(traces.to_json()) == json.loads(line)
    for resource in traces.resource_spans:
        for scope in resource.scope_spans:
            for span in scope.spans:
                assert len(span.trace_id or b"") == 16 and len(span.span_id or b"") == 8
                print(span.name)
