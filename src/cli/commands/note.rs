use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::layout::{footer, truncate};
use crate::cli::{Ctx, Reply};
use crate::engine::Writer;
use crate::input;
use crate::model::error::invalid;
use crate::model::ids::NoteId;
use crate::view::json;
use crate::view::text::{hanging, line};
use crate::work::tasks::notes;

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
        self.content_file.map_or(Ok(self.content), |path| input::file_or_stdin(&ctx.app.cwd, &path).map(Some))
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

fn row(note: &crate::model::note::Note) -> String {
    let marks: String = [crate::model::note::Note::PINNED, crate::model::note::Note::ARCHIVED]
        .into_iter()
        .filter(|mark| note.flag(*mark))
        .map(|mark| format!("  [{}]", mark.name()))
        .collect();
    format!("{}  {}{marks}\n", note.name, line(note.text(crate::model::note::Note::TITLE)))
}

pub fn run(ctx: &Ctx, args: Note) -> Result<Reply> {
    let write = |action: &str, act: &dyn Fn(&Writer) -> Result<crate::model::note::Note>| {
        let note = ctx.app.write(act)?;
        Ok(ctx.reply(
            || json!({ "action": format!("note_{action}"), "id": note.name, "note": json::note(&note) }),
            || format!("{} {}", action.to_uppercase(), note.name),
        ))
    };
    let flag = |action, id: &str, field, on: bool| write(action, &|w| notes::set_flag(w, id, field, on));
    match args.action {
        Action::Add { title, content } => {
            let content = content.read(ctx)?.unwrap_or_default();
            write("created", &|w| notes::add(w, &title, &content))
        }
        Action::Edit { id, title, content } => {
            let content = content.read(ctx)?;
            if title.is_none() && content.is_none() {
                return Err(invalid("nothing to change was given", "add --title or --content"));
            }
            write("updated", &|w| notes::edit(w, &id, title.as_deref(), content.as_deref()))
        }
        Action::Delete { id } => write("deleted", &|w| notes::delete(w, &id)),
        Action::Restore { id } => write("restored", &|w| notes::restore(w, &id)),
        Action::Pin { id } => flag("pinned", &id, crate::model::note::Note::PINNED, true),
        Action::Unpin { id } => flag("unpinned", &id, crate::model::note::Note::PINNED, false),
        Action::Archive { id } => flag("archived", &id, crate::model::note::Note::ARCHIVED, true),
        Action::Unarchive { id } => flag("unarchived", &id, crate::model::note::Note::ARCHIVED, false),
        Action::Show { id } => {
            let note = ctx.app.read(|r| r.record(r.find::<NoteId>(&id)?))?;
            Ok(ctx.reply(
                || json::note(&note),
                || format!("{}  {}", row(&note), hanging(note.text(crate::model::note::Note::CONTENT), 2)),
            ))
        }
        Action::List(Filter { all, archived, deleted, pinned, search, limit, .. }) => {
            let wanted = notes::Wanted { all, archived, deleted, pinned, search };
            let mut notes = ctx.app.read(|r| notes::list(r, &wanted))?;
            let total = truncate(ctx, &mut notes, limit, "notes");
            Ok(ctx.reply(
                || notes.iter().map(json::note).collect::<Value>(),
                || notes.iter().map(row).collect::<String>() + &footer(notes.len(), total, "notes"),
            ))
        }
    }
}
