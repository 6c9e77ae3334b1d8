//! Telling a person's words from what a harness files under their name.

/// Elements that harnesses put before, after or in place of a prompt.
const ADDED: &[&str] = &[
    "system-reminder",
    "system_reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "bash-notification",
    "task-notification",
    "agent-notification",
    "teammate-message",
    "user-prompt-submit-hook",
    "subagent_notification",
    "hook_context",
    "hook_prompt",
    "session_context",
    "environment_context",
    "user_instructions",
    "user_shell_command",
    "turn_aborted",
    "state_snapshot",
];

/// How the messages begin that a harness, or td, writes whole.
const NOT_TYPED: &[&str] = &[
    "[Request interrupted",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "# AGENTS.md instructions",
    "System: Potential loop detected",
    "You are a subagent working on this td task",
];

/// What follows one of these in a prompt is the harness's.
const TRAILERS: &[&str] = &[
    "If you need specific details from before exiting plan mode",
    "--- Content from referenced files ---",
];

/// The person's own words in a user message, if it has any.
pub fn prompt(message: &str) -> Option<String> {
    let text = without_additions(message);
    let mut text = text.trim();
    if text.starts_with("<command-") {
        return slash_command(text);
    }
    if NOT_TYPED.iter().any(|start| text.starts_with(start)) || is_briefing(text) {
        return None;
    }
    if text.starts_with("# Context from my IDE setup") {
        text = text.split_once("## My request for Codex:")?.1;
    }
    for trailer in TRAILERS {
        text = text.split_once(trailer).map_or(text, |(typed, _)| typed);
    }
    let text = text.trim();
    (!text.is_empty() && !is_bare_command(text)).then(|| text.into())
}

/// An element that is never closed stays, since that is a person writing about it.
pub fn without_additions(text: &str) -> String {
    let mut kept = String::new();
    let mut closable = ADDED.to_vec();
    let mut rest = text;
    while let Some((before, tag)) = rest.split_once('<') {
        kept.push_str(before);
        let opens = |name: &&str| {
            tag.strip_prefix(name)
                .is_some_and(|after| after.starts_with(['>', ' ']))
        };
        if let Some(index) = closable.iter().position(opens) {
            if let Some((_, after)) = tag.split_once(&format!("</{}>", closable[index])) {
                rest = after;
                continue;
            }
            // Searching for its end again at each mention would take quadratic time.
            closable.swap_remove(index);
        }
        kept.push('<');
        rest = tag;
    }
    kept + rest
}

/// What the first element of this name holds.
pub fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}

fn slash_command(wrapped: &str) -> Option<String> {
    let name = inside(wrapped, "command-name")?.trim_start_matches('/');
    let arguments = inside(wrapped, "command-args")?;
    (!arguments.is_empty()).then(|| format!("/{name} {arguments}"))
}

/// As `/clear` is, and a path is not.
fn is_bare_command(text: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | ':');
    text.strip_prefix('/')
        .is_some_and(|name| name.chars().all(is_in_name))
}

fn is_briefing(text: &str) -> bool {
    text.starts_with("Session ses_") && text.contains("\nCOMMANDS:\n")
}
