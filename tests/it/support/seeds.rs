//! Which trials a random test makes.

use std::ops::Range;

/// Those of `RELPROOF_SEEDS=FIRST..END`, if it is set.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(chosen) = std::env::var("RELPROOF_SEEDS") else {
        return usual;
    };
    let (first, end) = chosen.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}
