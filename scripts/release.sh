#!/usr/bin/env bash
# Builds td for each target, and leaves its archive, its wheel and its npm packages in target/dist. It publishes nothing.
#
#   scripts/release.sh [--profile NAME] [--manual-from TD] [TARGET...] [-- CARGO_OPTION...]
#
# The profile is `dist`, and the target is this machine, unless others are named. The man pages and completions come
# from running td, so the first target must be this machine, unless --manual-from names a td that runs here.
set -euo pipefail

profile=dist
manual_from=
targets=()
cargo_options=()
while (($#)); do
    case $1 in
    --profile) profile=${2:?needs a name} && shift ;;
    --manual-from) manual_from="$(cd "$(dirname "${2:?needs a path}")" && pwd)/$(basename "$2")" && shift ;;
    --) cargo_options=("${@:2}") && break ;;
    -*) sed -n '2,7s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
    *) targets+=("$1") ;;
    esac
    shift
done
cd "$(dirname "$0")/.."

host="$(rustc -vV | sed -n 's/^host: //p')"
((${#targets[@]})) || targets=("$host")
if [[ -z $manual_from && ${targets[0]} != "$host" ]]; then
    echo "Name $host first, or give --manual-from" >&2
    exit 2
fi

mkdir -p target/dist target/packaging
dist="$PWD/target/dist"
work="$PWD/target/packaging"
stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT
version="$(cargo pkgid | sed 's/.*[#@]//')"

install_tools() {
    local python=python3 programs="$work/python/bin"
    if [[ $host == *windows* ]]; then python=python programs="$work/python/Scripts"; fi
    "$python" -m venv "$work/python"
    export PATH="$programs:$PATH"
    python -m pip install --quiet --requirement packaging/requirements.txt
}

# Leaves the wheel in $stage/TARGET. maturin refuses a Linux binary that needs more than its tag allows.
build_wheel() {
    local target=$1 options=(--locked --bindings bin --profile "$profile")
    if [[ $target == *linux-gnu ]]; then
        # manylinux2014 is glibc 2.17.
        options+=(--zig --compatibility manylinux2014)
    elif [[ $host == *linux* ]]; then
        options+=(--zig)
    fi
    # In the usual folder, cargo would put its own files for the profile `dist` among the packages.
    maturin build "${options[@]}" --target "$target" --target-dir "${CARGO_TARGET_DIR:-target}/packaging/build" \
        --out "$stage/$target" ${cargo_options[@]+"${cargo_options[@]}"} >&2
}

# The name and the layout are those of `package.metadata.binstall` in Cargo.toml.
pack_archive() {
    local target=$1 binary=$2 name="td-$version-$1"
    mkdir -p "$stage/$name/completions"
    cp -R "$binary" README.md CONTRIBUTING.md LICENSE docs "$stage/$name/"
    "$manual_from" manual --man "$stage/$name/man" >/dev/null
    "$manual_from" completion bash >"$stage/$name/completions/td.bash"
    "$manual_from" completion zsh >"$stage/$name/completions/_td"
    "$manual_from" completion fish >"$stage/$name/completions/td.fish"
    tar -C "$stage" -czf - "$name" >"$dist/$name.tar.gz"
    echo "$dist/$name.tar.gz"
}

# With no arguments it packs the package that users name. With a target and its binary, it packs that target's.
pack_npm() {
    local folder="$stage/npm-${1:-main}" file
    cargo metadata --no-deps --format-version 1 | node packaging/npm/stage.js "$folder" "$@"
    file="$(cd "$folder" && npm pack --silent --pack-destination "$dist")"
    echo "$dist/$file"
}

install_tools
for target in "${targets[@]}"; do
    build_wheel "$target"
    wheel="$(echo "$stage/$target"/*.whl)"
    cp "$wheel" "$dist/"
    echo "$dist/$(basename "$wheel")"

    # The other packages get the very binary that maturin checked.
    python -m zipfile --extract "$wheel" "$stage/$target/unpacked"
    binary="$(echo "$stage/$target"/unpacked/*.data/scripts/td*)"
    chmod +x "$binary"
    manual_from="${manual_from:-$binary}"
    pack_archive "$target" "$binary"
    pack_npm "$target" "$binary"
done
pack_npm
