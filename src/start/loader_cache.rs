//! `/etc/ld.so.cache`, in its current format and the one before.

use crate::binary::Machine;
use crate::text::from_name_bytes;

const CURRENT: &[u8] = b"glibc-ld.so.cache1.1";
const OLD: &[u8] = b"ld.so-1.7.0";

/// The paths that the cache lists for a library's name.
pub fn paths(cache: &[u8], name: &str, machine: Machine) -> Vec<String> {
    // A cache may hold both formats, the old one first.
    let (cache, count_at, header, entry_size) = match memchr::memmem::find(cache, CURRENT) {
        Some(start) => (&cache[start..], 20, 48, 24),
        None if cache.starts_with(OLD) => (cache, 12, 16, 12),
        None => return Vec::new(),
    };
    let count = machine.number_at(cache, count_at, 4).unwrap_or(0) as usize;
    let strings = if cache.starts_with(OLD) {
        header + count * entry_size
    } else {
        0
    };
    let string = |entry: &[u8], field: usize| {
        let rest = cache.get(strings + machine.number_at(entry, field, 4)? as usize..)?;
        Some(&rest[..memchr::memchr(0, &rest[..rest.len().min(4096)])?])
    };
    let entries = cache
        .get(header..)
        .unwrap_or_default()
        .chunks_exact(entry_size)
        .take(count);
    let named = entries.filter(|entry| string(entry, 4) == Some(name.as_bytes()));
    named
        .filter_map(|entry| string(entry, 8))
        .take(64)
        .map(from_name_bytes)
        .collect()
}
