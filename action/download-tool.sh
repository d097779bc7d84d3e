#!/usr/bin/env bash
# Downloads a tool of tools.txt into FOLDER. It does not run the tool, so PLATFORM may be another machine's.
# Usage: download-tool.sh TOOL PLATFORM FOLDER
set -euo pipefail
# shellcheck source=action/tools.sh
source "$(dirname "$0")/tools.sh"
(($# == 3)) || fail "usage: download-tool.sh TOOL PLATFORM FOLDER"
tool=$1 platform=$2 folder=$3
pins=$root/action/tools.txt
require_known_tool "$tool"

version=$(awk -v tool="$tool" '$1 == tool { print $2; exit }' "$pins")
[[ $tool != helm ]] || version=${HELM_VERSION:-$version}

# A variable such as HELM_SHA256 vouches for another file than the committed one.
variable=$(tr '[:lower:]' '[:upper:]' <<<"$tool")_SHA256
committed=$(awk -v row="$tool $version $platform" '$1 " " $2 " " $3 == row { print $4 }' "$pins")
hash=${!variable:-$committed}
[[ -n $hash ]] || fail "no hash is committed for $tool $version on $platform: give one in $variable"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
file=$scratch/download
url=$(tool_url "$tool" "$version" "$platform")
download_checked "$url" "$file" "$hash"
if [[ $tool == helm ]]; then
  tar -xzf "$file" -C "$scratch" "$platform/helm"
  file=$scratch/$platform/helm
fi
mkdir -p "$folder"
install "$file" "$folder/$tool"
echo "$tool: downloaded $url"
