//! Issues and pull requests on GitHub.

pub mod comment;
pub mod issues;
pub mod pull_request;
mod status;
