# shellcheck shell=bash
# What the other scripts share. They all keep to bash 3.2 and to the options that BSD's tools have, for macOS.

# The folder that holds action.yml and Cargo.toml.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
  echo "error: $*" >&2
  exit 1
}

# Prints this machine's platform as Go spells it, such as darwin-arm64.
this_platform() {
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64") echo linux-amd64 ;;
    "Linux aarch64") echo linux-arm64 ;;
    "Darwin x86_64") echo darwin-amd64 ;;
    "Darwin arm64") echo darwin-arm64 ;;
    *) fail "relproof runs on Linux and macOS, on amd64 and arm64" ;;
  esac
}

if command -v sha256sum >/dev/null; then
  sha256_command=(sha256sum)
else
  sha256_command=(shasum -a 256)
fi

# Prints the SHA-256 of standard input.
sha256() {
  "${sha256_command[@]}" | cut -d ' ' -f 1
}

# Prints the hash that a list of checksums gives for a name. A hash alone on its line counts for any name.
listed_hash() {
  local list=$1 name=$2
  awk -v name="$name" 'NF == 1 || $2 == name { print $1 }' "$list"
}

# Returns 1 for a 404 and nothing else. Any other fault that outlasts the retries ends the script.
download_if_there() {
  local url=$1 file=$2 status
  status=$(curl --silent --show-error --location --retry 3 --connect-timeout 20 --speed-time 30 \
    --write-out '%{http_code}' --output "$file" "$url") || fail "$url could not be downloaded"
  case $status in
    200) return 0 ;;
    404) return 1 ;;
    *) fail "$url answered $status" ;;
  esac
}

download() {
  download_if_there "$1" "$2" || fail "$1 answered 404"
}

download_checked() {
  local url=$1 file=$2 expected=$3 found
  download "$url" "$file"
  found=$(sha256 <"$file")
  [[ $found == "$expected" ]] || fail "$url has the SHA-256 $found, not $expected"
}

# Waits for every one of these processes, and fails if any of them did.
wait_for_all() {
  local process status=0
  for process in "$@"; do
    wait "$process" || status=1
  done
  return "$status"
}

# Prints a field of the package's table in Cargo.toml.
package_field() {
  awk -F '"' -v start="$1 = " '$1 == start { print $2; exit }' "$root/Cargo.toml"
}
