//! A check is a line for a shell, and a run is a list of words. This turns each into the other.

use crate::model::secrets;
use crate::model::task::Task;
use crate::os;

/// The commands that a shell carries out itself, and that no program stands in for.
const SHELL_WORDS: &[&str] = &[
    ".", ":", "cd", "command", "eval", "exec", "exit", "export", "hash", "set", "source", "time",
    "type", "ulimit", "umask", "unset", "wait",
];

/// Whether a shell gives the sign no meaning.
fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "-_./=:,+@%".contains(c)
}

/// The words of a command as one would type them. `sh -c LINE` is the line itself.
pub fn command_line(words: &[String]) -> String {
    let plain = |word: &str| !word.is_empty() && word.chars().all(is_plain);
    let quote = |word: &String| {
        if plain(word) {
            word.clone()
        } else {
            shlex::try_quote(word).map_or(word.clone(), Into::into)
        }
    };
    match words {
        [shell, flag, line] if ["sh", "bash"].contains(&shell.as_str()) && flag == "-c" => {
            line.clone()
        }
        _ => words.iter().map(quote).collect::<Vec<_>>().join(" "),
    }
}

/// Whether a command that was run is the one that a check names, however either was quoted.
pub fn is_same(run: &str, check: &str) -> bool {
    if run == check {
        return true;
    }
    let words = |line: &str| {
        // The mark of a redacted secret holds a space, but stands for one word.
        let typed = shlex::split(&line.replace(secrets::MARK, "[redacted-"))?;
        shlex::split(&command_line(&typed))
    };
    words(run).is_some_and(|run| Some(run) == words(check))
}

/// The command that would give evidence for a check.
pub fn how_to_run(task: &Task, check: &str) -> String {
    // A shell would expand any other sign before td saw it, and run its own words without a program.
    let is_literal = |c: char| is_plain(c) || c == ' ';
    let first = check.split(' ').next().unwrap_or("");
    let needs_shell =
        !check.chars().all(is_literal) || first.contains('=') || SHELL_WORDS.contains(&first);
    let line = if needs_shell {
        // Only bash is sure to know braces and `[[`.
        let is_for_bash = check.contains(['{', '[']) || check.contains("<(") || first == "source";
        let shell = if is_for_bash && os::is_on_path("bash") {
            "bash"
        } else {
            "sh"
        };
        format!("{shell} -c '{}'", check.replace('\'', r"'\''"))
    } else {
        check.into()
    };
    format!("td run --task {} -- {line}", task.name)
}
