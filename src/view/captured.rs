//! The lists of a page that quote an agent's conversation.

use super::facts::{Fact, List, fact, output_end};
use super::text::counted;
use crate::model::capture::Failure;
use crate::model::captured::Captured;
use crate::model::followed::Shortage;
use crate::model::observation::TodoStatus;

fn list(title: &'static str, noun: &'static str, facts: impl IntoIterator<Item = Fact>) -> List {
    List {
        title,
        noun,
        facts: facts.into_iter().collect(),
    }
}

fn quote(text: &str) -> Option<Fact> {
    (!text.is_empty()).then(|| fact("", text, ""))
}

pub fn request(captured: &Captured) -> List {
    let title = if captured.follows_other_work {
        "REQUEST (the user's first words; the conversation did other work before this)"
    } else {
        "REQUEST (the user's words)"
    };
    list(title, "request", quote(&captured.request))
}

pub fn prompts(captured: &Captured) -> List {
    let dropped = (captured.prompts_dropped > 0).then(|| {
        fact(
            "",
            &format!(
                "({} not kept)",
                counted(captured.prompts_dropped, "earlier prompt")
            ),
            "",
        )
    });
    list(
        "THE USER THEN SAID",
        "prompt",
        dropped
            .into_iter()
            .chain(captured.prompts.iter().filter_map(|prompt| quote(prompt))),
    )
}

pub fn plan(captured: &Captured) -> List {
    // A plan is often sent again as the next conversation's request.
    let is_quoted = |prompt: &String| prompt.contains(&captured.plan);
    let is_shown_already = is_quoted(&captured.request) || captured.prompts.iter().any(is_quoted);
    list(
        "PLAN THAT THE USER APPROVED",
        "approved plan",
        if is_shown_already {
            None
        } else {
            quote(&captured.plan)
        },
    )
}

pub fn todos(captured: &Captured) -> List {
    let shown = captured
        .todos
        .iter()
        .filter(|todo| todo.status != TodoStatus::Cancelled);
    list(
        "THE AGENT'S TODOS",
        "todo",
        shown.map(|todo| fact(format!("[{}] ", todo.status), &todo.text, "")),
    )
}

pub fn last_words(captured: &Captured) -> List {
    let title = if captured.unanswered {
        "THE AGENT'S LAST WORDS (before the last prompt)"
    } else {
        "THE AGENT'S LAST WORDS"
    };
    list(
        title,
        "earlier remark",
        captured.last_words.iter().filter_map(|words| quote(words)),
    )
}

/// `output_bytes` is how much of the end of each output is shown.
pub fn commands(captured: &Captured, output_bytes: usize) -> List {
    let failed = |failure: &Failure| {
        let exit = failure
            .exit_code
            .map_or("failed".into(), |code| format!("exit {code}"));
        let age = match failure.commands_since {
            0 => String::new(),
            count => format!(", {} ago", counted(count, "command")),
        };
        fact(
            format!("{exit}{age}: "),
            &failure.command,
            output_end(&failure.output, output_bytes),
        )
    };
    let running =
        (!captured.running.is_empty()).then(|| fact("had not returned: ", &captured.running, ""));
    list(
        "COMMANDS NOT SEEN TO PASS",
        "failed command",
        captured.failed_commands.iter().map(failed).chain(running),
    )
}

pub fn files(captured: &Captured) -> List {
    list(
        "FILES CHANGED",
        "list of files",
        quote(&captured.files.join(", ")),
    )
}

pub fn shortage(shortage: Shortage) -> String {
    let what = match shortage {
        Shortage::Context(percent) => format!("Your context is {percent}% full"),
        Shortage::Allowance(percent) => format!("{percent}% of the usage allowance is spent"),
    };
    format!(
        "td: {what}. Run `td handoff --done … --remaining …` now, with any --decision that a successor needs; then `td resume` to go on."
    )
}
