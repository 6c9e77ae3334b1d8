//! The lines of a tour. Blank lines and those that begin with `#` are skipped.
//!
//! | Line | Does |
//! |---|---|
//! | `td WORDS` | Runs td, and records its answer. Words are quoted as in a shell |
//! | `quiet WORDS` | The same, but its stdout is not pinned |
//! | `call TOOL JSON` | Calls one tool of a new `td mcp` |
//! | `$ SCRIPT` | Runs `sh -e`, which must succeed. The text play records what it prints |
//! | `sql FILE` | Runs its input as SQL on that file |
//! | `< TEXT` | A line of input for the line above |
//! | `NAME = td WORDS`, `NAME = call …` | Also keeps the first id in the answer, as `$NAME` |
//! | `NAME = $ SCRIPT` | Keeps what the script prints |
//! | `as AGENT` | Sets `TD_SESSION_ID` |
//! | `env NAME VALUE`, `env NAME` | Sets or removes a variable of the environment |
//! | `in FOLDER` | Moves to a folder under `$root`; a tour begins in the repository `project` |
//! | `wait HOURS` | Moves the clock on |
//!
//! `$source` is this repository, and `$hello` the lines that open an MCP session.
//!
//! Ids derive from the clock, which moves at each command. So a new line changes the ids after it: add it last.

use crate::manual::ROOT;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Td,
    Quiet,
    Call,
    Shell,
    Sql,
    As,
    Env,
    In,
    Wait,
}

pub struct Line {
    pub keep: Option<String>,
    pub action: Action,
    pub rest: String,
    pub input: String,
}

pub fn read(tour: &str) -> Vec<Line> {
    let text = std::fs::read_to_string(format!("{ROOT}/tests/tours/{tour}.tour")).unwrap();
    let mut lines: Vec<Line> = Vec::new();
    for line in text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match first_word(line) {
            ("<", input) => {
                lines.last_mut().expect("input follows a command").input += &format!("{input}\n")
            }
            (name, rest) if rest.starts_with("= ") => lines.push(Line {
                keep: Some(name.into()),
                ..parse(&rest[2..])
            }),
            _ => lines.push(parse(line)),
        }
    }
    lines
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

fn parse(line: &str) -> Line {
    let (word, rest) = first_word(line);
    let action = match word {
        "td" => Action::Td,
        "quiet" => Action::Quiet,
        "call" => Action::Call,
        "$" => Action::Shell,
        "sql" => Action::Sql,
        "as" => Action::As,
        "env" => Action::Env,
        "in" => Action::In,
        "wait" => Action::Wait,
        _ => panic!("not a line of a tour: {line}"),
    };
    Line {
        keep: None,
        action,
        rest: rest.into(),
        input: String::new(),
    }
}
