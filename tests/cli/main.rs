//! Tests of the real binary. They are one program, so that it is linked once.

mod cycle;
mod documents;
mod git_hook;
mod openspec;
mod world;
