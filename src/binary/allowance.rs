//! How much of a layer's files is kept whole.

use crate::limits::{Limit, Limits};

/// Of user databases and loader caches, in one layer.
const CONFIGURATION_BYTES: u64 = 16 << 20;
/// A layer's scripts may together be this many times as long as one.
const LONGEST_SCRIPTS_IN_A_LAYER: u64 = 64;

/// What is left of it. Scripts have their own share, so that they never crowd out `/etc/passwd`.
pub struct Allowance {
    configuration: u64,
    scripts: u64,
    longest_script: u64,
}

impl Allowance {
    pub fn of_layer(limits: &Limits) -> Self {
        let longest_script = limits.get(Limit::ScriptSize);
        Self {
            configuration: CONFIGURATION_BYTES,
            scripts: longest_script.saturating_mul(LONGEST_SCRIPTS_IN_A_LAYER),
            longest_script,
        }
    }

    pub(super) fn admit_configuration(&mut self, size: u64) -> bool {
        take(&mut self.configuration, size)
    }

    pub(super) fn admit_script(&mut self, size: u64) -> bool {
        size <= self.longest_script && take(&mut self.scripts, size)
    }
}

fn take(left: &mut u64, size: u64) -> bool {
    let fits = size <= *left;
    if fits {
        *left -= size;
    }
    fits
}
