#!/usr/bin/env bash
# Builds target/td-VERSION-HOST.tar.gz: the stripped binary, man pages, completions and docs.
set -euo pipefail
cd "$(dirname "$0")/.."

target="${CARGO_TARGET_DIR:-target}"
cargo build --release --locked
td="$target/release/td"
if [[ -e $td.exe ]]; then td+=.exe; fi
name="td-$("$td" version --short)-$(rustc -vV | sed -n 's/^host: //p')"

stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/$name/completions"
cp -R "$td" README.md LICENSE docs "$stage/$name/"
"$td" manual --man "$stage/$name/man" >/dev/null
"$td" completion bash >"$stage/$name/completions/td.bash"
"$td" completion zsh >"$stage/$name/completions/_td"
"$td" completion fish >"$stage/$name/completions/td.fish"
tar -C "$stage" -czf - "$name" >"$target/$name.tar.gz"
echo "$target/$name.tar.gz"
