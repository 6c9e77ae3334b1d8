//! What the project knows: recall, lessons, what a task is told unasked, and the reasons behind code.
#![cfg(unix)]

mod lessons;
#[cfg(feature = "semantic")]
mod meaning;
mod rates;
mod recall;
mod unasked;
mod why;

use serde_json::Value;

use crate::world::World;

/// A closed task that ran `script` while it was in progress.
#[track_caller]
fn finished(world: &World, title: &str, script: &str) -> String {
    let id = world.create(title, &["--minor"]);
    world
        .sh(&format!("td start {id}\n{script}\ntd close {id}"))
        .ok();
    id
}

#[track_caller]
fn recall(world: &World, args: &[&str]) -> Vec<Value> {
    let hits = world.json(&[&["recall"], args].concat());
    hits.as_array().unwrap().clone()
}

#[track_caller]
fn entry_id(world: &World, args: &[&str]) -> String {
    let logged = world.json(&[&["log"], args].concat());
    logged["log"]["id"].as_str().unwrap().into()
}
