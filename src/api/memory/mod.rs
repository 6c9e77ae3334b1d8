//! What the project knows, and why its code is as it is.

pub mod lessons;
pub mod recall;
pub mod why;
