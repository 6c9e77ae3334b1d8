//! Moving a task from open to closed.

pub mod claims;
pub mod evidence;
pub mod review;
pub mod rules;
pub mod status;
