//! Tests of the real binary. They are one program, so that it is linked once.

mod bad_input;
mod boards;
mod checkpoints;
mod cost;
mod cycle;
mod dependencies;
mod documents;
mod durability;
mod git_hook;
mod go_contract;
mod import;
mod import_samples;
mod openspec;
mod plans;
mod progress_files;
mod proof;
mod queries;
mod records;
mod resume;
mod review;
mod search;
mod sessions;
mod store;
mod tokenizer;
mod undo;
mod world;
