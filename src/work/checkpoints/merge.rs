//! One saved file, against what has since become of it here.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::manifest::{Content, File, Mode, Object};
use crate::repo::Repo;

/// Whether `here` has every line that the checkpoint added and none that it removed: the work went on after it.
pub fn builds_on(repo: &Repo, file: &File, saved: Option<&Content>, here: Option<&Content>) -> Result<bool> {
    let is_text = |content: &&Content| content.mode != Mode::Link && !content.bytes.contains(&0);
    let Some((saved, here)) = saved.filter(is_text).zip(here.filter(is_text)) else { return Ok(false) };
    let base = match &file.base {
        None => Vec::new(),
        Some(object) if object.mode != Mode::Submodule && repo.holds(&object.id)? => {
            repo.checked_out(object, &file.path)?.bytes
        }
        Some(_) => return Ok(false),
    };
    let mut counts: BTreeMap<&[u8], [usize; 3]> = BTreeMap::new();
    for (side, bytes) in [&base, &saved.bytes, &here.bytes].into_iter().enumerate() {
        bytes
            .split_inclusive(|byte| *byte == b'\n')
            .for_each(|line| counts.entry(line).or_default()[side] += 1);
    }
    let adds_lines = counts.values().any(|[base, saved, _]| saved > base);
    let follows = |[base, saved, here]: &[usize; 3]| {
        saved == base || (saved > base && here >= saved) || (saved < base && here <= saved)
    };
    Ok(saved.mode == here.mode && adds_lines && counts.values().all(follows))
}

/// What a file becomes when HEAD changed it too, and whether that is free of conflict. `None` when no
/// file can show both sides.
pub fn merge(
    repo: &Repo,
    file: &File,
    head: Option<&Object>,
    saved: Option<Content>,
) -> Result<Option<(Option<Content>, bool)>> {
    if file.base.iter().chain(head).any(|object| object.mode == Mode::Submodule) {
        return Ok(None);
    }
    let here = head.map(|object| repo.checked_out(object, &file.path)).transpose()?;
    let base = match &file.base {
        Some(object) if repo.holds(&object.id)? => Some(repo.checked_out(object, &file.path)?),
        _ => None,
    };
    if here == saved || (saved == base && base.is_some() == file.base.is_some()) {
        return Ok(Some((here, true)));
    }
    let (here, saved) = match (here, saved) {
        (Some(here), Some(saved)) if here.mode != Mode::Link && saved.mode != Mode::Link => (here, saved),
        (None, saved) => return Ok(Some((saved, false))),
        _ => return Ok(None),
    };
    let mode =
        if file.base.as_ref().is_some_and(|base| base.mode == saved.mode) { here.mode } else { saved.mode };
    let text = match base.map(|base| base.bytes) {
        Some(base) if base == here.bytes => Some((saved.bytes, true)),
        Some(base) if base == saved.bytes => Some((here.bytes, true)),
        base => repo.merge_text(&here.bytes, &base.unwrap_or_default(), &saved.bytes)?,
    };
    Ok(text.map(|(bytes, clean)| (Some(Content { mode, bytes }), clean)))
}
