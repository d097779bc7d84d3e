//! One program for all targets. `RELPROOF_FUZZ_TARGET` says which it runs.

#![no_main]

use std::sync::LazyLock;

use relproof::fuzzing::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("RELPROOF_FUZZ_TARGET").unwrap_or_default();
    name.parse().expect("RELPROOF_FUZZ_TARGET names a target")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET.run(bytes));
