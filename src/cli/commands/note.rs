use std::path::PathBuf;

use anyhow::Result;

use crate::api::data::NoteData;
use crate::api::tasks::notes::{
    AddNote, ChangedNote, EditNote, ListNotes, Mark, MarkNote, ShowNote,
};
use crate::cli::answers::answers;
use crate::cli::layout::truncate;
use crate::cli::{Ctx, Reply};
use crate::input;
use crate::view;
use crate::view::lists::table;

/// Keep texts that belong to no task
#[derive(clap::Args)]
#[command(after_help = "Example: td note add \"Release steps\" -c \"Tag, build, upload\"")]
pub struct Note {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a note
    #[command(aliases = ["create", "new"])]
    Add {
        title: String,
        #[command(flatten)]
        content: Content,
    },
    /// List notes, pinned ones first
    #[command(alias = "ls")]
    List(Filter),
    /// Print a note
    Show { id: String },
    /// Change a note's title or content
    Edit {
        id: String,
        /// The new title
        #[arg(short, long)]
        title: Option<String>,
        #[command(flatten)]
        content: Content,
    },
    /// Hide a note
    Delete { id: String },
    /// Bring a deleted note back
    Restore { id: String },
    /// Keep a note at the top of the list
    Pin { id: String },
    /// Undo `pin`
    Unpin { id: String },
    /// Take a note off the list
    Archive { id: String },
    /// Undo `archive`
    Unarchive { id: String },
}

#[derive(clap::Args)]
struct Content {
    /// The text
    #[arg(short, long)]
    content: Option<String>,
    /// Read the text from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "content")]
    content_file: Option<PathBuf>,
}

impl Content {
    fn read(self, ctx: &Ctx) -> Result<Option<String>> {
        self.content_file.map_or(Ok(self.content), |path| {
            input::file_or_stdin(ctx.place().cwd, &path).map(Some)
        })
    }
}

#[derive(clap::Args)]
struct Filter {
    /// Archived notes too
    #[arg(short, long)]
    all: bool,
    /// Only archived notes
    #[arg(long)]
    archived: bool,
    /// Only deleted notes
    #[arg(long)]
    deleted: bool,
    /// Only pinned notes
    #[arg(long)]
    pinned: bool,
    /// Only notes that hold this text
    #[arg(short, long, value_name = "TEXT")]
    search: Option<String>,
    /// How many; 0 is all. By default 50, and all in JSON
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// table or json
    #[arg(short, long, value_parser = ["table", "json"], hide_possible_values = true)]
    output: Option<String>,
}

pub fn run(ctx: &Ctx, args: Note) -> Result<Reply> {
    let mark = |id, mark| ctx.answer(MarkNote { id, mark });
    match args.action {
        Action::Add { title, content } => ctx.answer(AddNote {
            title,
            content: content.read(ctx)?.unwrap_or_default(),
        }),
        Action::Edit { id, title, content } => ctx.answer(EditNote {
            id,
            title,
            content: content.read(ctx)?,
        }),
        Action::Delete { id } => mark(id, Mark::Deleted),
        Action::Restore { id } => mark(id, Mark::Restored),
        Action::Pin { id } => mark(id, Mark::Pinned),
        Action::Unpin { id } => mark(id, Mark::Unpinned),
        Action::Archive { id } => mark(id, Mark::Archived),
        Action::Unarchive { id } => mark(id, Mark::Unarchived),
        Action::Show { id } => ctx.answer(ShowNote { id }),
        Action::List(Filter {
            all,
            archived,
            deleted,
            pinned,
            search,
            limit,
            ..
        }) => {
            let mut notes = ctx.execute(ListNotes {
                all,
                archived,
                deleted,
                pinned,
                search,
            })?;
            let total = truncate(ctx, &mut notes, limit, "notes");
            ctx.show(&notes, |notes| {
                table(notes, total, "notes", view::notes::row)
            })
        }
    }
}

answers!(Note { "add" | "edit" | "delete" | "restore" | "pin" | "unpin" | "archive" | "unarchive" => ChangedNote, "show" => NoteData, "list" => Vec<NoteData> });
