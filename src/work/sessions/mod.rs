//! Who is calling, and which task they are on.

pub mod focus;
pub mod news;
pub mod succession;
pub mod windows;
