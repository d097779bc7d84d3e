# yaml-language-server: $schema=../schemas/policy.json
schema: relproof.policy/v1
image: ghcr.io/datum-cloud/network-services-operator
platforms: [linux/amd64, linux/arm64]
executables: [/network-services]

git:
  repository: https://github.com/datum-cloud/network-services-operator
  branch: main

# There is no chart. The bundle has the image's tag, and pins it in each of these overlays.
kustomize:
  reference: oci://ghcr.io/datum-cloud/network-services-operator-kustomize:{tag}
  overlays: [manager, extension-server, cell]

channels:
  # Builds of a branch or a pull request: they look like versions, and have no git tag.
  build:
    tags: [v0.0.0-*]
    version: none
    moves: true
    git: {branch: none}

# scenarios/network-services-operator.yaml has been run only against the stand-in, so no proof is required yet.
