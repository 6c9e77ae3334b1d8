//! Where changes and templates are kept.

/// The folder of the active changes, from the root of a worktree.
pub const CHANGES: &str = "openspec/changes";
/// The folder of a project's own templates, from the root of a worktree.
pub const TEMPLATES: &str = ".td/templates";

/// The folder of an active change, from the root of a worktree.
pub fn change_path(name: &str) -> String {
    format!("{CHANGES}/{name}")
}

pub fn archive_path(folder: &str) -> String {
    format!("{CHANGES}/archive/{folder}")
}

pub fn spec_path(capability: &str) -> String {
    format!("specs/{capability}/spec.md")
}
