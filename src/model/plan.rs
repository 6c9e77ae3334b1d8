//! A plan: tasks that are written down together, and that name one another by keys.

use serde::{Deserialize, Deserializer, Serialize};
use uuid::Uuid;

use super::error::reword;
use super::ids::TaskId;
use super::values::{Points, Priority, TaskType, typed};

/// One task of a plan. What it leaves out is left alone.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Item {
    #[serde(skip)]
    pub line: usize,
    /// The line of each field that is given.
    #[serde(skip)]
    pub field_lines: Vec<(&'static str, usize)>,
    /// Otherwise its key is made from its title.
    #[serde(skip)]
    pub has_own_key: bool,
    #[serde(deserialize_with = "word")]
    pub key: String,
    pub title: String,
    /// A key, or the id of a task outside the plan. So are the dependencies.
    #[serde(deserialize_with = "word")]
    pub parent: String,
    #[serde(deserialize_with = "list")]
    pub depends_on: Vec<String>,
    #[serde(deserialize_with = "lines")]
    pub description: Option<String>,
    #[serde(deserialize_with = "lines")]
    pub acceptance: Option<String>,
    #[serde(deserialize_with = "list")]
    pub check: Vec<String>,
    #[serde(rename = "type", deserialize_with = "typed")]
    pub task_type: Option<TaskType>,
    #[serde(deserialize_with = "typed")]
    pub priority: Option<Priority>,
    #[serde(deserialize_with = "typed")]
    pub points: Option<Points>,
    #[serde(deserialize_with = "lines")]
    pub labels: Option<String>,
    pub assign: Option<String>,
}

impl Item {
    pub fn line_of(&self, field: &str) -> usize {
        let given = self.field_lines.iter().find(|(name, _)| *name == field);
        given.map_or(self.line, |(_, line)| *line)
    }
}

pub const FIELDS: [&str; 12] = [
    "key",
    "title",
    "parent",
    "depends_on",
    "description",
    "acceptance",
    "check",
    "type",
    "priority",
    "points",
    "labels",
    "assign",
];

/// Says which line of the plan a refusal is about.
pub fn on_line(line: usize) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| {
        reword(error, |refusal| {
            refusal.message = format!("line {line}: {refusal}")
        })
    }
}

/// The words of a title in lower case, joined by hyphens.
pub fn key_of(title: &str) -> String {
    let words = title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let key = Vec::from_iter(words).join("-").to_lowercase();
    if key.is_empty() {
        title.trim().into()
    } else {
        key
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text")]
enum Word {
    Text(String),
    Number(i64),
}

impl From<Word> for String {
    fn from(word: Word) -> String {
        match word {
            Word::Text(text) => text,
            Word::Number(number) => number.to_string(),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Words {
    One(Word),
    Many(Vec<Word>),
}

fn word<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Word::deserialize(input).map(|word| String::from(word).trim().into())
}

fn list<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let words = match Words::deserialize(input)? {
        Words::One(word) => vec![word],
        Words::Many(words) => words,
    };
    Ok(words
        .into_iter()
        .map(String::from)
        .filter(|word| !word.trim().is_empty())
        .collect())
}

fn lines<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    list(input).map(|lines| Some(lines.join("\n")))
}

/// What a task keeps of the plan that it was last applied from. Texts are kept as digests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Planned {
    /// The same for all of a plan's tasks.
    pub plan: Uuid,
    pub key: String,
    /// Empty for a plan that came from no file.
    pub file: String,
    /// The task that the whole plan was put under.
    pub under: Option<TaskId>,
    /// The links and checks that the plan gave it, which the plan may take away again.
    pub parent: Option<TaskId>,
    pub depends: Vec<TaskId>,
    pub checks: Vec<String>,
}

impl Planned {
    /// What the task can be looked up by.
    pub fn marks(&self) -> Vec<String> {
        let marks = [self.plan.to_string(), self.key.clone(), self.file.clone()];
        marks.into_iter().filter(|mark| !mark.is_empty()).collect()
    }
}
