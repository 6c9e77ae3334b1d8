use std::collections::BTreeMap;

use anyhow::Result;
use schemars::generate::SchemaSettings;
use schemars::{SchemaGenerator, json_schema};
use serde_json::{Map, Value};

use super::COMMANDS;
use crate::cli::answers::answers;
use crate::cli::output::Failure;
use crate::cli::{Ctx, Reply};
use crate::model::error::{nearest, not_found};

/// Print the JSON Schema of what each command answers with --json
#[derive(clap::Args)]
#[command(
    after_help = "With no command, it prints an object that has each command's schema under its name, \
and that of a failure under `error`.\n\nExample: td schema dep add"
)]
pub struct Schema {
    /// Only this command's
    #[arg(value_name = "COMMAND")]
    words: Vec<String>,
}

answers!(Schema: Map<String, Value>);

/// The name under which a failure's schema is given.
const FAILURE: &str = "error";

type Describe = fn(&mut SchemaGenerator) -> schemars::Schema;

pub fn run(_: &Ctx, mut args: Schema) -> Result<Reply> {
    let all = all_answers();
    let Some((first, rest)) = args.words.split_first_mut() else {
        return Reply::json(
            &all.iter()
                .map(|(name, answers)| (name, document(name, answers)))
                .collect::<BTreeMap<_, _>>(),
        );
    };
    if let Some(command) = super::named(first) {
        *first = command.name.into();
        if let [second] = rest
            && let Some(inner) = command.describe().find_subcommand(&second)
        {
            *second = inner.get_name().into();
        }
    }
    let name = args.words.join(" ");
    let answers = all.get(&name).ok_or_else(|| {
        let near = nearest(&name, all.keys().map(String::as_str));
        not_found(
            format!("`td {name}` has no JSON answer"),
            near.map_or("`td schema` prints them all".into(), |near| {
                format!("did you mean `td schema {near}`?")
            }),
        )
    })?;
    Reply::json(&document(&name, answers))
}

/// By each command's name, with its subcommand's.
fn all_answers() -> BTreeMap<String, Vec<Describe>> {
    let mut all = BTreeMap::from([(
        FAILURE.to_owned(),
        vec![SchemaGenerator::subschema_for::<Failure> as Describe],
    )]);
    for command in COMMANDS {
        for answer in command.answers {
            for subcommand in answer.subcommands {
                let name = format!("{} {subcommand}", command.name);
                all.entry(name.trim_end().into())
                    .or_default()
                    .push(answer.schema);
            }
        }
    }
    all
}

/// A schema that stands alone.
fn document(name: &str, answers: &[Describe]) -> schemars::Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut document =
        json_schema!({ "$schema": settings.meta_schema, "title": format!("td {name}") });
    let mut generator = settings.into_generator();
    let shapes: Vec<Value> = answers
        .iter()
        .map(|describe| describe(&mut generator).into())
        .collect();
    document.insert("anyOf".into(), shapes.into());
    document.insert("$defs".into(), generator.take_definitions(true).into());
    document
}
