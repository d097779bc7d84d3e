#!/usr/bin/env bash
# Rewrites built-in.json from a real API server, in a Kind cluster that serves every API.
# Needs kind, kubectl and jq. Usage: update.sh NODE_IMAGE
set -euo pipefail
cd "$(dirname "$0")"
name=relproof-schemas
KUBECONFIG=$(mktemp)
export KUBECONFIG
trap 'kind delete cluster --name "$name"; rm -f "$KUBECONFIG"' EXIT

kind create cluster --name "$name" --image "$1" --config - <<'YAML'
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
runtimeConfig: {api/all: "true"}
featureGates: {AllAlpha: true, AllBeta: true, EventedPLEG: false}
YAML

version=$(kubectl get --raw /version | jq -r '.major + "." + .minor')
# One type to a line, so that a new version makes a diff that can be read.
kubectl get --raw /openapi/v2 | jq -r --arg version "$version" '
  def short: sub("^#/definitions/"; "") | split(".")[-3:] | join(".");
  def lean:
    if ."$ref" then {"$ref": (."$ref" | short)}
    else {type, format, properties: (.properties | if . then map_values(lean) else . end),
          items: (.items | if . then lean else . end),
          additionalProperties: (.additionalProperties | if . then lean else . end)}
      | with_entries(select(.value != null))
    end;
  def lines: map("\(.key | tojson):\(.value | tojson)") | sort | join(",\n");
  .definitions | to_entries
  | map(select(.key | endswith("List") and (endswith("ResourceList") | not) | not)) as $types
  | [$types[] | .key as $type | select(.value.properties.metadata)
      | .value."x-kubernetes-group-version-kind"[]?
      | {key: ([.group, .version, .kind] | map(select(. != "")) | join("/")), value: ($type | short)}] as $kinds
  | "{\"version\":\"\($version)\",\n\"kinds\":{\n\($kinds | lines)\n},\n\"types\":{\n\(
      $types | map({key: (.key | short), value: (.value | lean)}) | lines)\n}}"
' >built-in.json
