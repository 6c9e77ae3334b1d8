//! What stands for `meaning` in a build without the feature `semantic`.

use anyhow::Result;
use uuid::Uuid;

use crate::engine::{App, Reader};
use crate::model::error::invalid;
use crate::model::memory::Memory;

pub enum Sense {}

pub fn of(_: &App, _question: &str) -> Option<Sense> {
    None
}

pub fn index(_: &App, _model: Option<&str>) -> Result<(Option<String>, usize)> {
    Err(invalid(
        "this td was built without the feature `semantic`, so it recalls by words alone",
        "install it with `cargo install --locked --path . --features semantic`",
    ))
}

impl Sense {
    pub fn nearest(&self, _: &Reader, _most: usize) -> Result<Vec<Uuid>> {
        match *self {}
    }

    pub fn nearness(&self, _: &Reader, _: &Memory) -> Result<Option<f32>> {
        match *self {}
    }
}
