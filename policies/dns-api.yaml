# yaml-language-server: $schema=../schemas/policy.json
schema: relproof.policy/v1
image: ghcr.io/appthrust/dns-api
platforms: [linux/amd64, linux/arm64]
floats: [latest, "{major}.{minor}", "{major}"]
public: true

labels:
  org.opencontainers.image.source: https://github.com/appthrust/dns-api

git:
  repository: https://github.com/appthrust/dns-api
  branch: main
  annotated: true

chart:
  reference: oci://ghcr.io/appthrust/charts/dns-api
  version: "{version}"

# One commit has two publishing runs, one for main and one for its tag.
ci:
  repository: appthrust/dns-api
  commit:
    - {workflow: controller-ci, event: push, ref: main}
    - {workflow: controller-release, event: push, ref: "v{version}"}
  pullRequest:
    - {workflow: controller-ci, event: pull_request}

channels:
  edge:
    chart: {version: 0.0.0-edge, appVersion: edge}
    ci:
      commit:
        - {workflow: controller-ci, event: push, ref: main}
        - {workflow: controller-release, event: push, ref: main}

proofs:
  require:
    - scenario: scenarios/dns-api.yaml
      platforms: [linux/amd64, linux/arm64]

waivers:
  - check: git.annotated
    tags: [0.2.1, 0.2.2, 0.2.3, 0.2.4, 0.2.5]
    reason: These were tagged before releases were annotated, and published tags are never replaced.
