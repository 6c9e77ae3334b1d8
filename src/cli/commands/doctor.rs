use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::setup::health::{self, Health};
use crate::api::admin::doctor::{Check, Checked, Recover, Recovered};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::AsText;
use crate::view::text::say;

/// Check the store and the agents' hooks, and say what to do about any fault
#[derive(clap::Args)]
#[command(after_help = "Example: td doctor --rebuild")]
pub struct Doctor {
    /// Rebuild every table from the event log
    #[arg(long)]
    rebuild: bool,
    /// Copy what is readable of a damaged store into a new one, and keep the old file
    #[arg(long, conflicts_with = "rebuild")]
    recover: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    #[serde(flatten)]
    checked: Checked,
    /// One for each harness that is set up in this worktree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hooks: Vec<Health>,
}

pub fn run(ctx: &Ctx, args: Doctor) -> Result<Reply> {
    if args.recover {
        return ctx.answer(Recover {});
    }
    let mut checked = ctx.execute(Check {
        rebuild: args.rebuild,
    })?;
    let mut hooks = Vec::new();
    for harness in health::set_up(ctx) {
        let health = Health::of(ctx, harness)?;
        let checkup = &mut checked.checkup;
        checkup.ok &= health.obstacles.is_empty();
        checkup.problems.extend(health.obstacles.iter().cloned());
        checkup.warnings.extend(health::staleness(ctx, harness));
        hooks.push(health);
    }
    let diagnosis = Diagnosis { checked, hooks };
    Ok(ctx
        .show(&diagnosis, text)?
        .failing_if(!diagnosis.checked.checkup.ok))
}

fn text(diagnosis: &Diagnosis) -> String {
    let mut out = diagnosis.checked.text();
    for health in &diagnosis.hooks {
        for doubt in &health.doubts {
            say!(out, "{doubt}");
        }
        say!(out, "{}", health.last_run());
    }
    out
}

answers!(Doctor: Diagnosis, Recovered);
