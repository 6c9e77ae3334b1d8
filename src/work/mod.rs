//! The use cases. Each runs inside one transaction, given as a `Reader` or a `Writer`.

mod app;
pub mod boards;
pub mod briefing;
mod caller;
pub mod changes;
pub mod claims;
pub mod closing;
pub mod commit_hook;
pub mod config;
pub mod context;
pub mod deps;
pub mod doctor;
pub mod edit;
pub mod export;
pub mod failures;
pub mod files;
pub mod graph;
pub mod history;
pub mod import;
pub mod intake;
pub mod journal;
pub mod listing;
pub mod notes;
mod reader;
pub mod render;
pub mod search;
pub mod sessions;
pub mod status;
pub mod undo;
pub mod verdicts;
pub mod work_sessions;
mod writer;

pub use app::App;
pub use reader::Reader;
pub use writer::Writer;
pub(crate) use writer::fields;
