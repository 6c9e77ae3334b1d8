use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::documents::change_path;
use crate::documents::openspec::{Level, Problem, validate};
use crate::input;
use crate::view::json;
use crate::view::text::{line, say};
use crate::work::specs::catalog::{self, Summary};
use crate::work::specs::status::{self, Standing};
use crate::work::specs::{archive, changes};

/// Make, check and archive OpenSpec changes
#[derive(clap::Args)]
#[command(after_help = "Example: td change new add-export -d \"People cannot take their notes along.\"")]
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
        Action::List { all } => {
            let changes = ctx.app.read(|r| catalog::list(r, all))?;
            let text = || match changes.is_empty() {
                true => "No active changes. Make one with `td change new NAME`.".into(),
                false => changes.iter().map(headline).collect::<Vec<_>>().join("\n"),
            };
            Ok(ctx.reply(|| json!(changes), text))
        }
        Action::Status { name } => {
            let standing = ctx.app.read(|r| status::standing(r, &catalog::find(r, name.as_deref())?))?;
            Ok(ctx.reply(|| json!(standing), || status_text(&standing)))
        }
        Action::Validate { name, .. } => ctx.app.read(|r| {
            let change = catalog::find(r, name.as_deref())?;
            let problems = status::problems(r, &change)?;
            let valid = validate::is_valid(&problems);
            let text = || {
                format!(
                    "{} {}\n{}",
                    if valid { "VALID" } else { "INVALID" },
                    change.name,
                    problem_lines(&problems)
                )
            };
            Ok(ctx
                .reply(|| json!({ "change": change.name, "valid": valid, "problems": problems }), text)
                .failing_if(!valid))
        }),
        Action::Archive { name, force, .. } => {
            let done = archive::archive(&ctx.app, &name, force)?;
            let mut out = format!("ARCHIVED {} in {}/\n", done.change, done.path);
            done.specs.iter().for_each(|spec| say!(out, "  merged into {}", line(spec)));
            if !done.open.is_empty() {
                say!(out, "  tasks left open: {}", done.open.len());
            }
            Ok(ctx.reply(|| json::merged(json!({ "action": "archived" }), json!(done)), || out))
        }
    }
}

fn headline(summary: &Summary) -> String {
    let Summary { change, done, total, path, .. } = summary;
    let place = if summary.archived { format!(", archived in {path}/") } else { String::new() };
    format!("{change} ({}): {done}/{total} done{place}", summary.id.as_deref().unwrap_or("not imported"))
}

fn problem_lines(problems: &[Problem]) -> String {
    let mut out = String::new();
    for problem in problems {
        let level = match problem.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Merge => "stops archive",
        };
        say!(out, "  {level}: {}", line(&problem.to_string()));
    }
    out
}

fn status_text(standing: &Standing) -> String {
    let mut out = format!("{}\n{}", headline(&standing.summary), problem_lines(&standing.problems));
    for filler in &standing.filler {
        say!(
            out,
            "  missing: {} has no {}",
            filler.id,
            json!(filler.missing).as_str().unwrap_or_default().replace("shall", "SHALL")
        );
    }
    for (what, files) in [("edited by hand", &standing.edited), ("not rendered yet", &standing.stale)] {
        let folder = format!("{}/", standing.summary.path);
        let files: Vec<_> = files.iter().map(|file| file.strip_prefix(&folder).unwrap_or(file)).collect();
        if !files.is_empty() {
            say!(out, "  {what}: {}", line(&files.join(", ")));
        }
    }
    for other in &standing.overlaps {
        say!(
            out,
            "  warning: {} also touches \"{}\" in {}",
            other.change,
            line(&other.requirement),
            line(&other.capability)
        );
    }
    standing.next.iter().for_each(|next| say!(out, "Next: {next}"));
    out
}

fn new(ctx: &Ctx, args: New) -> Result<Reply> {
    let file = args.description_file.map(|path| input::file_or_stdin(&ctx.app.cwd, &path)).transpose()?;
    let description = file.or(args.description);
    ctx.app.write(|w| {
        let task =
            changes::new(w, &args.name, args.from.as_deref(), description.clone(), args.parent.clone())?;
        changes::hook_notice(w)?.into_iter().for_each(|notice| ctx.app.notice(notice));
        let action = if args.from.is_some() { "adopted" } else { "created" };
        let (id, path) = (&task.name, change_path(&args.name));
        Ok(ctx.reply(
            || json::merged(json::action(w, action, &task), json!({ "change": args.name, "path": path })),
            || {
                let next = format!("td create TITLE --type feature --parent {id}");
                let verb = action.to_uppercase();
                format!(
                    "{verb} {id} for {path}/\n\
                     Add a capability with `{next}`, then its requirements as tasks under it."
                )
            },
        ))
    })
}
