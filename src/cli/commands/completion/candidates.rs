//! What can stand where the user pressed Tab, from the commands' own definitions and the store.

use anyhow::Result;
use clap::builder::StyledStr;
use clap::{Arg, Command, ValueHint};

use crate::api::Client;
use crate::api::admin::{export, import};
use crate::api::reports::stats::By;
use crate::api::tasks::completion::{Suggest, Usual};
use crate::api::tasks::files::Role;
use crate::api::tasks::lists::SortField;
use crate::cli::commands::{tree, whole};
use crate::model::values::{Delta, LogType, Priority, Status, TaskType};
use crate::view::columns::fit;

/// Tells the script to leave it to the shell.
const FILES: &str = ":files\n";

/// A word, and what it means.
type Candidate = (String, String);

/// A line for each way to finish the last word: the word, a tab and a description.
pub fn lines(client: &Client, words: &[String]) -> Result<String> {
    let Some((typed, before)) = words.split_last() else {
        return Ok(String::new());
    };
    // The shells other than bash keep `--type=bug` whole.
    if typed.starts_with("--")
        && let Some((flag, value)) = typed.split_once('=')
    {
        let found = lines(client, &[before, &[flag.into(), value.into()]].concat())?;
        let whole = |line| format!("{flag}={line}\n");
        return Ok(if found == FILES {
            found
        } else {
            found.lines().map(whole).collect()
        });
    }
    let mut root = whole();
    root.build();
    let Some(spot) = Spot::after(&root, before) else {
        return Ok(FILES.into());
    };
    let help = |text: Option<&StyledStr>| text.map(ToString::to_string).unwrap_or_default();
    let mut found = Vec::new();
    if spot.option.is_none() && typed.starts_with('-') {
        let long =
            flags(spot.command).filter(|(name, arg)| name.starts_with("--") && !arg.is_hide_set());
        found.extend(long.map(|(name, arg)| (name, help(arg.get_help()))));
    } else {
        if spot.option.is_none() && spot.positionals == 0 {
            found.extend(
                spot.command
                    .get_subcommands()
                    .map(|inner| (inner.get_name().into(), help(inner.get_about()))),
            );
        }
        if let Some(arg) = spot.argument() {
            if takes_a_path(arg) {
                return Ok(FILES.into());
            }
            found.extend(values(client, spot.top, arg, typed)?);
        }
    }
    // A shell would act on anything else in an imported id.
    let is_plain = |word: &str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    found.retain(|(word, _)| word.starts_with(typed.as_str()) && is_plain(word));
    Ok(found
        .iter()
        .map(|(word, about)| format!("{word}\t{}\n", fit(about, 60)))
        .collect())
}

/// Where a word stands on the command line.
struct Spot<'a> {
    /// The innermost subcommand.
    command: &'a Command,
    /// The name of the outermost.
    top: &'a str,
    /// The option whose value it is.
    option: Option<&'a Arg>,
    positionals: usize,
}

impl<'a> Spot<'a> {
    /// `None` after `--`, where the words are another program's.
    fn after(root: &'a Command, before: &[String]) -> Option<Spot<'a>> {
        let mut spot = Spot {
            command: root,
            top: "",
            option: None,
            positionals: 0,
        };
        // bash makes a word of the `=` in `--type=bug`.
        for word in before.iter().filter(|word| *word != "=") {
            if word == "--" {
                return None;
            }
            if spot.option.take().is_some() {
                continue;
            }
            if word.starts_with('-') {
                let flag = flags(spot.command)
                    .find(|(name, arg)| name == word && arg.get_action().takes_values());
                spot.option = flag.map(|(_, arg)| arg);
            } else if spot.positionals == 0
                && let Some(inner) = spot.command.find_subcommand(word)
            {
                spot.command = inner;
                if spot.top.is_empty() {
                    spot.top = inner.get_name();
                }
            } else {
                spot.positionals += 1;
            }
        }
        Some(spot)
    }

    fn argument(&self) -> Option<&'a Arg> {
        let repeats = |arg: &&Arg| {
            arg.get_num_args()
                .is_some_and(|count| count.max_values() > 1)
        };
        let positionals = || self.command.get_positionals();
        self.option
            .or(positionals().nth(self.positionals))
            .or(positionals().last().filter(repeats))
    }
}

fn takes_a_path(arg: &Arg) -> bool {
    arg.get_value_hint() == ValueHint::AnyPath
        || ["PATH", "FILE", "FOLDER"].contains(&value_name(arg))
}

fn flags(command: &Command) -> impl Iterator<Item = (String, &Arg)> {
    command.get_arguments().flat_map(|arg| {
        let names = [
            arg.get_long().map(|long| format!("--{long}")),
            arg.get_short().map(|short| format!("-{short}")),
        ];
        names.into_iter().flatten().map(move |name| (name, arg))
    })
}

fn value_name(arg: &Arg) -> &str {
    arg.get_value_names()
        .and_then(<[_]>::first)
        .map_or("", |name| name.as_str())
}

fn words(all: &[impl ToString]) -> Vec<Candidate> {
    all.iter()
        .map(|word| (word.to_string(), String::new()))
        .collect()
}

fn values(client: &Client, command: &str, arg: &Arg, typed: &str) -> Result<Vec<Candidate>> {
    Ok(match (command, value_name(arg)) {
        ("log" | "ws", "TYPE") => words(LogType::ALL),
        (_, "TYPE") => words(TaskType::ALL),
        (_, "STATUS") => words(Status::ALL),
        (_, "PRIORITY") => words(Priority::ALL),
        (_, "DELTA") => words(Delta::ALL),
        (_, "ROLE") => words(Role::ALL),
        (_, "GROUPING") => words(By::ALL),
        (_, "FIELD") if arg.get_id() == "sort" => words(SortField::ALL),
        ("tree", "FORMAT") => words(tree::Format::ALL),
        ("export", "FORMAT") => words(export::Format::ALL),
        ("import", "FORMAT") => words(import::Format::ALL),
        ("resolve", "ENTRY") => client.execute(Suggest::OpenEntries)?,
        ("note", _) => Vec::new(),
        (_, name) if ["ID", "IDS", "NEEDED"].contains(&name) || name.starts_with("[ID]") => {
            let usual = match command {
                _ if !arg.is_positional() => Usual::Unfinished,
                "reopen" => Usual::Closed,
                "restore" => Usual::Deleted,
                "approve" | "reject" => Usual::InReview,
                _ => Usual::Unfinished,
            };
            client.execute(Suggest::Tasks {
                typed: typed.into(),
                usual,
            })?
        }
        _ => words(&Vec::from_iter(
            arg.get_possible_values()
                .iter()
                .map(|value| value.get_name()),
        )),
    })
}
