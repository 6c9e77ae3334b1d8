//! The lessons that come with an edit.

use anyhow::Result;

use crate::api::{Call, Operation};
use crate::model::manifest::Name;
use crate::model::note::Note;
use crate::work::memory::lessons;

pub struct LessonsAbout<'a> {
    /// With none, the files that the caller's task has changed.
    pub edited: &'a [Name],
}

impl Operation for LessonsAbout<'_> {
    type Response = Vec<Note>;

    fn run(self, call: &Call) -> Result<Vec<Note>> {
        let paths = Vec::from_iter(self.edited.iter().map(ToString::to_string));
        call.app.read(|r| lessons::about_files(r, &paths))
    }
}
