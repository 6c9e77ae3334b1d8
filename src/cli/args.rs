//! Arguments and steps that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;

use super::Ctx;
use crate::api::tasks::edit::Edit;
use crate::input;
use crate::model::error::{Refusal, invalid};
use crate::model::fields::{SettableFields, Values};
use crate::model::task::Task;
use crate::model::values::{Delta, Points, Priority, TaskType};

/// A value parser for clap that keeps the type's own message and hint.
pub fn typed<T: FromStr<Err = anyhow::Error>>(word: &str) -> Result<T, Refusal> {
    word.parse().map_err(|error| Refusal::of(&error))
}

#[derive(clap::Args)]
pub struct Reason {
    /// Why; it is kept in the task's log
    #[arg(
        short = 'm', long = "reason",
        aliases = ["message", "comment", "note", "notes"],
        short_aliases = ['c', 'n'],
        value_name = "TEXT", id = "reason")]
    pub text: Option<String>,
}

// The fields that `create` and `update` both take.
#[derive(clap::Args, Default)]
pub struct Fields {
    /// The title
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// task, bug, feature, epic or chore
    #[arg(short = 't', long = "type", value_name = "TYPE", value_parser = typed::<TaskType>)]
    pub task_type: Option<TaskType>,
    /// P0 (most urgent) to P4
    #[arg(short, long, value_parser = typed::<Priority>)]
    priority: Option<Priority>,
    /// 1, 2, 3, 5, 8, 13 or 21
    #[arg(long, value_parser = typed::<Points>)]
    points: Option<Points>,
    /// The labels, repeated or comma-separated
    #[arg(short, long, aliases = ["label", "tag", "tags"])]
    labels: Option<Vec<String>>,
    /// What is wanted, and why
    #[arg(short, long, aliases = ["desc", "body", "notes"], value_name = "TEXT")]
    description: Option<String>,
    /// Read the description from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "description")]
    description_file: Option<PathBuf>,
    /// How to tell that it is done
    #[arg(long, value_name = "TEXT")]
    acceptance: Option<String>,
    /// Read the acceptance criteria from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "acceptance")]
    acceptance_file: Option<PathBuf>,
    /// The design of a change
    #[arg(long, value_name = "TEXT")]
    design: Option<String>,
    /// Read the design from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "design")]
    design_file: Option<PathBuf>,
    /// The task that it is part of
    #[arg(long, alias = "epic", value_name = "ID")]
    parent: Option<String>,
    /// The folder of a capability's spec, in place of a slug of its title
    #[arg(long)]
    name: Option<String>,
    /// What a requirement does to the main spec: added, modified, removed or renamed
    #[arg(long, value_parser = typed::<Delta>)]
    delta: Option<Delta>,
    /// The name that a renamed requirement has in the main spec
    #[arg(long, value_name = "NAME")]
    renamed_from: Option<String>,
    /// Tasks that it waits for
    #[arg(long, value_name = "IDS")]
    depends_on: Vec<String>,
    /// Tasks that wait for it
    #[arg(long, value_name = "IDS")]
    blocks: Vec<String>,
    /// Small enough for anyone to close or approve
    #[arg(
        long,
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "true",
        hide_possible_values = true
    )]
    minor: Option<bool>,
    /// When it is due: YYYY-MM-DD, tomorrow, friday, +3d
    #[arg(long, value_name = "DATE")]
    due: Option<String>,
    /// Hide it until this date
    #[arg(long, value_name = "DATE")]
    defer: Option<String>,
    /// The sprint that it is planned for
    #[arg(long, value_name = "NAME")]
    sprint: Option<String>,
    /// Reserve it for the sessions with this label; "" frees it
    #[arg(long, alias = "assignee", value_name = "NAME")]
    assign: Option<String>,
    /// A command that needs fresh passing evidence (`td run`) before review or close; "" removes all
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// Custom metadata; an empty value removes the key
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Fields {
    /// Reads the files and stdin that the flags name.
    pub fn into_edit(self, ctx: &Ctx) -> Result<Edit> {
        let text = |text, file: Option<PathBuf>| {
            file.map_or(Ok(text), |path| {
                input::file_or_stdin(ctx.place().cwd, &path).map(Some)
            })
        };
        let pair = |pair: &String| {
            let split = pair
                .split_once('=')
                .map(|(key, value)| (key.into(), value.into()));
            split.ok_or_else(|| {
                invalid(
                    format!("--set {pair:?} has no `=`"),
                    "write --set KEY=VALUE",
                )
            })
        };
        Ok(Edit {
            title: self.title,
            task_type: self.task_type,
            priority: self.priority,
            points: self.points,
            minor: self.minor,
            description: text(self.description, self.description_file)?,
            acceptance: text(self.acceptance, self.acceptance_file)?,
            design: text(self.design, self.design_file)?,
            values: SettableFields(
                Values::new()
                    .with(Task::SPRINT, self.sprint)
                    .with(Task::ASSIGNED_TO, self.assign.as_deref().map(str::trim)),
            ),
            capability: self.name,
            delta: self.delta,
            renamed_from: self.renamed_from,
            parent: self.parent,
            due: self.due,
            checks: self.check,
            defer: self.defer,
            labels: self.labels,
            metadata: self.set.iter().map(pair).collect::<Result<_>>()?,
            depends_on: self.depends_on,
            blocks: self.blocks,
            ..Edit::default()
        })
    }
}
