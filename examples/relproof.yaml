schema: relproof.policy/v1
image: example.com/app
platforms: [linux/amd64, linux/arm64]
chart:
  reference: chart
  version: "{version}"
checks:
  # These need helm, and this example needs nothing but Rust.
  workload.*: "off"
