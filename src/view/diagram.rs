//! Tasks and their links in the languages of Mermaid and Graphviz.
//!
//! Nodes are numbered, because an imported id can hold any character.

use super::columns::wrap;
use super::rows::mention;
use super::text::say;
use crate::api::tasks::tree::Diagram;

/// Graphviz does not wrap a label.
const DOT_COLUMNS: usize = 36;

pub fn mermaid(diagram: &Diagram) -> String {
    // Mermaid reads HTML, Markdown, icons and directives inside a label, so most punctuation goes as entities.
    let escape = |c: char| {
        if c.is_ascii_punctuation() && !"-.,[]()/?!'_".contains(c) {
            format!("#{};", u32::from(c))
        } else {
            c.into()
        }
    };
    let mut out = String::from("flowchart LR\n");
    for (place, task) in diagram.tasks.iter().enumerate() {
        say!(
            out,
            "  n{place}[\"{}\"]",
            mention(task).chars().map(escape).collect::<String>()
        );
    }
    for (from, to) in &diagram.parts {
        say!(out, "  n{from} -.- n{to}");
    }
    for (from, to) in &diagram.needs {
        say!(out, "  n{from} --> n{to}");
    }
    out
}

/// Whether it passes Mermaid's default `maxTextSize` or `maxEdges`.
pub fn is_beyond_mermaid(diagram: &Diagram, text: &str) -> bool {
    text.encode_utf16().count() > 50_000 || diagram.parts.len() + diagram.needs.len() > 500
}

pub fn dot(diagram: &Diagram) -> String {
    let mut out = String::from("digraph tasks {\n  rankdir=LR;\n  node [shape=box];\n");
    for (place, task) in diagram.tasks.iter().enumerate() {
        let escape = |line: &String| {
            line.trim()
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
        };
        let label = wrap(&mention(task), DOT_COLUMNS)
            .iter()
            .map(escape)
            .collect::<Vec<_>>()
            .join("\\n");
        say!(out, "  n{place} [label=\"{label}\"];");
    }
    for (from, to) in &diagram.parts {
        say!(out, "  n{from} -> n{to} [style=dashed, dir=none];");
    }
    for (from, to) in &diagram.needs {
        say!(out, "  n{from} -> n{to};");
    }
    out + "}\n"
}
