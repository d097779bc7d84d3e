name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

jobs:
  binaries:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The action looks for the release under the version in Cargo.toml.
      - run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y autoconf automake libtool musl-tools nasm
      - if: runner.os == 'macOS'
        run: brew install autoconf automake libtool nasm
      - run: action/release.sh archive dist
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.runner }}
          path: dist

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # For the provenance.
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          merge-multiple: true
          path: dist
      - run: action/release.sh lists dist
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/*
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build the image into a layout, and let relproof give it its tags
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,} version=${GITHUB_REF_NAME#v}
          docker buildx build --platform linux/amd64,linux/arm64 --output type=oci,tar=false,dest=layout \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --label "org.opencontainers.image.version=$version" .
          printf 'schema: relproof.policy/v1\nimage: %s\ngit: {annotated: true}\n' "$image" >release-policy.yaml
          tar -xzf dist/relproof-x86_64-unknown-linux-musl.tar.gz relproof
          ./relproof promote oci:layout --to "$image:$version" "$image:latest" --format github \
            --policy release-policy.yaml --require-platform linux/amd64,linux/arm64 \
            --revision "$GITHUB_SHA" --git-repo . --git-branch main --dockerfile Dockerfile
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
