//! `td setup` with no tool. It sets up the harnesses that the project uses, and offers what is more of a choice.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::setup_harness::{self, HarnessSetup, Options};
use crate::agents::Harness;
use crate::agents::setup::{self, Goal};
use crate::api::admin::offers::{ListOffers, Offer};
use crate::cli::{Ctx, Reply};
use crate::view::text::{line, say};

#[derive(Serialize, JsonSchema)]
pub struct ProjectSetup {
    action: &'static str,
    dry_run: bool,
    /// Those that have files in the project.
    harnesses: Vec<HarnessSetup>,
    offers: Vec<Offer>,
}

pub fn run(ctx: &Ctx, dry_run: bool) -> Result<Reply> {
    let root = ctx.place().root;
    let all = Harness::ALL.iter().copied();
    let (used, unused): (Vec<_>, Vec<_>) = all.partition(|harness| harness.is_used_in(root));
    // So that a file which cannot be understood, or a folder that is no project, changes nothing.
    setup::require_project(ctx.place())?;
    for harness in &used {
        setup::plan(ctx, *harness, Goal::Install, false)?;
    }
    let mut offers = Vec::new();
    for harness in unused.into_iter().filter(|harness| harness.is_installed()) {
        offers.push(Offer {
            command: format!("td setup {harness}"),
            purpose: "it is installed here, but this project has no file of its own".into(),
        });
    }
    if used.is_empty() && offers.is_empty() {
        offers.push(Offer {
            command: "td setup claude".into(),
            purpose: "no harness was found; the others are codex, gemini, cursor and opencode"
                .into(),
        });
    }
    offers.extend(ctx.execute(ListOffers)?);
    let options = Options::installing(dry_run);
    let set_up = |harness| setup_harness::carry_out(ctx, harness, &options);
    let done = ProjectSetup {
        action: "set_up",
        dry_run,
        harnesses: used.into_iter().map(set_up).collect::<Result<_>>()?,
        offers,
    };
    ctx.show(&done, text)
}

fn text(done: &ProjectSetup) -> String {
    let mut parts = Vec::new();
    for harness in &done.harnesses {
        parts.push(format!(
            "{}:\n{}",
            harness.harness,
            setup_harness::text(harness)
        ));
    }
    if !done.offers.is_empty() {
        let widths = done.offers.iter().map(|offer| offer.command.len());
        let width = widths.max().unwrap_or(0);
        let mut out = String::new();
        if done.harnesses.is_empty() {
            out += "Nothing was set up. ";
        }
        say!(out, "Run those that you want:");
        for Offer { command, purpose } in &done.offers {
            say!(out, "  {command:<width$}  # {}", line(purpose));
        }
        parts.push(out);
    }
    parts.join("\n")
}
