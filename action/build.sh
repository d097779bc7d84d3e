#!/usr/bin/env bash
# Compiles relproof into FOLDER. It is the only build: the release and the action's fall-back both use it.
# Usage: build.sh FOLDER [RUST_TARGET [FEATURES]]
set -euo pipefail
# shellcheck source=action/source.sh
source "$(dirname "$0")/source.sh"
folder=${1:?usage: build.sh FOLDER [RUST_TARGET [FEATURES]]}
target=${2:-}
features=${3:-}

command -v cargo >/dev/null || fail "relproof has to be compiled, which needs Rust $(package_field rust-version) or later"

# cargo and rustup obey the rust-toolchain.toml, .cargo/config.toml and workspace of every folder above them. The
# user's checkout may be one, so they work on a copy.
copy=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/relproof-build.XXXXXX")
trap 'rm -rf "$copy"' EXIT
source_files | tar -chf - -C "$root" -T - | tar -xf - -C "$copy"
(
  cd "$copy"
  # A job sets these for its own code.
  unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_RUSTFLAGS CARGO_BUILD_TARGET
  cargo build --locked --release --target-dir target ${features:+--features "$features"} ${target:+--target "$target"}
)

mkdir -p "$folder"
install "$copy/target/$target/release/relproof" "$folder/relproof"
