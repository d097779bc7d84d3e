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
        include:
          - {runner: ubuntu-24.04, arch: amd64, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, arch: arm64, target: aarch64-unknown-linux-musl}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      ARCH: ${{ matrix.arch }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          rustup target add "$TARGET"
          CC=musl-gcc cargo build --locked --release --target "$TARGET"
          install -D "target/$TARGET/release/relproof" "dist/relproof-linux-$ARCH"
          test "$("dist/relproof-linux-$ARCH" --version)" = "relproof ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.arch }}
          path: dist

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          merge-multiple: true
          path: dist
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build the image into a layout, and let relproof give it its tags
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,} version=${GITHUB_REF_NAME#v}
          docker buildx build --platform linux/amd64,linux/arm64 --file Dockerfile --output type=oci,tar=false,dest=layout \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --label "org.opencontainers.image.version=$version" dist
          printf 'schema: relproof.policy/v1\nimage: %s\ngit: {annotated: true}\n' "$image" >release-policy.yaml
          chmod +x dist/relproof-linux-amd64
          dist/relproof-linux-amd64 promote oci:layout --to "$image:$version" "$image:latest" --format github \
            --policy release-policy.yaml --require-platform linux/amd64,linux/arm64 \
            --revision "$GITHUB_SHA" --git-repo . --git-branch main --dockerfile Dockerfile
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum relproof-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
