//! The tool calls that matter to a successor, under every harness's names for them.

use serde_json::Value;

use super::{See, text_at};
use crate::model::observation::{Call, Observation, Outcome, Todo, TodoPatch, TodoStatus};

/// The lines of a patch that name a file.
const PATCH_HEADINGS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// What reads this tool's input, if the tool matters. So no other tool's input need be parsed.
pub fn reader_of(tool: &str) -> Option<fn(&Value) -> Option<Call>> {
    Some(match tool.to_ascii_lowercase().as_str() {
        "bash" | "powershell" | "shell" | "shell_command" | "exec_command"
        | "run_shell_command" => command,
        "edit" | "multiedit" | "write" | "notebookedit" | "write_file" | "replace"
        | "strreplace" | "delete" => edit,
        "apply_patch" | "applypatch" | "patch" => patch,
        "todowrite" | "write_todos" | "update_plan" => todos,
        "taskcreate" | "tracker_create_task" => new_todo,
        "taskupdate" | "tracker_update_task" => changed_todo,
        "exitplanmode" => plan,
        _ => return None,
    })
}

pub fn call_of(tool: &str, input: &Value) -> Option<Call> {
    reader_of(tool)?(input)
}

pub fn command(input: &Value) -> Option<Call> {
    if let Some(line) = text_at(input, &["command", "cmd"]) {
        return Some(Call::Command(line.into()));
    }
    command_of_words(&input["command"])
}

/// A program and its arguments. The shell that a harness wraps a command in is left out.
pub fn command_of_words(words: &Value) -> Option<Call> {
    let words: Vec<_> = words.as_array()?.iter().filter_map(Value::as_str).collect();
    let line = match words[..] {
        [] => return None,
        [_, "-c" | "-lc", script] | [_, .., "-Command", script] => script.into(),
        _ => shlex::try_join(words).ok()?,
    };
    Some(Call::Command(line))
}

pub fn edit(input: &Value) -> Option<Call> {
    let path = text_at(input, &["file_path", "filePath", "notebook_path", "path"])?;
    Some(Call::Edit(vec![path.into()]))
}

fn patch(input: &Value) -> Option<Call> {
    let text = input
        .as_str()
        .or(text_at(input, &["command", "patchText", "input", "patch"]))?;
    let paths: Vec<_> = text
        .lines()
        .filter_map(|line| {
            PATCH_HEADINGS
                .iter()
                .find_map(|heading| line.strip_prefix(heading))
        })
        .map(|path| path.trim().to_owned())
        .collect();
    (!paths.is_empty()).then_some(Call::Edit(paths))
}

fn todos(input: &Value) -> Option<Call> {
    let items = input["todos"].as_array().or(input["plan"].as_array())?;
    let items = items
        .iter()
        .map(|item| todo(item, &["content", "step", "description"]));
    if input["merge"] == true {
        return Some(Call::PatchTodos(items.collect()));
    }
    let whole = items.filter(|item| !item.text.is_empty()).map(|item| Todo {
        id: item.id,
        text: item.text,
        status: item.status.unwrap_or_default(),
    });
    Some(Call::SetTodos(whole.collect()))
}

fn todo(item: &Value, text_keys: &[&str]) -> TodoPatch {
    TodoPatch {
        id: id_of(item.get("taskId").unwrap_or(&item["id"])),
        text: text_at(item, text_keys).unwrap_or("").into(),
        status: item["status"].as_str().and_then(TodoStatus::named),
    }
}

/// A todo's id, which a model may write as a number.
pub fn id_of(id: &Value) -> String {
    match id {
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or("").into(),
    }
}

fn new_todo(input: &Value) -> Option<Call> {
    Some(Call::AddTodo(text_at(input, &["subject", "title"])?.into()))
}

fn changed_todo(input: &Value) -> Option<Call> {
    Some(Call::PatchTodos(vec![todo(input, &["subject", "title"])]))
}

fn plan(input: &Value) -> Option<Call> {
    Some(Call::Plan(input["plan"].as_str().unwrap_or("").into()))
}

pub fn succeeded() -> Outcome {
    Outcome::Succeeded {
        text: String::new(),
    }
}

pub fn failed(exit_code: Option<i64>, output: &str) -> Outcome {
    Outcome::Failed {
        exit_code,
        output: output.trim_start_matches('\n').trim_end().into(),
    }
}

pub fn exited(code: i64, output: &str) -> Outcome {
    match code {
        0 => succeeded(),
        _ => failed(Some(code), output),
    }
}

pub fn see_called(id: &str, call: Call, see: See) {
    see(Observation::Called {
        id: id.into(),
        call,
    });
}

pub fn see_returned(id: &str, outcome: Outcome, see: See) {
    see(Observation::Returned {
        id: id.into(),
        outcome,
    });
}

pub fn see_finished(id: &str, call: Call, outcome: Outcome, see: See) {
    see_called(id, call, see);
    see_returned(id, outcome, see);
}
