use std::path::PathBuf;

use anyhow::Result;

use crate::api::Changed;
use crate::api::data::Done;
use crate::api::specs::changes::{
    ArchiveChange, Archived, Folder, ListChanges, NewChange, ShowChange, Standing, Summary,
    ValidateChange, Validated,
};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::input;
use crate::view::AsText;

/// Make, check and archive OpenSpec changes
#[derive(clap::Args)]
#[command(
    after_help = "Example: td change new add-export -d \"People cannot take their notes along.\""
)]
pub struct Change {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a feature task that is rendered to openspec/changes/NAME/
    #[command(alias = "create")]
    New(New),
    /// List the active changes with their progress
    #[command(alias = "ls")]
    List {
        /// Also the archived changes that the store knows
        #[arg(short, long)]
        all: bool,
    },
    /// Show progress, what is missing and the next command
    #[command(alias = "show")]
    Status {
        /// The change, or a task in it; by default the current one
        name: Option<String>,
    },
    /// Apply OpenSpec's strict rules; exit 1 if one is broken
    Validate {
        /// The change, or a task in it; by default the current one
        name: Option<String>,
        #[arg(long, hide = true)]
        strict: bool,
    },
    /// Merge the deltas into the main specs, move the folder and close the change
    Archive {
        /// The change
        name: String,
        /// Archive although work is open; this is recorded
        #[arg(long)]
        force: bool,
        #[arg(short, long, hide = true)]
        yes: bool,
    },
}

#[derive(clap::Args)]
struct New {
    /// Lower-case words joined by hyphens
    name: String,
    /// The proposal: why, and what changes
    #[arg(short, long, aliases = ["desc", "body"], value_name = "TEXT")]
    description: Option<String>,
    /// Read the proposal from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "description")]
    description_file: Option<PathBuf>,
    /// The task that it is part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// Make this task the change, in place of a new one
    #[arg(long, value_name = "ID")]
    from: Option<String>,
}

pub fn run(ctx: &Ctx, args: Change) -> Result<Reply> {
    match args.action {
        Action::New(args) => new(ctx, args),
        Action::List { all } => ctx.answer(ListChanges { all }),
        Action::Status { name } => ctx.answer(ShowChange { name }),
        Action::Validate { name, .. } => {
            let validated = ctx.execute(ValidateChange { name })?;
            Ok(ctx
                .show(&validated, AsText::text)?
                .failing_if(!validated.valid))
        }
        Action::Archive { name, force, .. } => ctx.answer(ArchiveChange { name, force }),
    }
}

fn new(ctx: &Ctx, args: New) -> Result<Reply> {
    let New {
        name,
        description,
        description_file,
        parent,
        from,
    } = args;
    let in_file = description_file
        .map(|path| input::file_or_stdin(ctx.place().cwd, &path))
        .transpose()?;
    ctx.answer(NewChange {
        name,
        from,
        description: in_file.or(description),
        parent,
    })
}

answers!(Change { "new" => Changed<Folder>, "list" => Vec<Summary>, "status" => Standing, "validate" => Validated, "archive" => Done<Archived> });
