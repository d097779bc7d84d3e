//! Names that are safe to give to git.

use crate::fault::{Fault, Result};
use crate::text::clip;

/// git would read each of these as part of a revision, a refspec or a pattern.
const SPECIAL_CHARACTERS: &str = r" ~^:?*[\{";
const LONGEST_SHOWN: usize = 100;

pub fn check_ref_name(name: &str) -> Result<()> {
    let is_special = |c: char| c.is_control() || SPECIAL_CHARACTERS.contains(c);
    if name.is_empty() || name.contains("..") || name.contains(is_special) {
        let name = clip(name, LONGEST_SHOWN);
        let message = format!("`{name}` cannot be the name of a git tag or branch");
        return Err(Fault::unknown(message));
    }
    Ok(())
}
