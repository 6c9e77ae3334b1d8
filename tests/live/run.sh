#!/usr/bin/env bash
# Runs the real harnesses against a scripted model: every test, or those with a TEST word in their name.
# HARNESS_BIN may name a folder that already has claude, codex, gemini, opencode, node and rg.
set -euo pipefail

if [[ ! -x ${1:-} ]]; then
    echo "usage: tests/live/run.sh TD [TEST...]" >&2
    exit 2
fi
TD_BIN=$(realpath "$1")
shift
here=$(realpath "$(dirname "$0")")

packages=(
    @anthropic-ai/claude-code@2.1.358
    @openai/codex@0.177.3
    @google/gemini-cli@0.72.0
    opencode-ai@1.19.5
)
runtime=(nodejs=26 ripgrep)

install_harnesses() {
    local folder=$1 versions="${packages[*]} ${runtime[*]}"
    [[ -f $folder/versions && $(<"$folder/versions") == "$versions" ]] && return
    rm -rf "$folder"
    mkdir -p "$folder/bin"
    micromamba create --quiet --yes --prefix "$folder/runtime" --channel conda-forge "${runtime[@]}"
    PATH="$folder/runtime/bin:$PATH" \
        npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$folder" "${packages[@]}"
    # td knows an agent by the name of its process, so the links have the usual names.
    local modules=$folder/node_modules
    ln -s "$modules/@anthropic-ai/claude-code-linux-x64/claude" "$folder/bin/claude"
    ln -s "$modules/@openai/codex/bin/codex.js" "$folder/bin/codex"
    ln -s "$modules/@google/gemini-cli/bundle/gemini.js" "$folder/bin/gemini"
    ln -s "$modules/opencode-linux-x64/bin/opencode" "$folder/bin/opencode"
    ln -s "$folder/runtime/bin/node" "$folder/runtime/bin/rg" "$folder/bin"
    echo "$versions" >"$folder/versions"
}

# The command gets no network but loopback, no variables of the caller's, and its own process ids. Those hide
# any agent that runs the tests from td, and end whatever a harness leaves behind. The shell stays as process
# 1, to reap orphans.
isolated() {
    timeout --signal KILL 300 unshare --net --pid --fork --mount-proc --kill-child \
        env -i PATH=/usr/sbin:/usr/bin:/bin TD_BIN="$TD_BIN" HARNESS_BIN="${HARNESS_BIN:-}" \
        sh -c 'ip link set lo up && "$@"; exit $?' sh "$@"
}

run_test() {
    local output began=$SECONDS
    if output=$(isolated python3 -B -m unittest "$1" 2>&1); then
        echo "ok      $1 ($((SECONDS - began)) s)"
    else
        printf 'FAILED  %s (%s s)\n%s\n\n' "$1" "$((SECONDS - began))" "$output"
        return 1
    fi
}

for folder in /etc/{claude-code,codex,gemini-cli,opencode}; do
    if [[ -e $folder ]]; then
        echo "The live tests do not run here: a harness would obey the machine's settings in $folder" >&2
        exit 2
    fi
done

if ! reason=$(unshare --net --pid --fork --mount-proc true 2>&1); then
    echo "Namespaces cannot be made here, so the live tests are skipped ($reason)" >&2
    exit 0
fi

if [[ -z ${HARNESS_BIN:-} ]]; then
    harnesses=$(realpath --canonicalize-missing "$here/../../target/ci-tools/harnesses")
    install_harnesses "$harnesses"
    HARNESS_BIN=$harnesses/bin
fi
HARNESS_BIN=$(realpath "$HARNESS_BIN")

cd "$here"
names=$(python3 -B names.py "$@")
export TD_BIN HARNESS_BIN
export -f isolated run_test
# shellcheck disable=SC2016 # The inner shell expands it.
if ! xargs --max-args 1 --max-procs 2 bash -c 'run_test "$1"' bash <<<"$names"; then
    echo "Some live tests failed" >&2
    exit 1
fi
