//! A task tree in, OpenSpec documents out. The same tree and templates give the same bytes.

pub mod digest;
mod filler;
pub mod folder;
pub mod imported;
mod kind;
pub mod markdown;
pub mod merge;
pub mod names;
pub mod openspec;
mod outline;
mod paths;
pub mod progress_files;
pub mod project_files;
mod render;
mod scenarios;
mod sections;
mod spec;
pub mod spec_folders;
pub mod templates;
pub mod tree;

pub use filler::{Filler, Gap};
pub use kind::{Kind, NOTICE};
pub use paths::{
    CHANGES, archive_path, beside_change, change_of, change_path, main_spec, spec_path, split_key,
};
pub use render::{Document, Rendering, metadata, metadata_with_specs, render_change, render_one};
