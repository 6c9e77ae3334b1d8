//! Rendering a task tree: each document from its imported text if it has one, and otherwise from its template.

use anyhow::Result;

use super::filler::Filler;
use super::imported::patch;
use super::kind::Kind;
use super::openspec::files::METADATA;
use super::outline::Outline;
use super::paths::spec_path;
use super::templates::Templates;
use super::tree::{Node, Tree};

pub struct Document {
    /// From the change's folder, with `/` between the parts.
    pub path: String,
    pub text: String,
}

#[derive(Default)]
pub struct Rendering {
    pub documents: Vec<Document>,
    pub filler: Vec<Filler>,
}

/// OpenSpec rejects a change with neither specs nor `skip_specs`, and one with both.
pub fn metadata(has_specs: bool) -> Document {
    let skip = if has_specs { "" } else { "skip_specs: true\n" };
    Document {
        path: METADATA.into(),
        text: format!("schema: spec-driven\n{skip}"),
    }
}

/// An imported change's metadata without its `skip_specs: true`, which a new spec would contradict.
/// `None` when it has no such line.
pub fn metadata_with_specs(old: &str) -> Option<Document> {
    let skips = |line: &&str| {
        line.strip_prefix("skip_specs:")
            .is_some_and(|value| value.trim_start().starts_with("true"))
    };
    let text: String = old
        .split_inclusive('\n')
        .filter(|line| !skips(line))
        .collect();
    (text != old).then(|| Document {
        text,
        ..metadata(true)
    })
}

/// The Markdown files of a change.
pub fn render_change(tree: &Tree, templates: &Templates) -> Result<Rendering> {
    let outline = Outline::of(tree, false);
    let root = tree.root();
    let mut documents = Vec::new();
    for (kind, has_content) in [
        (Kind::Proposal, !root.description.is_empty()),
        (
            Kind::Design,
            !root.design.is_empty() || !tree.decisions.is_empty(),
        ),
        (Kind::Tasks, outline.has_work()),
    ] {
        if has_content || !root.imported || root.documents.contains_key(kind.file_name()) {
            documents.push(Document {
                path: kind.file_name().into(),
                text: single(tree, &outline, templates, kind)?,
            });
        }
    }
    let mut filler = outline.filler.clone();
    documents.extend(specs(tree, &outline, templates, &mut filler)?);
    Ok(Rendering { documents, filler })
}

fn single(tree: &Tree, outline: &Outline, templates: &Templates, kind: Kind) -> Result<String> {
    match patch::render(tree, outline, kind) {
        Some(imported) => Ok(imported),
        None => templates.render(kind.file_name(), outline, None),
    }
}

fn specs(
    tree: &Tree,
    outline: &Outline,
    templates: &Templates,
    filler: &mut Vec<Filler>,
) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for (index, capability) in outline.capabilities().iter().enumerate() {
        let is_imported = |node: &&Node| {
            node.id == capability.id && node.documents.contains_key(Kind::Spec.file_name())
        };
        let text = match tree.nodes.iter().find(is_imported) {
            Some(node) => patch::render_spec(tree, node, filler),
            None if capability.requirements.is_empty() => None,
            None => Some(templates.render(Kind::Spec.file_name(), outline, Some(index))?),
        };
        documents.extend(text.map(|text| Document {
            path: spec_path(&capability.name),
            text,
        }));
    }
    Ok(documents)
}

/// One kind of document for any tree. The specs of several capabilities follow one another.
pub fn render_one(
    tree: &Tree,
    templates: &Templates,
    kind: Kind,
    root_is_capability: bool,
) -> Result<String> {
    let mut outline = Outline::of(tree, root_is_capability);
    if kind != Kind::Spec {
        return single(tree, &outline, templates, kind);
    }
    if !outline.has_requirements() && tree.root().change.is_none() {
        outline = Outline::of(tree, true);
    }
    let specs = specs(tree, &outline, templates, &mut Vec::new())?;
    Ok(specs
        .into_iter()
        .map(|spec| spec.text)
        .collect::<Vec<_>>()
        .join("\n"))
}
