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
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo check --locked
      - run: shellcheck action/*.sh benches/*.sh .ci/run
      - run: cargo test --locked

  real-tools:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install -y docker-registry skopeo musl-tools qemu-user-static
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: >-
            kubernetes-kind kubernetes-client kubernetes-helm crane oras cosign=3.0 go actionlint python pip
      - shell: bash -el {0}
        run: |
          pip install junitparser in-toto-attestation
          actionlint .github/workflows/*.yml examples/workflows/*.yml
          cargo test --locked -- --ignored --test-threads 2
