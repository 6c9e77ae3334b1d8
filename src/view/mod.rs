//! What the user sees: pages, rows and JSON.

pub mod briefing;
pub mod export;
pub mod history;
pub mod json;
pub mod page;
pub mod rows;
pub mod text;
