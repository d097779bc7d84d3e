# Verifies a release after the workflow named "release" has published it.
# Put the repository that you take relproof from in place of OWNER/relproof, and pin it to a commit.
name: verify release

on:
  workflow_run:
    workflows: [release]
    types: [completed]
    branches: ["v*"]

permissions: {}

jobs:
  verify:
    if: github.event.workflow_run.event == 'push' && github.event.workflow_run.conclusion == 'success'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      # Only for a private image.
      packages: read
      # Only for a policy with `ci` rules.
      actions: read
      checks: read
      pull-requests: read
      statuses: read
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.workflow_run.head_sha }}
      - id: release
        env:
          TAG: ${{ github.event.workflow_run.head_branch }}
        run: echo "image=ghcr.io/${GITHUB_REPOSITORY,,}:${TAG#v}" >>"$GITHUB_OUTPUT"
      # In a public repository the job does not log in, so it sees the release as its users do.
      - if: github.event.repository.private
        uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: OWNER/relproof@v0.1.0
        with:
          ref: ${{ steps.release.outputs.image }}
          args: --revision ${{ github.event.workflow_run.head_sha }} --git-repo .
          tools: helm
