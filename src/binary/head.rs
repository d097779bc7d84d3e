//! The start of a file, which is read only as far as it is needed.

use std::io::Read;

use crate::archive;
use crate::fault::Result;

/// Reads on from `rest` until `head` is `length` long, or the file ends.
pub fn extend_head(head: &mut Vec<u8>, rest: &mut impl Read, length: u64) -> Result<()> {
    let missing = length.saturating_sub(head.len() as u64);
    rest.take(missing)
        .read_to_end(head)
        .map_err(archive::fault)?;
    Ok(())
}
