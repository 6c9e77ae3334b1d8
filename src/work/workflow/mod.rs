//! How a task moves from open to closed, and the rules on the way.

pub mod claims;
pub mod closing;
pub mod evidence;
pub mod status;
pub mod verdicts;
