//! Who is calling, and which task they are on.

pub mod focus;
pub mod succession;
