#!/usr/bin/env bash
# Builds td, and plays two agents in a scratch repository, through to a commit with rendered documents.
set -euo pipefail

cd "$(dirname "$0")/.."
cargo build --quiet
PATH="$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd):$PATH"

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/notes"
cd "$scratch/notes"
unset TD_DIR TD_WORK_DIR TD_CONTEXT_ID XDG_CONFIG_HOME
export HOME="$scratch"
git config --global user.name Example
git config --global user.email example@example.com
git init --quiet --initial-branch main
git commit --quiet --allow-empty --message "Begin"

# Prints a command, then runs it.
show() {
    printf '\n$'
    for word; do
        if [[ $word == *" "* ]]; then printf ' "%s"' "$word"; else printf ' %s' "$word"; fi
    done
    echo
    "$@"
}
id_of() { grep -o 'td-[0-9a-f]*' | sed -n 1p; }

export TD_SESSION_ID=first
td setup git >/dev/null
change="$(td change new add-export -d "People cannot take their notes along when they move to another program." | id_of)"
capability="$(td create "Note export" -t feature --parent "$change" | id_of)"
task="$(td create "Export notes as CSV" --parent "$capability" -d "The program SHALL write one row per note." \
    --acceptance "WHEN a note holds a comma THEN its field is quoted" | id_of)"

echo "=== The first agent works, and stops halfway"
show td session "First agent"
show td start "$task"
echo 'fn row(note: &str) -> String { note.into() }' >export.rs
show td log --decision "CSV, because spreadsheets open it"
show td log --tried "Joining fields with commas: it breaks on notes that hold one"
show td handoff --done "One row per note" --remaining "Quote fields" --uncertain "Is a header row wanted?"

printf '\n=== The second agent knows nothing, and carries on\n'
export TD_SESSION_ID=second
show td usage --new-session
show td context "$task"
show td start "$task"
echo 'fn row(note: &str) -> String { format!("{note:?}") }' >export.rs
show td close -m "Fields are quoted"

printf '\n=== The commit brings the documents along\n'
git add export.rs
show git commit --quiet --message "Export notes as CSV"
show git --no-pager show --stat --format=%s
show cat openspec/changes/add-export/tasks.md
