//! The fields of one tar entry, from its header and the extensions that came before it.

use std::ops::Range;

use tar::{EntryType, Header};

use super::entry::{Entry, Kind, clean};
use super::errors::malformed;
use super::extensions::Extensions;
use super::numbers::header_number;
use crate::fault::Result;
use crate::limits::{Limit, Limits};
use crate::text::from_name_bytes;

/// The permissions, with the set-user-id, set-group-id and sticky bits.
const MODE_BITS: u64 = 0o7777;
const CHECKSUM_FIELD: Range<usize> = 148..156;
/// What the checksum's own field counts as in the sum.
const BLANK_CHECKSUM: &[u8; 8] = b"        ";

/// The entry's `size` is what the archive stores, which for a sparse file is less than the file's.
pub fn decode(header: &Header, mut extensions: Extensions, limits: &Limits) -> Result<Entry> {
    let short_path = header.path_bytes();
    let path = checked_name(extensions.path().unwrap_or(&short_path), limits)?;
    let short_target = header.link_name_bytes().unwrap_or_default();
    let target = checked_name(extensions.link_target().unwrap_or(&short_target), limits)?;
    let kind = kind(header, &path, target)?;

    let fields = header.as_old();
    // Only a regular file has data, whatever size the others state.
    let size = match kind {
        Kind::File => number(&extensions, "size", &fields.size)?,
        _ => 0,
    };
    Ok(Entry {
        path: clean(&path),
        is_absolute: path.starts_with('/'),
        kind,
        size,
        mode: (header_number(&fields.mode)? & MODE_BITS) as u32,
        uid: saturated(number(&extensions, "uid", &fields.uid)?),
        gid: saturated(number(&extensions, "gid", &fields.gid)?),
        capability: extensions.take_capability(),
    })
}

fn checked_name(bytes: &[u8], limits: &Limits) -> Result<String> {
    limits.enforce(Limit::NameLength, bytes.len() as u64, "a name in it")?;
    Ok(from_name_bytes(bytes))
}

fn kind(header: &Header, path: &str, link_target: String) -> Result<Kind> {
    // The oldest format has no type for a folder, and marks one with a final slash.
    let has_no_type = header.as_old().linkflag == [0];
    Ok(match header.entry_type() {
        EntryType::Regular if has_no_type && path.ends_with('/') => Kind::Folder,
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Kind::File,
        EntryType::Directory => Kind::Folder,
        EntryType::Symlink => Kind::Symlink(link_target),
        EntryType::Link => Kind::HardLink(clean(&link_target)),
        EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
        _ => return Err(malformed("an entry of an unknown type")),
    })
}

/// The PAX record under `key`, or else the header's own field.
fn number(extensions: &Extensions, key: &str, field: &[u8]) -> Result<u64> {
    match extensions.number(key)? {
        Some(number) => Ok(number),
        None => header_number(field),
    }
}

fn saturated(id: u64) -> u32 {
    u32::try_from(id).unwrap_or(u32::MAX)
}

/// Some old writers sum the bytes as signed, so either sum will do.
pub fn has_valid_checksum(header: &Header) -> bool {
    let Ok(stated) = header_number(&header.as_old().cksum) else {
        return false;
    };
    let stated = stated.cast_signed();
    stated == sum(header, i64::from) || stated == sum(header, |byte| byte.cast_signed().into())
}

fn sum(header: &Header, value_of: impl Fn(u8) -> i64) -> i64 {
    let bytes = header.as_bytes();
    let before = &bytes[..CHECKSUM_FIELD.start];
    let after = &bytes[CHECKSUM_FIELD.end..];
    let summed = before.iter().chain(BLANK_CHECKSUM).chain(after);
    summed.map(|byte| value_of(*byte)).sum()
}
