//! Tasks, notes and boards: editing, linking, finding and undoing.

pub mod boards;
pub mod captures;
pub mod dependencies;
pub mod edit;
pub mod entries;
pub mod file_pattern;
pub mod files;
pub mod graph;
pub mod history;
pub mod listing;
pub mod loose;
pub mod notes;
pub mod plan;
pub mod search;
pub mod undo;
