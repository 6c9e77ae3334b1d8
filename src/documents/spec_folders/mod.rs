//! Spec Kit's and Kiro's folders. The files are their tools' own: td reads them, and changes only a box's mark.

pub mod boxes;
mod decisions;
mod feature;
mod find;
mod lines;
mod order;
mod pattern;
mod requirements;
mod work;

pub use feature::{Folder, Item, TASKS_FILE, tasks_file};
pub use find::find;
