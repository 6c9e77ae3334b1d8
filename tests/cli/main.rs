//! Tests of the real binary. They are one program, so that it is linked once.

mod bad_input;
mod boards;
mod cycle;
mod documents;
mod git_hook;
mod openspec;
mod queries;
mod search;
mod sessions;
mod store;
mod world;
