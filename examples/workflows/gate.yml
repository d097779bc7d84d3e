# Build, push as a candidate, verify, prove on both architectures, and only then write the tags that users pull.
# It expects relproof.yaml, a Dockerfile, and a chart named app in the folder chart.
# For each companion image, add a step that builds it, and `--with REPOSITORY@DIGEST` to the output `options`.
# Put the repository that you take relproof from in place of OWNER/relproof, and pin it to a commit.
name: release

on:
  push:
    # Final releases only, since each of them also becomes latest.
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

# Registries cannot write a tag conditionally, so two promotions must not overlap.
concurrency: release

jobs:
  candidate:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    outputs:
      candidate: ${{ steps.names.outputs.image }}@${{ steps.build.outputs.digest }}
      image: ${{ steps.names.outputs.image }}
      version: ${{ steps.names.outputs.version }}
      charts: ${{ steps.names.outputs.charts }}
      options: --revision ${{ github.sha }} --git-repo . --chart app-${{ steps.names.outputs.version }}.tgz
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: names
        run: |
          {
            echo "image=ghcr.io/${GITHUB_REPOSITORY,,}"
            echo "charts=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts/app"
            echo "version=${GITHUB_REF_NAME#v}"
          } >>"$GITHUB_OUTPUT"
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with: &login
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: build
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ steps.names.outputs.image }}:candidate-${{ github.run_id }}
          labels: |
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ steps.names.outputs.version }}
      - run: helm package chart --version "${GITHUB_REF_NAME#v}" --app-version "${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: chart
          path: app-*.tgz

  verify:
    needs: candidate
    runs-on: ubuntu-24.04
    permissions: &reading
      contents: read
      packages: read
      # Only for a policy with `ci` rules.
      actions: read
      checks: read
      pull-requests: read
      statuses: read
    steps:
      - uses: actions/checkout@v5
      - uses: docker/login-action@v3
        with: *login
      - uses: actions/download-artifact@v5
        with:
          name: chart
      - uses: OWNER/relproof@v0.1.0
        with:
          ref: ${{ needs.candidate.outputs.candidate }}
          args: &as-released >-
            --as ${{ needs.candidate.outputs.image }}:${{ needs.candidate.outputs.version }}
            ${{ needs.candidate.outputs.options }}

  prove:
    needs: [candidate, verify]
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions: *reading
    steps:
      - uses: actions/checkout@v5
      - uses: docker/login-action@v3
        with: *login
      - uses: actions/download-artifact@v5
        with:
          name: chart
      - uses: OWNER/relproof@v0.1.0
        with:
          command: prove
          ref: ${{ needs.candidate.outputs.candidate }}
          args: *as-released
          report: ${{ matrix.runner }}.json
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: proof-${{ matrix.runner }}
          path: |
            ${{ matrix.runner }}.json
            relproof-diagnostics

  promote:
    needs: [candidate, prove]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
      # Only for a policy with `ci` rules.
      actions: read
      checks: read
      pull-requests: read
      statuses: read
    steps:
      - uses: actions/checkout@v5
      - uses: docker/login-action@v3
        with: *login
      # Only this run's own artifacts, which is what makes plain JSON trustworthy here.
      - uses: actions/download-artifact@v5
        with:
          pattern: "{chart,proof-*}"
          merge-multiple: true
      - uses: OWNER/relproof@v0.1.0
        with:
          command: promote
          ref: ${{ needs.candidate.outputs.candidate }}
          args: >-
            ${{ needs.candidate.outputs.options }}
            --to ${{ needs.candidate.outputs.image }}:${{ needs.candidate.outputs.version }}
            --to ${{ needs.candidate.outputs.image }}:latest
            --chart-to ${{ needs.candidate.outputs.charts }}
            --evidence ubuntu-24.04.json --evidence ubuntu-24.04-arm.json
