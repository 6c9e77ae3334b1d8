//! Who is calling, and which task they are on.

pub mod all;
pub mod callers;
pub mod own;
pub mod work_sessions;
