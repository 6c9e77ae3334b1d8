//! Real conversations, played through the hooks and cut at random points.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::conversation::{Conversation, project};
use crate::world::{World, shared};

const CUTS_PER_CONVERSATION: usize = 20;
/// A fact counts as given when the page has so much of its beginning.
const BEGINNING_CHARS: usize = 60;
/// How the user lines begin that no person wrote.
const NOISE: &[&str] = &[
    "<command-",
    "<local-command-",
    "[Request interrupted",
    "Operation stopped by hook",
];

/// What a successor should be told, found without td's own reader.
#[derive(Default)]
struct Facts {
    prompts: Vec<String>,
    words: Option<String>,
    todos: Vec<String>,
    /// Each command with its output.
    failing: Vec<(String, String)>,
    files: Vec<String>,
}

struct Replay {
    agent: Conversation,
    facts: Facts,
    calls: HashMap<String, Value>,
}

fn blocks(line: &Value) -> Vec<Value> {
    match &line["message"]["content"] {
        Value::String(text) => vec![json!({ "type": "text", "text": text })],
        content => content.as_array().cloned().unwrap_or_default(),
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or("").into()
}

impl Replay {
    fn play(&mut self, line: &Value) {
        for block in blocks(line) {
            match (text(&line["type"]).as_str(), text(&block["type"]).as_str()) {
                ("user", "text") if line["isMeta"] != true => self.prompt(text(&block["text"])),
                ("user", "tool_result") => self.result(&block, &line["toolUseResult"]),
                ("assistant", "text") if !text(&block["text"]).trim().is_empty() => {
                    self.facts.words = Some(text(&block["text"]))
                }
                ("assistant", "tool_use") => self.call(block),
                _ => {}
            }
        }
        self.agent.append(format!("{line}\n"));
    }

    fn prompt(&mut self, prompt: String) {
        if !NOISE.iter().any(|noise| prompt.starts_with(noise)) {
            self.agent
                .hook("UserPromptSubmit", json!({ "prompt": prompt }));
            self.facts.prompts.push(prompt);
        }
    }

    fn call(&mut self, call: Value) {
        if let Some(todos) = call["input"]["todos"].as_array() {
            self.facts.todos = todos.iter().map(|todo| text(&todo["content"])).collect();
        }
        self.calls.insert(text(&call["id"]), call);
    }

    fn result(&mut self, result: &Value, response: &Value) {
        let Some(call) = self.calls.remove(&text(&result["tool_use_id"])) else {
            return;
        };
        let output = text(&result["content"]);
        let has_failed = result["is_error"] == true;
        let input = &call["input"];
        match text(&call["name"]).as_str() {
            "Bash" if !has_failed || output.starts_with("Exit code") => {
                self.facts
                    .failing
                    .retain(|(command, _)| input["command"] != **command);
                if has_failed {
                    self.facts
                        .failing
                        .push((text(&input["command"]), output.clone()));
                }
            }
            "Edit" | "Write" if !has_failed => self.edit(&text(&input["file_path"])),
            _ => return,
        }
        let payload = json!({ "tool_use_id": call["id"], "tool_name": call["name"], "tool_input": input, "tool_response": response, "error": has_failed.then_some(output) });
        self.agent.hook(
            if has_failed {
                "PostToolUseFailure"
            } else {
                "PostToolUse"
            },
            payload,
        );
    }

    fn edit(&mut self, path: &str) {
        let shell = &self.agent.shell;
        if let Some(inside) = path.strip_prefix(&format!("{}/", shell.dir.display())) {
            shell.write(inside, format!("edit {}\n", self.facts.files.len()));
            self.facts.files.push(inside.into());
        }
    }
}

/// Only the letters and digits, since the page joins lines and marks where.
fn plain(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Facts {
    /// Each kind of fact, with a text that the page must hold.
    fn wanted(&self) -> Vec<(&'static str, String)> {
        let beginning = |text: &String| {
            plain(
                &text
                    .trim()
                    .chars()
                    .take(BEGINNING_CHARS)
                    .collect::<String>(),
            )
        };
        let mut wanted = Vec::from_iter(
            self.prompts
                .first()
                .map(|first| ("request", beginning(first))),
        );
        wanted.extend(
            self.prompts
                .iter()
                .rev()
                .take(3)
                .map(|prompt| ("latest prompt", beginning(prompt))),
        );
        wanted.extend(
            self.words
                .iter()
                .map(|words| ("last words", beginning(words))),
        );
        wanted.extend(self.todos.iter().map(|todo| ("todo", beginning(todo))));
        wanted.extend(self.files.iter().map(|file| ("file", plain(file))));
        for (command, output) in self.failing.iter().rev().take(2) {
            wanted.push(("failed command", beginning(command)));
            let last_line = output
                .lines()
                .skip(1)
                .filter(|line| !line.trim().is_empty())
                .last()
                .unwrap_or("");
            wanted.push((
                "end of output",
                plain(
                    &last_line[last_line.ceil_char_boundary(last_line.len().saturating_sub(40))..],
                ),
            ));
        }
        wanted
    }
}

/// The page of a successor. It reads a copy of the store, so that the conversation goes on undisturbed.
fn page(world: &World, replay: &Replay) -> String {
    let copy = world.outside("copy");
    let script = format!(
        "rm -rf {0} && mkdir {0} && cp .td/local/td.db* {0}",
        copy.display()
    );
    world.sh(&script).ok();
    let next = world
        .as_agent("next")
        .with("TD_DIR", copy.to_str().unwrap());
    if replay.facts.files.is_empty() {
        next.td(&[
            "resume",
            "--from",
            replay.agent.transcript.to_str().unwrap(),
        ])
    } else {
        next.td(&["resume"])
    }
}

/// With `TD_KEEP_PAGES`, each page is written to that folder.
#[test]
#[ignore = "needs the shared data"]
fn real_conversations_give_their_facts_wherever_they_are_cut() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut misses = Vec::new();
    let mut cut_count = 0;
    for number in 1..=10 {
        let name = format!("claude-{number:02}");
        let world = project();
        let source =
            std::fs::read_to_string(shared(&format!("data/transcripts/{name}.jsonl"))).unwrap();
        let parse = |line: &str| serde_json::from_str::<Value>(line).unwrap();
        let folder = source
            .lines()
            .find_map(|line| parse(line)["cwd"].as_str().map(String::from))
            .unwrap();
        let lines: Vec<_> = source
            .replace(&folder, world.dir.to_str().unwrap())
            .lines()
            .map(parse)
            .collect();
        let first_answer = lines
            .iter()
            .position(|line| line["type"] == "assistant")
            .unwrap();
        let cuts = random.choose_multiple(first_answer..lines.len(), CUTS_PER_CONVERSATION);
        let mut replay = Replay {
            agent: Conversation::unhooked(&world, &name),
            facts: Facts::default(),
            calls: HashMap::new(),
        };
        replay
            .agent
            .hook("SessionStart", json!({ "source": "startup" }));
        for (place, line) in lines.iter().enumerate() {
            replay.play(line);
            if !cuts.contains(&place) {
                continue;
            }
            let page = page(&world, &replay);
            if let Some(folder) = std::env::var_os("TD_KEEP_PAGES") {
                std::fs::write(
                    std::path::Path::new(&folder).join(format!("{name}-{place:03}.txt")),
                    &page,
                )
                .unwrap();
            }
            assert!(!NOISE.iter().any(|noise| page.contains(noise)), "{page}");
            let lacking: Vec<_> = replay
                .facts
                .wanted()
                .into_iter()
                .filter(|(_, fact)| !plain(&page).contains(fact))
                .collect();
            cut_count += 1;
            if !lacking.is_empty() {
                misses.push(format!("{name} at line {place}: {lacking:?}"));
            }
        }
    }
    println!(
        "{} of {cut_count} pages have every fact",
        cut_count - misses.len()
    );
    assert!(cut_count == 200 && misses.len() <= 6, "{misses:#?}");
}
