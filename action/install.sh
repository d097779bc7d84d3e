#!/usr/bin/env bash
# Puts relproof, and the programs that it runs, on the job's PATH. Whatever the runner already has is left alone.
set -euo pipefail

: "${HELM_URL:=https://get.helm.sh}" "${HELM_VERSION:=v4.2.0}"
: "${KIND_URL:=https://github.com/kubernetes-sigs/kind/releases/download/v0.31.0}"
: "${COSIGN_URL:=https://github.com/sigstore/cosign/releases/download/v3.0.4}"
: "${KUBECTL_URL:=https://dl.k8s.io/release/v1.34.3/bin/linux}"

case $(uname -m) in
  x86_64) arch=amd64 ;;
  aarch64) arch=arm64 ;;
  *) echo "relproof's action runs on amd64 and arm64 Linux" >&2 && exit 1 ;;
esac
home=$RUNNER_TEMP/relproof
mkdir -p "$home/bin"
echo "$home/bin" >>"$GITHUB_PATH"

# Downloads $1 to $home/download, if its SHA-256 is the one that the list at $2 gives for it.
download() {
  curl --fail --silent --show-error --location --retry 3 --output "$home/download" "$1"
  local expected found
  expected=$(curl --fail --silent --show-error --location --retry 3 "$2" |
    awk -v name="${1##*/}" 'NF == 1 || $2 == name { print $1 }')
  found=$(sha256sum "$home/download" | cut -d ' ' -f 1)
  [[ $found == "$expected" ]] || { echo "$1 has the SHA-256 $found, not $expected" >&2 && exit 1; }
}

for tool in ${INPUT_TOOLS-helm kind cosign kubectl}; do
  ! command -v "$tool" >/dev/null || continue
  case $tool in
    helm)
      archive=$HELM_URL/helm-$HELM_VERSION-linux-$arch.tar.gz
      download "$archive" "$archive.sha256sum"
      tar -xzOf "$home/download" "linux-$arch/helm" >"$home/helm" && mv "$home/helm" "$home/download"
      ;;
    kind) download "$KIND_URL/kind-linux-$arch" "$KIND_URL/kind-linux-$arch.sha256sum" ;;
    cosign) download "$COSIGN_URL/cosign-linux-$arch" "$COSIGN_URL/cosign_checksums.txt" ;;
    kubectl) download "$KUBECTL_URL/$arch/kubectl" "$KUBECTL_URL/$arch/kubectl.sha256" ;;
    *) echo "unknown tool $tool: the tools are helm, kind, cosign and kubectl" >&2 && exit 1 ;;
  esac
  install "$home/download" "$home/bin/$tool"
done

# From the very commit of the action that the workflow names.
command -v relproof >/dev/null || [[ -x $home/bin/relproof ]] ||
  cargo install --locked --path "$(dirname "$0")/.." --root "$home"
