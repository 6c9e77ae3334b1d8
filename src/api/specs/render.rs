//! Writing the documents.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::work::specs::render::{self, Which};

pub use crate::documents::markdown::{block, inline};
pub use crate::documents::{Filler, Gap};
pub use crate::work::specs::render::Outcome;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Render {
    /// With none, the changes that belong to this worktree
    pub names: Vec<String>,
    /// Every active change
    pub all: bool,
    /// Write nothing, and fail if a document is out of date
    pub check: bool,
    /// Replace files that were edited by hand
    pub force: bool,
}

impl Operation for Render {
    type Response = Outcome;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<Outcome> {
        let which = match &self.names[..] {
            _ if self.all => Which::All,
            [] => Which::Here,
            names => Which::Named(names),
        };
        render::render(
            call.app,
            &which,
            render::Options {
                check: self.check,
                force: self.force,
            },
        )
    }
}

/// One document for any task tree. No file is written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowDocument {
    pub id: Option<String>,
    pub doc: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Document {
    id: String,
    doc: String,
    pub text: String,
}

impl Operation for ShowDocument {
    type Response = Document;

    fn run(self, call: &Call) -> Result<Document> {
        call.app.read(|r| {
            let task = render::root(r, self.id.as_deref())?;
            Ok(Document {
                text: render::document(r, &self.doc, &task)?,
                id: task.name.clone(),
                doc: self.doc,
            })
        })
    }
}
