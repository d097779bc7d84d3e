#!/usr/bin/env bash
# Writes a release's files into FOLDER, as install.sh and cargo binstall look for them.
# Usage: release.sh archive FOLDER   on each platform: compiles and packs relproof, with ISA-L
#        release.sh lists FOLDER     once, beside all the archives: writes SOURCE_FINGERPRINT and SHA256SUMS
set -euo pipefail
# shellcheck source=action/source.sh
source "$(dirname "$0")/source.sh"

write_archive() {
  local folder=$1 platform target
  platform=$(this_platform)
  target=$(rust_target "$platform")
  rustup target add "$target"
  [[ $platform != linux-* ]] || export CC=musl-gcc
  bash "$root/action/build.sh" "$folder" "$target" isal
  is_this_version "$folder/relproof" || fail "the binary for $target does not run"
  # Without the variable, macOS's tar adds a file of extended attributes.
  COPYFILE_DISABLE=1 tar -czf "$folder/$(archive_name "$platform")" -C "$folder" relproof -C "$root" LICENSE
  rm "$folder/relproof"
}

write_lists() {
  cd "$1"
  source_fingerprint >SOURCE_FINGERPRINT
  "${sha256_command[@]}" relproof-*.tar.gz SOURCE_FINGERPRINT >SHA256SUMS
}

case "$# ${1:-}" in
  "2 archive") write_archive "$2" ;;
  "2 lists") write_lists "$2" ;;
  *) fail "usage: release.sh archive|lists FOLDER" ;;
esac
