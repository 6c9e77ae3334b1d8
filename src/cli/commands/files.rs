use anyhow::Result;

use crate::api::tasks::dependencies::{Rewired, SetDependencies};
use crate::api::tasks::files::{ChangedLinks, LinkFiles, ListFiles, ListedFile, Role, UnlinkFiles};
use crate::cli::answers::answers;
use crate::cli::args::typed;
use crate::cli::{Ctx, Reply};

/// Link files to a task, with the hash of what they hold now
#[derive(clap::Args)]
#[command(after_help = "Example: td link td-1a2b3c \"tests/*.rs\" --role test")]
pub struct Link {
    /// The task
    id: String,
    /// Files, folders or patterns inside the repository
    #[arg(required_unless_present = "depends_on", value_name = "PATH")]
    paths: Vec<String>,
    /// implementation, test, reference or config
    #[arg(long, default_value = "implementation", value_parser = typed::<Role>)]
    role: Role,
    /// Take the subfolders of a folder too
    #[arg(short, long)]
    recursive: bool,
    /// The same as `td dep add`
    #[arg(long, value_name = "IDS", conflicts_with = "paths")]
    depends_on: Vec<String>,
}

pub fn link(ctx: &Ctx, args: Link) -> Result<Reply> {
    let Link {
        id,
        paths,
        role,
        recursive,
        depends_on,
    } = args;
    if !depends_on.is_empty() {
        return ctx.answer(SetDependencies {
            id,
            needed: depends_on,
            remove: false,
        });
    }
    ctx.answer(LinkFiles {
        id,
        paths,
        role,
        recursive,
    })
}

/// Remove links to files
#[derive(clap::Args)]
#[command(after_help = "Example: td unlink td-1a2b3c \"tests/*\"")]
pub struct Unlink {
    /// The task
    id: String,
    /// Files, folders or patterns
    #[arg(required = true, value_name = "PATH")]
    patterns: Vec<String>,
}

pub fn unlink(ctx: &Ctx, args: Unlink) -> Result<Reply> {
    ctx.answer(UnlinkFiles {
        id: args.id,
        patterns: args.patterns,
    })
}

/// Show a task's linked files, and which have changed since
#[derive(clap::Args)]
#[command(after_help = "Example: td files td-1a2b3c --changed")]
pub struct Files {
    /// The task; by default your current one
    id: Option<String>,
    /// Only those that are modified or missing
    #[arg(long)]
    changed: bool,
    /// Also the uncommitted files that are not linked
    #[arg(short, long)]
    untracked: bool,
}

pub fn run(ctx: &Ctx, args: Files) -> Result<Reply> {
    ctx.answer(ListFiles {
        id: args.id,
        changed: args.changed,
        untracked: args.untracked,
    })
}

answers!(Unlink: ChangedLinks);

answers!(Files: Vec<ListedFile>);

answers!(Link: ChangedLinks, Rewired);
