#!/usr/bin/env bash
# Installs td from its package and from a git URL, and runs the cycle with each, outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
# Debug builds in the usual folder, so that the dependencies are not built again.
install=(cargo install --quiet --locked --debug --target-dir "$PWD/target")
cargo package --quiet --locked --no-verify
tar -C "$scratch" -xzf "target/package/td-$(cargo pkgid | sed 's/.*[#@]//').crate"
"${install[@]}" --root "$scratch/package" --path "$scratch"/td-*
git clone --quiet . "$scratch/source"
"${install[@]}" --root "$scratch/git" --git "file://$scratch/source" td

for root in package git; do
    (
        mkdir "$scratch/$root/project" && cd "$scratch/$root/project"
        export HOME="$scratch/$root" PATH="$scratch/$root/bin:$PATH" TD_SESSION_ID=first
        unset TD_DIR TD_WORK_DIR
        git init --quiet
        td create "Try the installed binary"
        td next --start
        echo unfinished >work.txt
        td handoff --remaining "The last step"
        rm work.txt
        TD_SESSION_ID=second td resume | grep "The last step"
        grep unfinished work.txt
    )
done
