#!/usr/bin/env bash
# Puts relproof, and the programs that it runs, on the job's PATH.
# Where no release was built from this source, it sets the outputs `unreleased`, `folder` and `cache-key` instead, and
# the later steps of action.yml fill that folder from the cache or by compiling.
set -euo pipefail
# shellcheck source=action/source.sh
source "$(dirname "$0")/source.sh"
# shellcheck source=action/tools.sh
source "$(dirname "$0")/tools.sh"

platform=$(this_platform)
version=$(package_field version)
fingerprint=$(source_fingerprint)
home=$RUNNER_TEMP/relproof
tools_folder=$home/bin
# One for each source, since a job may use the action at two refs.
relproof_folder=$home/$fingerprint

provide_tool() {
  local tool=$1 found
  found=$(version_on_path "$tool")
  if [[ -n $found ]]; then
    if version_will_do "$tool" "$found"; then
      echo "$tool: using the runner's $found"
      return
    fi
    echo "$tool: the runner's $found will not do"
  fi
  bash "$root/action/download-tool.sh" "$tool" "$platform" "$tools_folder"
}

# Prints OWNER/NAME, or nothing for an action in the workspace. The runner unpacks an action into
# _actions/OWNER/NAME/REF, which is right even inside another composite action, where its context may name that one.
action_repository() {
  if [[ ${GITHUB_ACTION_PATH:-} =~ /_actions/([^/]+/[^/]+)/ ]]; then
    echo "${BASH_REMATCH[1]}"
  else
    echo "${ACTION_REPOSITORY:-}"
  fi
}

# Prints where the files of this version's release would be, or nothing.
release_url() {
  local repository
  repository=$(action_repository)
  if [[ -n ${RELPROOF_URL:-} ]]; then
    echo "$RELPROOF_URL"
  elif [[ -n $repository ]]; then
    echo "$GITHUB_SERVER_URL/$repository/releases/download/v$version"
  fi
}

# Copies that this action installed do not count: they may be of another source with the same version.
runner_has_relproof() {
  local found
  found=$(command -v relproof) && [[ $found != "$home"/* ]] && is_this_version "$found"
}

download_relproof() {
  local url=$1 archive hash
  archive=$(archive_name "$platform")
  download "$url/SHA256SUMS" "$scratch/SHA256SUMS"
  hash=$(listed_hash "$scratch/SHA256SUMS" "$archive")
  [[ -n $hash ]] || fail "$url/SHA256SUMS does not list $archive"
  download_checked "$url/$archive" "$scratch/$archive" "$hash"
  tar -xzf "$scratch/$archive" -C "$scratch" relproof
  is_this_version "$scratch/relproof" || fail "$url/$archive does not run here as relproof $version"
  mv "$scratch/relproof" "$relproof_folder/relproof"
  echo "relproof: downloaded $version"
}

leave_to_compile() {
  echo "relproof: $1, so it comes from the cache or is compiled"
  {
    echo "unreleased=true"
    echo "folder=$relproof_folder"
    # What is compiled here needs this system's C library. GitHub's runners name their system in ImageOS.
    echo "cache-key=relproof-$platform-${ImageOS:-other}-$fingerprint"
  } >>"$GITHUB_OUTPUT"
}

provide_relproof() {
  local url
  if runner_has_relproof; then
    echo "relproof: using the runner's $version"
    return
  fi
  mkdir -p "$relproof_folder"
  echo "$relproof_folder" >>"$GITHUB_PATH"
  url=$(release_url)
  if is_this_version "$relproof_folder/relproof"; then
    echo "relproof: an earlier step installed $version"
  elif [[ -z $url ]]; then
    leave_to_compile "a local action has no release"
  elif ! download_if_there "$url/SOURCE_FINGERPRINT" "$scratch/fingerprint"; then
    leave_to_compile "there is no public release at $url"
  elif [[ $(<"$scratch/fingerprint") != "$fingerprint" ]]; then
    leave_to_compile "the release v$version was built from other source"
  else
    download_relproof "$url"
  fi
}

tools=$(tr -s '[:space:]' '\n' <<<"${INPUT_TOOLS-helm kind cosign kubectl}" | sort -u)
for tool in $tools; do
  require_known_tool "$tool"
done
mkdir -p "$tools_folder"
echo "$tools_folder" >>"$GITHUB_PATH"
scratch=$(mktemp -d "$home/download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

provide_relproof &
processes=("$!")
for tool in $tools; do
  provide_tool "$tool" &
  processes+=("$!")
done
wait_for_all "${processes[@]}"
