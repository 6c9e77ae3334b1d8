//! `td schema`, held against what the commands really print. Each tour gives its answers to `check`.

use std::collections::HashMap;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use crate::manual::ROOT;
use crate::tours::Answer;
use crate::world::{World, assert_has};

static SCHEMAS: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_value(World::bare_folder().json(&["schema"])).unwrap());
static PROMISED: LazyLock<String> =
    LazyLock::new(|| std::fs::read_to_string(format!("{ROOT}/tests/interface.txt")).unwrap());

/// A published schema allows further keys, since a later td may add some. This refuses them.
fn close(schema: &mut Value, describes_a_whole_value: bool) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    for (keyword, inner) in keywords.iter_mut() {
        match (keyword.as_str(), inner) {
            ("properties" | "$defs", Value::Object(named)) => named
                .values_mut()
                .for_each(|inner| close(inner, keyword == "properties")),
            ("anyOf" | "oneOf" | "allOf", Value::Array(parts)) => {
                parts.iter_mut().for_each(|part| close(part, false))
            }
            ("items", inner) => close(inner, true),
            _ => {}
        }
    }
    let is_any_value = keywords.keys().all(|keyword| keyword == "description");
    if describes_a_whole_value && !is_any_value {
        keywords.insert("unevaluatedProperties".into(), false.into());
    }
}

fn validator(name: &str) -> Validator {
    let mut schema = SCHEMAS[name].clone();
    close(&mut schema, true);
    jsonschema::validator_for(&schema).unwrap()
}

/// The name of the schema for these arguments. Several, where an alias hides the subcommand.
fn names_for(words: &[String]) -> Vec<&'static str> {
    let own_name = |word: &str| {
        PROMISED
            .lines()
            .find_map(|line| {
                line.strip_prefix("td ")?
                    .strip_suffix(&format!(" as {word}"))
            })
            .unwrap_or(word)
            .to_owned()
    };
    let of_command = |command: &str| {
        Vec::from_iter(
            SCHEMAS
                .keys()
                .map(String::as_str)
                .filter(|name| name.split(' ').next() == Some(command)),
        )
    };
    let command = words
        .iter()
        .map(|word| own_name(word))
        .find(|word| !of_command(word).is_empty())
        .unwrap_or("version".into());
    let names = of_command(&command);
    let named = names.iter().find(|name| {
        words
            .iter()
            .any(|word| **name == format!("{command} {word}"))
    });
    named.map_or(names.clone(), |name| vec![name])
}

pub fn check(answers: &[Answer]) {
    let mut validators = HashMap::new();
    let mut checked = 0;
    // A shell's line has no words. The server and the completion scripts have protocols of their own.
    let is_json = |answer: &&Answer| {
        !answer.words.is_empty()
            && !answer
                .words
                .iter()
                .any(|word| word == "mcp" || word == "--after")
    };
    for answer in answers.iter().filter(is_json) {
        for value in serde_json::Deserializer::from_str(&answer.out).into_iter::<Value>() {
            let value = value
                .unwrap_or_else(|error| panic!("td {:?} printed no JSON: {error}", answer.words));
            let names = if value["error"].is_object() {
                vec!["error"]
            } else if value["help"].is_string() {
                continue;
            } else {
                names_for(&answer.words)
            };
            let mut faults = Vec::new();
            for name in &names {
                let validator = validators.entry(*name).or_insert_with(|| validator(name));
                faults.extend(
                    validator
                        .validate(&value)
                        .err()
                        .map(|fault| fault.to_string()),
                );
            }
            assert!(
                faults.len() < names.len(),
                "td {:?} breaks the schema {names:?}: {faults:#?}",
                answer.words
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn every_command_has_a_schema() {
    let manual = World::bare_folder().td(&["manual"]);
    let commands: Vec<_> = manual
        .lines()
        .filter_map(|line| line.strip_prefix("## td ").or(line.strip_prefix("### td ")))
        .collect();
    let has_subcommands = |command: &str| {
        commands
            .iter()
            .any(|other| other.starts_with(&format!("{command} ")))
    };
    let lacking: Vec<_> = commands
        .iter()
        .filter(|command| !SCHEMAS.contains_key(**command) && !has_subcommands(command))
        .collect();
    assert_eq!(lacking, [&"mcp", &"monitor"]);
    for (name, schema) in SCHEMAS.iter() {
        assert!(
            name == "error" || commands.contains(&name.as_str()),
            "there is no `td {name}`"
        );
        assert!(jsonschema::meta::is_valid(schema), "{name}");
    }
}

#[test]
fn a_wrong_answer_is_refused() {
    let world = World::new();
    let created = world.json(&["create", "Parse the labels"]);
    let schema = validator("create");
    assert!(schema.is_valid(&created));
    for (key, value) in [
        ("status", json!("finished")),
        ("points", json!("3")),
        ("colour", json!("red")),
    ] {
        let mut wrong = created.clone();
        wrong["issue"][key] = value;
        assert!(!schema.is_valid(&wrong), "{key}");
    }
}

#[test]
fn one_schema_can_be_asked_for_by_any_of_its_names() {
    let world = World::bare_folder();
    assert_eq!(world.json(&["schema", "ls"]), SCHEMAS["list"]);
    assert_eq!(world.json(&["schema", "dep", "remove"]), SCHEMAS["dep rm"]);
    assert_has(
        &world.run(&["schema", "dep", "ad"]).err,
        &["has no JSON answer", "td schema dep add"],
    );
}
