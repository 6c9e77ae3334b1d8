//! Documents that td did not write. Each is kept as verbatim blocks, and only a block whose task changed is redone.

pub mod checklist;
pub mod deltas;
pub mod frame;
pub(super) mod patch;
mod patch_checklist;
mod patch_deltas;
pub(super) mod requirement_text;
pub mod source;
#[cfg(test)]
mod tests;
pub(super) mod text;

pub use text::plain;
