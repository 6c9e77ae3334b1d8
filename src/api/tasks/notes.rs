//! Notes: texts that belong to no task.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::NoteData;
use crate::api::{Call, Operation};
use crate::engine::Writer;
use crate::model::error::invalid;
use crate::model::ids::NoteId;
use crate::model::note::Note;
use crate::work::tasks::notes;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddNote {
    pub title: String,
    pub content: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ChangedNote {
    pub action: &'static str,
    pub id: String,
    note: NoteData,
}

fn write(
    call: &Call,
    action: &'static str,
    change: impl FnMut(&Writer) -> Result<Note>,
) -> Result<ChangedNote> {
    let note = call.app.write(change)?;
    Ok(ChangedNote {
        action,
        note: NoteData::of(&note),
        id: note.name,
    })
}

impl Operation for AddNote {
    type Response = ChangedNote;

    fn run(self, call: &Call) -> Result<ChangedNote> {
        write(call, "note_created", |w| {
            notes::add(w, &self.title, &self.content)
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EditNote {
    pub id: String,
    pub title: Option<String>,
    pub content: Option<String>,
}

impl Operation for EditNote {
    type Response = ChangedNote;

    fn run(self, call: &Call) -> Result<ChangedNote> {
        if self.title.is_none() && self.content.is_none() {
            return Err(invalid(
                "nothing to change was given",
                "add --title or --content",
            ));
        }
        write(call, "note_updated", |w| {
            notes::edit(w, &self.id, self.title.as_deref(), self.content.as_deref())
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct MarkNote {
    pub id: String,
    pub mark: Mark,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Deleted,
    Restored,
    Pinned,
    Unpinned,
    Archived,
    Unarchived,
}

impl Operation for MarkNote {
    type Response = ChangedNote;

    fn run(self, call: &Call) -> Result<ChangedNote> {
        let set =
            |action, flag, on| write(call, action, |w| notes::set_flag(w, &self.id, flag, on));
        match self.mark {
            Mark::Deleted => write(call, "note_deleted", |w| notes::delete(w, &self.id)),
            Mark::Restored => write(call, "note_restored", |w| notes::restore(w, &self.id)),
            Mark::Pinned => set("note_pinned", Note::PINNED, true),
            Mark::Unpinned => set("note_unpinned", Note::PINNED, false),
            Mark::Archived => set("note_archived", Note::ARCHIVED, true),
            Mark::Unarchived => set("note_unarchived", Note::ARCHIVED, false),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowNote {
    pub id: String,
}

impl Operation for ShowNote {
    type Response = NoteData;

    fn run(self, call: &Call) -> Result<NoteData> {
        call.app
            .read(|r| Ok(NoteData::of(&r.record(r.find::<NoteId>(&self.id)?)?)))
    }
}

pub use crate::work::tasks::notes::Wanted as ListNotes;

impl Operation for ListNotes {
    type Response = Vec<NoteData>;

    fn run(self, call: &Call) -> Result<Vec<NoteData>> {
        call.app
            .read(|r| Ok(notes::list(r, &self)?.iter().map(NoteData::of).collect()))
    }
}
