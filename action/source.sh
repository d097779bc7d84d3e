# shellcheck shell=bash
# What relproof is built from, and what a release calls its files. The release and the action both go by this.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Prints the files that decide what the binary is. build.sh shows cargo no others, so one that is missing here breaks
# the build instead of escaping the fingerprint. cargo will not read Cargo.toml without the benches.
source_files() (
  cd "$root" || exit
  for path in Cargo.toml Cargo.lock build.rs rust-toolchain.toml .cargo src templates benches action/build.sh; do
    [[ ! -e $path ]] || find -L "$path" -type f
  done | LC_ALL=C sort
)

# Prints one hash of those files' names and contents.
source_fingerprint() (
  cd "$root" || exit
  source_files | tr '\n' '\0' | xargs -0 "${sha256_command[@]}" | sha256
)

rust_target() {
  case $1 in
    linux-amd64) echo x86_64-unknown-linux-musl ;;
    linux-arm64) echo aarch64-unknown-linux-musl ;;
    darwin-amd64) echo x86_64-apple-darwin ;;
    darwin-arm64) echo aarch64-apple-darwin ;;
  esac
}

# One of the names that cargo binstall tries by default.
archive_name() {
  echo "relproof-$(rust_target "$1").tar.gz"
}

# Whether a program runs here, and is relproof at the version in Cargo.toml.
is_this_version() {
  [[ $("$1" --version 2>/dev/null) == "relproof $(package_field version)" ]]
}
