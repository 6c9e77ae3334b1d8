//! An imported document of any kind, brought up to date with its tasks.

use super::text::{leave_gap, plain, refill};
use super::{frame, patch_checklist, patch_deltas};
use crate::documents::filler::Filler;
use crate::documents::kind::Kind;
use crate::documents::markdown::{self, Fences, Line};
use crate::documents::outline::Outline;
use crate::documents::tree::{Node, Tree};
use crate::model::layout::Layout;

/// The proposal, design or tasks of a change, when that document was imported.
pub fn render(tree: &Tree, outline: &Outline, kind: Kind) -> Option<String> {
    let root = tree.root();
    let layout = root.documents.get(kind.file_name())?;
    let text = match kind {
        Kind::Tasks => patch_checklist::render(tree, layout),
        Kind::Design => with_decisions(prose(layout, &root.design), outline, layout.line_ending()),
        _ => prose(layout, &root.description),
    };
    Some(frame::put(
        layout,
        &frame::notice(kind, &root.id),
        &[],
        &text,
    ))
}

/// `None` once every requirement that it had is gone.
pub fn render_spec(tree: &Tree, capability: &Node, filler: &mut Vec<Filler>) -> Option<String> {
    let layout = capability.documents.get(Kind::Spec.file_name())?;
    let (text, ids) = patch_deltas::render(tree, capability, layout, filler)?;
    Some(frame::put(
        layout,
        &frame::notice(Kind::Spec, &capability.id),
        &ids,
        &text,
    ))
}

fn prose(layout: &Layout, now: &str) -> String {
    let original = layout.text();
    if plain(&original) == now {
        return original;
    }
    refill(&original, &markdown::printable(now), layout.line_ending())
}

/// Adds the logged decisions that the design lacks, at the end of its Decisions section.
fn with_decisions(mut text: String, outline: &Outline, eol: &str) -> String {
    let known = format!("\n{}\n", plain(&text));
    let lacking = outline
        .decision_items()
        .filter(|item| !known.contains(&format!("\n{item}\n")));
    let items = lacking.collect::<Vec<_>>().join("\n").replace('\n', eol);
    if items.is_empty() {
        return text;
    }
    let mut fences = Fences::default();
    let mut at = 0;
    let mut inside = false;
    for line in text.split_inclusive('\n') {
        if let (Line::Text, Some((1 | 2, title))) = (fences.read(line), markdown::heading(line)) {
            if inside {
                break;
            }
            inside = title.eq_ignore_ascii_case("decisions");
        }
        at += line.len();
    }
    let rest = text.split_off(at);
    leave_gap(&mut text, eol);
    if !inside {
        text.extend(["## Decisions", eol, eol]);
    }
    text.extend([
        items.as_str(),
        eol,
        if rest.is_empty() { "" } else { eol },
        &rest,
    ]);
    text
}
