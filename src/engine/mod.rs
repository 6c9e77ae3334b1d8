//! What every use case stands on: the store's transactions, the settings and the caller. It knows no use case.

mod app;
pub mod caller;
mod env;
pub mod erasure;
pub mod failures;
pub mod foreign_events;
pub mod key_files;
mod patterns;
mod reader;
pub mod redactor;
pub mod session;
pub mod settings;
mod writer;

pub use app::{App, Upkeep};
pub use env::Env;
pub use reader::Reader;
pub use writer::Writer;
