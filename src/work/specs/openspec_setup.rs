//! The workflow's slash commands for each harness, and the guidance that OpenSpec hands to agents.

use anyhow::Result;

use crate::documents::openspec::config;
use crate::documents::project_files;
use crate::engine::App;
use crate::model::error::invalid;

const MARK: &str = "Written by `td setup openspec`. Remove this line to keep your edits.";

/// Name, description and prompt.
const COMMANDS: [(&str, &str, &str); 3] = [
    (
        "new",
        "Start an OpenSpec change in td",
        "Start a change for the request. If it is unclear what to build, ask first.

1. Run `td change new NAME -d \"why, and what changes\"` with a kebab-case name.
2. For each capability: `td create TITLE --type feature --parent CHANGE_ID -d PURPOSE`.
3. For each requirement: `td create TITLE --parent CAPABILITY_ID \
-d \"The system SHALL ...\" --acceptance \"WHEN ... THEN ...\"`.
4. Run `td render NAME` and `td change status NAME`, and report what is missing.

td generates the change's documents, so edit the tasks and not the files.",
    ),
    (
        "continue",
        "Take the next step of an OpenSpec change",
        "Run `td change status NAME` for the change in the request, or leave NAME out for the current one.
Take the step on its `Next:` line, then run it again. \
Finish a task with `td close ID` or `td review ID`, never by ticking its box.
When the next step is to archive, stop and report.",
    ),
    (
        "archive",
        "Archive a finished OpenSpec change",
        "Run `td render NAME`, then `td change archive NAME`, for the change in the request. \
`td change list` gives the names.
If it refuses, report why and follow its hint. Use `--force` only when the user asks for it.",
    ),
];

/// Each harness's folder, with what stands for the user's words in a prompt. Cursor appends them itself.
const HARNESSES: [(&str, &str); 4] = [
    (".claude", "$ARGUMENTS"),
    (".cursor", ""),
    (".gemini", "{{args}}"),
    (".opencode", "$ARGUMENTS"),
];

fn command(
    harness: &str,
    words: &str,
    (name, description, prompt): (&str, &str, &str),
) -> (String, String) {
    let prompt = if words.is_empty() {
        prompt.into()
    } else {
        format!("{prompt}\n\nRequest: {words}")
    };
    let (extension, text) = match harness {
        ".gemini" => (
            "toml",
            format!("# {MARK}\ndescription = \"{description}\"\nprompt = '''\n{prompt}\n'''\n"),
        ),
        ".cursor" => (
            "md",
            format!("# {description}\n\n{prompt}\n\n<!-- {MARK} -->\n"),
        ),
        _ => (
            "md",
            format!("---\n# {MARK}\ndescription: {description}\n---\n{prompt}\n"),
        ),
    };
    (format!("{harness}/commands/opsx-{name}.{extension}"), text)
}

/// The files that changed. Every file is read and judged before the first is written.
pub fn setup(app: &App, remove: bool) -> Result<Vec<String>> {
    let root = app.root();
    let mut harnesses = HARNESSES.to_vec();
    harnesses.retain(|(folder, _)| {
        root.join(folder).is_dir() || (*folder == ".claude" && root.join("CLAUDE.md").exists())
    });
    if harnesses.is_empty() {
        harnesses.push(HARNESSES[0]);
    }
    let mut edits = Vec::new();
    for (path, text) in harnesses
        .iter()
        .flat_map(|(folder, words)| COMMANDS.map(|each| command(folder, words, each)))
    {
        let old = project_files::read(root, &path)?;
        let new = if remove { None } else { Some(text) };
        if old.as_ref().is_some_and(|old| !old.contains(MARK)) {
            app.notice(format!("{path} is not td's, so it was left as it is"));
        } else if old != new {
            edits.push((path, new));
        }
    }
    let names = ["openspec/config.yaml", "openspec/config.yml"];
    let path = names
        .into_iter()
        .find(|path| root.join(path).exists())
        .unwrap_or(names[0]);
    let old = project_files::read(root, path)?;
    let new = if remove {
        old.as_deref().and_then(config::without_guidance)
    } else {
        Some(config::with_guidance(old.as_deref()).ok_or_else(|| {
            let hint =
                "write operations, apply and guidance each on a line of its own, with `- ` before each entry";
            invalid(format!("cannot add to operations.apply.guidance as {path} writes it"), hint)
        })?)
    };
    if old != new {
        edits.push((path.into(), new));
    }
    for (path, text) in &edits {
        project_files::put(root, path, text.as_deref())?;
    }
    // Removing a file also removes the folders that it leaves empty. Of the harnesses' own folders td can have
    // made only `.claude`, so the others are put back.
    for (folder, _) in harnesses.iter().filter(|(folder, _)| *folder != ".claude") {
        std::fs::create_dir_all(root.join(folder))?;
    }
    Ok(edits.into_iter().map(|(path, _)| path).collect())
}
