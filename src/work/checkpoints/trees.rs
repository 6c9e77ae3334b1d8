//! A saved state as a git tree, which git can then merge.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{content, whole_listing};
use crate::engine::Reader;
use crate::model::entry::{Entry, EntryState};
use crate::model::manifest::{File, Manifest, Name};
use crate::repo::disk::Disk;
use crate::repo::history::Edit;
use crate::repo::scratch::Scratch;

/// What conflict markers call HEAD's side and the work's.
pub const LABELS: [&str; 2] = ["HEAD", "checkpoint"];

pub struct Built {
    pub tree: String,
    /// The files that still have the markers of an earlier restore's conflict.
    pub unresolved: BTreeSet<Name>,
}

/// The manifest's files on top of `base`, as `git add` would have taken them where they were saved.
pub fn build(
    r: &Reader,
    scratch: &Scratch,
    entry: &Entry,
    manifest: &Manifest,
    base: &str,
) -> Result<Built> {
    let folder = scratch.new_folder()?;
    let mut unresolved = BTreeSet::new();
    let mut present = Vec::new();
    let mut deleted = Vec::new();
    for file in &manifest.files {
        let Some(saved) = &file.work else {
            deleted.push((file.path.clone(), None));
            continue;
        };
        let content = content(r, entry, saved)?;
        if has_markers(&content.bytes) {
            unresolved.insert(file.path.clone());
        }
        Disk(&folder).write(&file.path, &content)?;
        present.push(file.path.clone());
    }
    let autocrlf = |normalises| {
        format!(
            "core.autocrlf={}",
            if normalises { "input" } else { "false" }
        )
    };
    let settings = Vec::from_iter(manifest.endings.map(|endings| autocrlf(endings.normalises)));
    let tree = scratch.with_files(
        &scratch.with_objects(base, &deleted)?,
        &folder,
        &present,
        &settings,
    )?;
    Ok(Built { tree, unresolved })
}

/// The uncommitted files of a checkpoint. `None` when their content is not in this store.
pub fn saved_files(r: &Reader, scratch: &Scratch, entry: &Entry) -> Result<Option<Vec<Edit>>> {
    if entry.state == EntryState::Dropped {
        return Ok(None);
    }
    let Some(manifest) = whole_listing(r, entry)? else {
        return Ok(None);
    };
    let nothing = scratch.with_objects("", &[])?;
    let saved = scratch.tree(&build(r, scratch, entry, &manifest, &nothing)?.tree)?;
    let edit = |file: &File| Edit {
        path: file.path.clone(),
        old: file.base.clone(),
        new: saved.get(&file.path).cloned(),
    };
    Ok(Some(manifest.files.iter().map(edit).collect()))
}

/// A base for a state whose commit is not here: `head`, with each of the manifest's paths as that commit had
/// it, as far as git has those versions.
pub fn stand_in_base(scratch: &Scratch, manifest: &Manifest, head: &str) -> Result<String> {
    let ids: Vec<_> = manifest
        .files
        .iter()
        .filter_map(|file| Some(file.base.as_ref()?.id.as_str()))
        .collect();
    let held = BTreeSet::from_iter(scratch.held(&ids)?);
    let bases = manifest.files.iter().map(|file| {
        let base = file
            .base
            .clone()
            .filter(|base| held.contains(base.id.as_str()));
        (file.path.clone(), base)
    });
    scratch.with_objects(head, &Vec::from_iter(bases))
}

pub(super) fn has_markers(text: &[u8]) -> bool {
    let has_line = |marker: &str, label: &str| {
        let wanted = format!("{marker} {label}");
        text.split(|byte| *byte == b'\n')
            .any(|line| line.trim_ascii_end() == wanted.as_bytes())
    };
    has_line(">>>>>>>", LABELS[1]) && has_line("<<<<<<<", LABELS[0])
}

/// `text` with our labels in place of those that git used in a merge.
pub fn relabelled(text: &[u8], used: &[String; 2]) -> Vec<u8> {
    let mut text = text.to_vec();
    for (old, new) in used.iter().zip(LABELS).filter(|(old, _)| !old.is_empty()) {
        while let Some(at) = text
            .windows(old.len())
            .position(|part| part == old.as_bytes())
        {
            text.splice(at..at + old.len(), new.bytes());
        }
    }
    text
}
