//! Comments on a task.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::CommentData;
use crate::api::{Call, Operation};
use crate::model::entry::EntryKind;
use crate::work::sessions::focus;
use crate::work::tasks::entries;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddComment {
    pub id: Option<String>,
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Commented {
    action: &'static str,
    pub id: String,
    comment: CommentData,
}

impl Operation for AddComment {
    type Response = Commented;

    fn run(self, call: &Call) -> Result<Commented> {
        call.app.write(|w| {
            let task = focus::task_or_current(w, self.id.as_deref())?;
            let entry = entries::comment(w, &task, &self.text)?;
            Ok(Commented {
                action: "comment_added",
                id: task.name.clone(),
                comment: CommentData::of(w, &entry),
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListComments {
    pub id: Option<String>,
}

impl Operation for ListComments {
    type Response = Vec<CommentData>;

    fn run(self, call: &Call) -> Result<Vec<CommentData>> {
        call.app.read(|r| {
            let story = r.story(focus::task_or_current(r, self.id.as_deref())?.id)?;
            Ok(story
                .of_kind(EntryKind::Comment)
                .map(|entry| CommentData::of(r, entry))
                .collect())
        })
    }
}
