//! What hooks keep of a conversation that never calls td.

pub mod conversation;
mod loose;
mod pages;
mod privacy;
mod shared;
mod stops;
