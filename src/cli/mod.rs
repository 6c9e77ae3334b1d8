//! The command line: arguments in, one call into `work`, a view out.

mod args;
pub mod argv;
mod arrival;
pub mod commands;
mod handoff_content;
mod layout;

pub mod output;
mod words;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::engine::App;
use output::{Ctx, Reply};

pub fn main(words: impl Iterator<Item = OsString>) -> ExitCode {
    let words: Vec<_> = words.collect();
    let mut json = false;
    let mut notices = Vec::new();
    let outcome = run(&words, &mut json, &mut notices);
    output::finish(outcome, json, &notices)
}

fn run(words: &[OsString], json: &mut bool, notices: &mut Vec<String>) -> Result<Reply> {
    let (command, matches, globals) = match argv::parse(words, json)? {
        argv::Parsed::Help(reply) => return Ok(reply),
        argv::Parsed::Run { command, matches, globals } => (command, matches, globals),
    };
    let app =
        App::at(globals.work_dir.as_deref(), crate::engine::Env::of_process()?, crate::api::upkeep::UPKEEP)?;
    let app = if globals.no_redact { app.without_redaction() } else { app };
    execute(&Ctx { app, json: *json }, command, &matches, notices)
}

pub fn execute(
    ctx: &Ctx,
    command: &commands::Command,
    matches: &clap::ArgMatches,
    notices: &mut Vec<String>,
) -> Result<Reply> {
    let reply = (command.run)(ctx, matches).map(|reply| arrival::say_work_elsewhere(ctx, reply));
    if reply.is_ok() && ctx.app.tried_to_write() && !matches!(command.name, "render" | "hook") {
        crate::work::specs::render::keep_live(&ctx.app);
    }
    *notices = ctx.app.take_notices();
    if let (Err(error), true) = (&reply, ctx.app.tried_to_write()) {
        crate::engine::failures::record(&ctx.app, &[command.name], &error.to_string());
    }
    reply
}
