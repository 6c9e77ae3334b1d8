//! The tools: one table gives each its schema and its command line. Every word here costs agents tokens.

use Shape::{Action, Count, Id, Switch, Text, Texts};
use anyhow::Result;
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::model::error::invalid;

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    read_only: bool,
    parameters: &'static [Parameter],
}

struct Parameter {
    name: &'static str,
    about: &'static str,
    shape: Shape,
    /// The option that carries it; `None` for a positional word.
    flag: Option<&'static str>,
    required: bool,
}

#[derive(Clone, Copy)]
enum Shape {
    Id,
    Text,
    Texts,
    Count,
    Switch,
    /// One of these subcommands. It must be the tool's first parameter.
    Action(&'static [&'static str]),
}

const fn option(name: &'static str, shape: Shape, about: &'static str) -> Parameter {
    Parameter { name, about, shape, flag: Some(name), required: false }
}

const ID: Parameter = Parameter { flag: None, ..option("id", Id, "Default: your current task") };
const NEEDED_ID: Parameter = Parameter { about: "", required: true, ..ID };
const REASON: Parameter = option("reason", Text, "");
const FORCE: Parameter = option("force", Switch, "Take it from its holder");
const BUDGET: Parameter = option("budget", Count, "Most tokens to return");

const fn reads(name: &'static str, about: &'static str, parameters: &'static [Parameter]) -> Tool {
    Tool { name, about, read_only: true, parameters }
}

const fn writes(name: &'static str, about: &'static str, parameters: &'static [Parameter]) -> Tool {
    Tool { read_only: false, ..reads(name, about, parameters) }
}

pub const TOOLS: &[Tool] = &[
    reads("usage", "Your current task, what awaits review and what is ready. Call it first.", &[]),
    writes(
        "resume",
        "Claim unfinished work, restore its code and get its context.",
        &[
            Parameter { about: "Default: the last unfinished task", ..ID },
            FORCE,
            BUDGET,
            option("no_restore", Switch, "Leave the files alone"),
        ],
    ),
    reads("context", "A task's state, next step, decisions and dead ends.", &[ID, BUDGET]),
    reads(
        "search",
        "Find tasks by words in their text, logs and handoffs.",
        &[Parameter { flag: None, required: true, ..option("text", Text, "") }, option("limit", Count, "")],
    ),
    writes(
        "create",
        "Create a task.",
        &[
            Parameter { required: true, ..option("title", Text, "") },
            option("description", Text, ""),
            option("acceptance", Text, "How to tell that it is done"),
            option("type", Text, "task, bug, feature, epic or chore"),
            option("priority", Text, "P0 (most urgent) to P4"),
            option("parent", Id, "Task id"),
            option("depends_on", Texts, "Task ids"),
            option("labels", Texts, ""),
        ],
    ),
    writes("start", "Claim a task and make it your current one.", &[NEEDED_ID, FORCE]),
    writes(
        "log",
        "Record progress, a decision with its reason, a dead end (tried) or a blocker.",
        &[
            Parameter { flag: Some("message"), required: true, ..option("text", Text, "") },
            option("type", Text, "progress (default), decision, tried, blocker, question, finding or result"),
            Parameter { flag: Some("issue"), ..ID },
        ],
    ),
    writes(
        "plan",
        "Keep a task's steps: add them last, push them first, or settle them. context shows them.",
        &[
            Parameter {
                required: true,
                ..option("action", Action(&["add", "push", "done", "fail", "drop"]), "")
            },
            Parameter { flag: None, ..option("steps", Texts, "To settle, default: the next one") },
            Parameter { about: "What came of a step that you settle", ..REASON },
            Parameter { flag: Some("task"), ..ID },
        ],
    ),
    writes(
        "resolve",
        "Settle a blocker or an open question.",
        &[
            Parameter { flag: None, required: true, ..option("entry", Text, "Its id, lg-…") },
            Parameter { flag: Some("message"), ..option("text", Text, "How it was settled") },
        ],
    ),
    writes(
        "handoff",
        "Say where the work stands, save its files and free the task. Call it before you stop.",
        &[
            ID,
            option("done", Texts, ""),
            option("remaining", Texts, "The next step first"),
            Parameter { flag: Some("decision"), ..option("decisions", Texts, "Each with its reason") },
            option("uncertain", Texts, "Open questions"),
            Parameter { flag: Some("blocker"), ..option("blockers", Texts, "") },
            option("note", Text, ""),
        ],
    ),
    writes("review", "Submit finished work for review.", &[ID, REASON]),
    writes("approve", "Approve and close a task that another agent submitted.", &[NEEDED_ID, REASON]),
    writes("reject", "Send a task in review back, saying what to change.", &[NEEDED_ID, REASON]),
    writes("close", "Close a task that needs no review.", &[ID, REASON]),
];

impl Parameter {
    fn schema(&self) -> Value {
        let mut schema = match self.shape {
            Id | Text => json!({ "type": "string" }),
            Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Count => json!({ "type": "integer" }),
            Switch => json!({ "type": "boolean" }),
            Action(names) => json!({ "type": "string", "enum": names }),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }

    /// The values for the command line; `None` when the argument has the wrong shape.
    fn values(&self, argument: &Value) -> Option<Vec<String>> {
        match (self.shape, argument) {
            // Commands tell an id from a sentence by its spaces.
            (Id, Value::String(id)) if id.contains(char::is_whitespace) => None,
            (Id | Text | Texts, Value::String(text)) => Some(vec![text.clone()]),
            (Action(names), Value::String(name)) if names.contains(&name.as_str()) => {
                Some(vec![name.clone()])
            }
            (Texts, Value::Array(items)) => items.iter().map(|item| item.as_str().map(Into::into)).collect(),
            (Count, Value::Number(_)) | (Switch, Value::Bool(_)) => Some(vec![argument.to_string()]),
            _ => None,
        }
    }

    fn expected(&self) -> String {
        match self.shape {
            Id => "one task id, such as td-1a2b3c".into(),
            Text => "a string".into(),
            Texts => "an array of strings".into(),
            Count => "a whole number".into(),
            Switch => "true or false".into(),
            Action(names) => format!("one of {}", names.join(", ")),
        }
    }
}

impl Tool {
    pub fn described(&self) -> rmcp::model::Tool {
        let properties: JsonObject = self.parameters.iter().map(|it| (it.name.into(), it.schema())).collect();
        let required: Vec<_> = self.parameters.iter().filter(|it| it.required).map(|it| it.name).collect();
        let mut schema = JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
        ]);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        let tool = rmcp::model::Tool::new(self.name, self.about, schema);
        if self.read_only { tool.with_annotations(ToolAnnotations::new().read_only(true)) } else { tool }
    }

    /// The command line for a call. Each text is joined to its flag or follows `--`, so none is an option.
    pub fn words(&self, arguments: &JsonObject) -> Result<Vec<String>> {
        let names: Vec<_> = self.parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(unknown) = arguments.keys().find(|key| !names.contains(&key.as_str())) {
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(invalid(
                format!("{} has no argument {unknown:?}", self.name),
                format!("it takes {known}"),
            ));
        }
        let (mut words, mut positional) = (vec![self.name.to_owned()], vec!["--".to_owned()]);
        for parameter in self.parameters {
            let refused = |why: &str| {
                invalid(format!("`{}` {why}", parameter.name), format!("give {}", parameter.expected()))
            };
            let values = match arguments.get(parameter.name).filter(|argument| !argument.is_null()) {
                Some(argument) => parameter.values(argument).ok_or_else(|| refused("has the wrong form"))?,
                None if parameter.required => return Err(refused("is missing")),
                None => continue,
            };
            match parameter.flag.map(|flag| flag.replace('_', "-")) {
                _ if matches!(parameter.shape, Action(_)) => words.extend(values),
                Some(flag) => words.extend(values.iter().map(|value| format!("--{flag}={value}"))),
                None => positional.extend(values),
            }
        }
        Ok([words, positional].concat())
    }
}
