#!/usr/bin/env bash
# Compiles relproof into FOLDER and sets the output `compiled`, unless the cache has left one there that runs.
# Usage: compile.sh FOLDER
set -euo pipefail
# shellcheck source=action/source.sh
source "$(dirname "$0")/source.sh"
folder=${1:?usage: compile.sh FOLDER}

if is_this_version "$folder/relproof"; then
  echo "relproof: restored from the cache"
else
  bash "$root/action/build.sh" "$folder"
  echo "compiled=true" >>"$GITHUB_OUTPUT"
fi
