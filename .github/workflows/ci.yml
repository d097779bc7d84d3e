name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo check --locked
      - run: shellcheck action/*.sh benches/*.sh fuzz/run fuzz/seed .ci/run
      - run: cargo test --locked
      - run: sudo apt-get update && sudo apt-get install -y autoconf automake libtool musl-tools nasm
      - name: The inflater and the allocator of the released binaries
        run: |
          rustup target add x86_64-unknown-linux-musl
          CC=musl-gcc cargo test --locked --target x86_64-unknown-linux-musl --features isal -- \
            archive:: limits:: sources:: transport::

  # The integration tests compile Linux programs, so they are left out.
  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo check --locked --all-targets
      - run: cargo test --locked --lib
      - name: The README's examples
        run: |
          cargo run --locked -q -- verify oci-archive:examples/sound/image.tar:0.2.8 --policy examples/relproof.yaml
          status=0
          cargo run --locked -q -- verify oci-archive:examples/incident/image.tar:0.2.8 \
            --dockerfile examples/incident/Dockerfile || status=$?
          test "$status" = 1
      - name: The action's installer, with macOS's bash and the tools' real downloads
        run: /bin/bash action/install.sh

  real-tools:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install -y docker-registry skopeo buildah musl-tools qemu-user-static
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: >-
            kubernetes-kind kubernetes-client kubernetes-helm crane oras cosign=3.0 go actionlint python pip
      - shell: bash -el {0}
        run: |
          pip install junitparser in-toto-attestation
          micromamba create -y -p "$RUNNER_TEMP/cosign-2" -c conda-forge cosign=2.6
          export RELPROOF_COSIGN_2=$RUNNER_TEMP/cosign-2/bin/cosign
          actionlint .github/workflows/*.yml examples/workflows/*.yml
          cargo test --locked -- --ignored --test-threads 2
