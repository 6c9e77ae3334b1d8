//! Who is calling, and which task they are on.

pub mod focus;
pub mod lost_claims;
pub mod succession;
pub mod windows;
