# shellcheck shell=bash
# The programs that relproof runs: which versions will do, and where they are published.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

require_known_tool() {
  case $1 in
    helm | kind | cosign | kubectl) ;;
    *) fail "unknown tool $1: the tools are helm, kind, cosign and kubectl" ;;
  esac
}

# Prints the oldest MAJOR.MINOR that will do, and the first major version that will not.
usable_versions() {
  case $1 in
    helm) echo 3.19 5 ;;    # Its options date from 3.13, but nothing older than this has been tried.
    kind) echo 0.31 1 ;;    # It decides the node's Kubernetes and containerd, and nothing older has been tried.
    cosign) echo 3.0 4 ;;   # cosign 2 cannot verify what cosign 3 signed.
    kubectl) echo 1.27 2 ;; # Only its kustomize is used, and this is the first with kustomize 5.
  esac
}

# Prints the MAJOR.MINOR of the tool on PATH, or nothing if there is none or it does not say.
version_on_path() {
  local said
  case $1 in
    helm) said=$(helm version --short) ;;
    kind) said=$(kind version) ;;
    cosign) said=$(cosign version | grep GitVersion) ;;
    kubectl) said=$(kubectl version --client) ;;
  esac 2>/dev/null || return 0
  if [[ $said =~ v([0-9]+\.[0-9]+) ]]; then echo "${BASH_REMATCH[1]}"; fi
}

version_will_do() {
  local tool=$1 major=${2%.*} minor=${2#*.} oldest too_new
  read -r oldest too_new <<<"$(usable_versions "$tool")"
  ((major < too_new && (major > ${oldest%.*} || (major == ${oldest%.*} && minor >= ${oldest#*.}))))
}

# The variables name a mirror.
tool_url() {
  local version=$2 platform=$3
  case $1 in
    helm) echo "${HELM_URL:-https://get.helm.sh}/helm-$version-$platform.tar.gz" ;;
    kind) echo "${KIND_URL:-https://github.com/kubernetes-sigs/kind/releases/download/$version}/kind-$platform" ;;
    cosign) echo "${COSIGN_URL:-https://github.com/sigstore/cosign/releases/download/$version}/cosign-$platform" ;;
    kubectl) echo "${KUBECTL_URL:-https://dl.k8s.io/release/$version/bin/${platform%-*}}/${platform#*-}/kubectl" ;;
  esac
}
