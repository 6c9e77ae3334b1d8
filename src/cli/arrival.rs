//! Telling whoever claims a task that its code is somewhere else.

use super::{Ctx, Reply};
use crate::view::text::line;
use crate::work::checkpoints::{self, carriers};

/// The claim stands whatever git says, so a failure here is only said.
pub fn say_work_elsewhere(ctx: &Ctx, reply: Reply) -> Reply {
    let (app, mut warnings) = (&ctx.app, Vec::new());
    for task in app.take_claimed() {
        let warning = carriers::arrive(app, task).and_then(|head| {
            let Some(head) = head else { return Ok(None) };
            let (id, work) = app.read(|r| Ok((r.name(task), checkpoints::describe(r, &head))))?;
            Ok(Some(format!(
                "WORK ELSEWHERE: {} ({}) is not here; run `td resume {id}` first",
                head.alias,
                line(&work)
            )))
        });
        match warning {
            Ok(warning) => warnings.extend(warning),
            Err(error) => app.notice(format!("cannot tell whether the task's code is here: {error}")),
        }
    }
    match reply {
        Reply::Text(text) => {
            Reply::Text(warnings.into_iter().map(|warning| warning + "\n").chain([text]).collect())
        }
        other => {
            warnings.into_iter().for_each(|warning| app.notice(warning));
            other
        }
    }
}
