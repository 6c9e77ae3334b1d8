//! Tasks, notes and boards: editing, linking, finding and undoing.

pub mod apply;
pub mod boards;
pub mod comments;
pub mod completion;
pub mod dependencies;
pub mod edit;
pub mod files;
pub mod filter;
pub mod history;
pub mod lists;
pub mod notes;
pub mod query;
pub mod search;
pub mod tree;
