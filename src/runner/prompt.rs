//! What an agent and a reviewer are told, before the task's page. Every word costs tokens on each attempt.

use super::job::Setback;
use super::proof::listed;
use crate::model::manifest::Name;
use crate::view::text::{safe, say};

pub fn for_agent(
    id: &str,
    checks: &[String],
    unmerged: &[Name],
    setback: Option<&Setback>,
    page: &str,
) -> String {
    let mut out = format!(
        "Do task {id}, which is described below. It is claimed for you, in a git worktree of its own. Work only there.
Nobody is watching. Exit when it is done: td then commits the work. Do not push, switch branch or close the task.
Record as you go, with `td log --decision TEXT` and `td log --tried TEXT`; another agent may have to carry on.
If you cannot go on without a person, run `td log --question TEXT`, and exit.
"
    );
    for check in checks {
        say!(out, "This must pass: {}", safe(check));
    }
    if let Some(Setback { what, output, .. }) = setback {
        say!(out, "\nTHE LAST ATTEMPT WAS NOT ACCEPTED: {}", safe(what));
        if !output.trim().is_empty() {
            say!(out, "{}", safe(output.trim_end()));
        }
    }
    if !unmerged.is_empty() {
        let paths = listed(unmerged);
        say!(
            out,
            "\nA merge is under way. Edit {} to keep the work of both sides, with no conflict marker.",
            safe(&paths)
        );
    }
    format!("{out}\n{}", safe(page))
}

pub fn for_reviewer(id: &str, page: &str) -> String {
    format!(
        "Review task {id}, which is described below. Another agent did it, and its checks have passed.
Its code is in this worktree, and `td diff {id}` prints the change. Change no file.
Judge it by its description and criteria. Then run one of these, and exit:
  td approve {id} -m \"WHY IT IS SOUND\"
  td reject {id} -m \"WHAT TO CHANGE\"

{}",
        safe(page)
    )
}
