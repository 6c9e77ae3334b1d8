//! What the user sees: pages, rows and JSON.

pub mod briefing;
pub mod budget;
pub mod checkpoints;
pub mod columns;
pub mod diagram;
pub mod export;
pub mod facts;
pub mod history;
pub mod json;
pub mod markdown_export;
pub mod otlp;
pub mod page;
pub mod pull_request;
pub mod report;
pub mod rows;
pub mod stats;
pub mod text;
