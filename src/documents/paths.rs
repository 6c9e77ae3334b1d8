//! Where changes and templates are kept. Every path is from the root of a worktree.
//!
//! A change is known by its *key*: its name, after the folder of its package if it is not at the root.
//! The key `shop/add-audit` stands for `shop/openspec/changes/add-audit`.

/// The folder of a package's active changes.
pub const CHANGES: &str = "openspec/changes";
/// The folder of a project's own templates.
pub const TEMPLATES: &str = ".td/templates";

/// The package, which is empty or ends with a slash, and the name.
pub fn split_key(key: &str) -> (&str, &str) {
    key.split_at(key.rfind('/').map_or(0, |slash| slash + 1))
}

/// Something in the folder of changes that holds this one.
pub fn beside_change(key: &str, name: &str) -> String {
    format!("{}{CHANGES}/{name}", split_key(key).0)
}

pub fn change_path(key: &str) -> String {
    beside_change(key, split_key(key).1)
}

/// `folder` is the name that the change has in its package's archive.
pub fn archive_path(key: &str, folder: &str) -> String {
    beside_change(key, &format!("archive/{folder}"))
}

/// From a change's folder.
pub fn spec_path(capability: &str) -> String {
    format!("specs/{capability}/spec.md")
}

/// The main spec that a capability of this change is merged into.
pub fn main_spec(key: &str, capability: &str) -> String {
    format!("{}openspec/{}", split_key(key).0, spec_path(capability))
}

/// The package of a path in a folder of changes, and the rest of the path below that folder.
pub fn within_changes(path: &str) -> Option<(&str, &str)> {
    let starts = path.match_indices(CHANGES).map(|(at, _)| path.split_at(at));
    let mut whole_names =
        starts.filter(|(package, _)| package.is_empty() || package.ends_with('/'));
    whole_names
        .find_map(|(package, rest)| Some((package, rest[CHANGES.len()..].strip_prefix('/')?)))
}

/// The key of the change whose folder has this file, and the file's path from that folder.
pub fn change_of(path: &str) -> Option<(String, &str)> {
    let (package, rest) = within_changes(path)?;
    let (name, file) = rest.split_once('/')?;
    Some((format!("{package}{name}"), file))
}
