#!/usr/bin/env bash
# Rewrites a tool's rows in tools.txt with the hashes that its makers publish for a version.
# Usage: pin-tool.sh helm|kind|cosign|kubectl vX.Y.Z
set -euo pipefail
# shellcheck source=action/tools.sh
source "$(dirname "$0")/tools.sh"
(($# == 2)) || fail "usage: pin-tool.sh TOOL VERSION"
tool=$1 version=$2
pins=$root/action/tools.txt
require_known_tool "$tool"

# Prints where the checksum of the tool's file at a URL is published.
checksum_url() {
  case $tool in
    helm | kind) echo "$1.sha256sum" ;;
    cosign) echo "${1%/*}/cosign_checksums.txt" ;;
    kubectl) echo "$1.sha256" ;;
  esac
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
grep -v "^$tool " "$pins" >"$scratch/rows"
for platform in darwin-amd64 darwin-arm64 linux-amd64 linux-arm64; do
  url=$(tool_url "$tool" "$version" "$platform")
  download "$(checksum_url "$url")" "$scratch/list"
  hash=$(listed_hash "$scratch/list" "${url##*/}")
  [[ $hash =~ ^[0-9a-f]{64}$ ]] || fail "no SHA-256 is published for $url"
  echo "$tool $version $platform $hash" >>"$scratch/rows"
done
LC_ALL=C sort "$scratch/rows" >"$pins"
