#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| relproof::fuzzing::layer(bytes));
