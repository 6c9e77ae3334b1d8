//! Plays a tour in a new world, on a clock that stands still during each command.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use regex_lite::{Captures, Regex};
use rusqlite::{Connection, OpenFlags};
use uuid::Uuid;

use super::script::{self, Action, Line, first_word};
use crate::manual::ROOT;
use crate::world::{Ran, TD, World};

const BEGINNING: &str = "2026-01-05T09:00:00Z";
/// Two processes that see the same time make the same ids.
const STEP: TimeDelta = TimeDelta::seconds(61);
const MCP_HELLO: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","#,
    r#""capabilities":{},"clientInfo":{"name":"tour","version":"1"}}}"#,
    "\n",
    r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
);

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Text,
    Json,
}

pub struct Answer {
    /// td's arguments, without the `--json` that the play adds. A shell line has none.
    pub words: Vec<String>,
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
    /// The line of the tour, with its variables filled in.
    pub(super) line: String,
    pub(super) is_quiet: bool,
    pub(super) events: Vec<String>,
    pub(super) root: String,
}

struct Player {
    world: World,
    root: PathBuf,
    form: Form,
    now: DateTime<Utc>,
    variables: HashMap<String, String>,
    variable: Regex,
}

pub fn play(tour: &str, form: Form) -> Vec<Answer> {
    let world = World::bare_folder();
    let root = world.dir.parent().unwrap().to_owned();
    let variables = [
        ("root", root.to_str().unwrap()),
        ("source", ROOT),
        ("hello", MCP_HELLO),
    ];
    let mut player = Player {
        variables: variables
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
        variable: Regex::new(r"\$([a-z_]+)").unwrap(),
        now: BEGINNING.parse().unwrap(),
        world,
        root,
        form,
    };
    player.shell(
        "git init -q; echo 'A project' > README.md; git add -A; git commit -qm Begin",
        "",
    );
    script::read(tour)
        .iter()
        .filter_map(|line| player.follow(line))
        .collect()
}

impl Player {
    fn follow(&mut self, line: &Line) -> Option<Answer> {
        let (rest, input) = (self.filled(&line.rest), self.filled(&line.input));
        match line.action {
            Action::Td | Action::Quiet | Action::Call | Action::Shell => {
                return self.ask(line, &rest, &input);
            }
            Action::Sql => Connection::open(self.world.dir.join(rest))
                .unwrap()
                .execute_batch(&input)
                .unwrap(),
            Action::As => self.world = self.world.as_agent(&rest),
            Action::Env => match first_word(&rest) {
                (name, "") => self.world = self.world.without(name),
                (name, value) => self.world = self.world.with(name, value),
            },
            Action::In => self.world = self.world.at(self.root.join(rest)),
            Action::Wait => self.now += TimeDelta::hours(rest.parse().unwrap()),
        }
        None
    }

    fn ask(&mut self, line: &Line, rest: &str, input: &str) -> Option<Answer> {
        let answer = match line.action {
            Action::Shell => self.shell(rest, input),
            Action::Call => self.call(rest),
            _ => self.td(rest, input),
        };
        if let Some(name) = &line.keep {
            let pattern = if line.action == Action::Shell {
                r"\S+"
            } else {
                r"\b(td|nt|bd|ws)-[0-9a-f]{4,}"
            };
            let found = Regex::new(pattern).unwrap().find(&answer.out);
            let found = found.unwrap_or_else(|| {
                panic!("nothing to keep from {rest}: {}{}", answer.out, answer.err)
            });
            self.variables.insert(name.clone(), found.as_str().into());
        }
        let is_shown = self.form == Form::Text && line.keep.is_none() && !answer.out.is_empty();
        (line.action != Action::Shell || is_shown).then_some(Answer {
            is_quiet: line.action == Action::Quiet,
            ..answer
        })
    }

    /// A name that the tour has not set is left for the shell.
    fn filled(&self, text: &str) -> String {
        let value = |found: &Captures| {
            self.variables
                .get(&found[1])
                .cloned()
                .unwrap_or(found[0].into())
        };
        self.variable.replace_all(text, value).into()
    }

    fn td(&mut self, rest: &str, input: &str) -> Answer {
        let words = shlex::split(rest).unwrap_or_else(|| panic!("badly quoted: {rest}"));
        let flag = (self.form == Form::Json).then_some("--json");
        let arguments: Vec<_> = flag
            .into_iter()
            .chain(words.iter().map(String::as_str))
            .collect();
        let before: HashMap<_, _> = self
            .stores()
            .map(|store| (store.clone(), last_event(&store)))
            .collect();
        let answer = self.run(TD, &arguments, input);
        let appended =
            |store: PathBuf| events_after(&store, before.get(&store).copied().unwrap_or(0));
        let events = self
            .stores()
            .flat_map(|store| appended(store).unwrap_or_default())
            .collect();
        Answer {
            line: format!("td {rest}"),
            words,
            events,
            ..answer
        }
    }

    fn call(&mut self, rest: &str) -> Answer {
        let (tool, arguments) = first_word(rest);
        let request = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}}}}}"#
        );
        let answer = self.td("mcp", &format!("{MCP_HELLO}\n{request}\n"));
        let (_greeting, out) = answer.out.split_once('\n').unwrap_or_default();
        Answer {
            line: format!("call {rest}"),
            out: out.into(),
            ..answer
        }
    }

    fn shell(&mut self, script: &str, input: &str) -> Answer {
        let answer = self.run("sh", &["-ec", script], input);
        assert_eq!(
            answer.code,
            Some(0),
            "{script}: {}{}",
            answer.out,
            answer.err
        );
        Answer {
            line: script.into(),
            err: String::new(),
            ..answer
        }
    }

    fn run(&mut self, program: &str, arguments: &[&str], input: &str) -> Answer {
        self.now += STEP;
        let mut command = self.world.command(program);
        for name in ["TD_TEST_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
            command.env(name, self.now.to_rfc3339());
        }
        if !input.is_empty() {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(input.as_bytes())
                .and_then(|()| file.rewind())
                .unwrap();
            command.stdin(file);
        }
        let Ran { code, out, err } = Ran::of(command.args(arguments).output().unwrap());
        let root = self.root.to_str().unwrap().into();
        Answer {
            words: Vec::new(),
            code,
            out,
            err,
            line: String::new(),
            is_quiet: false,
            events: Vec::new(),
            root,
        }
    }

    /// The stores whose events this play records.
    fn stores(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let folders = std::fs::read_dir(&self.root)
            .unwrap()
            .filter(|_| self.form == Form::Text);
        let mut stores: Vec<_> = folders
            .map(|folder| folder.unwrap().path().join(".td/local/td.db"))
            .collect();
        stores.sort();
        stores.into_iter().filter(|store| store.exists())
    }
}

fn open(store: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(store, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

/// A store that a tour has damaged counts as empty.
fn last_event(store: &Path) -> i64 {
    open(store)
        .and_then(|db| db.query_row("SELECT max(n) FROM events", [], |row| row.get(0)))
        .unwrap_or(0)
}

fn events_after(store: &Path, last: i64) -> rusqlite::Result<Vec<String>> {
    let db = open(store)?;
    let mut query = db.prepare(
        "SELECT kind, subject, session, command, body FROM events WHERE n > ? ORDER BY n",
    )?;
    let lines = query.query_map([last], |row| {
        let short = |column| {
            row.get::<_, Uuid>(column)
                .map(|id| id.to_string()[..6].to_owned())
        };
        let unasked = if row.get::<_, Uuid>(3)?.get_version_num() == 8 {
            " unasked"
        } else {
            ""
        };
        let (kind, body): (String, String) = (row.get(0)?, row.get(4)?);
        Ok(format!(
            "{kind} {} by {}{unasked} {body}",
            short(1)?,
            short(2)?
        ))
    })?;
    lines.collect()
}
