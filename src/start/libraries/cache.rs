//! `/etc/ld.so.cache`, in its current format and the one before.
//!
//! Each is a header, a table of entries, and then the strings that the entries point to.

use crate::binary::Machine;
use crate::text::from_name_bytes;

const LONGEST_STRING: usize = 4096;
// Where an entry of either format holds the offsets of its strings.
const ENTRY_NAME_AT: usize = 4;
const ENTRY_PATH_AT: usize = 8;

struct Format {
    magic: &'static [u8],
    /// Where the header holds the number of entries.
    count_at: usize,
    header_length: usize,
    entry_length: usize,
    /// The offsets of strings count from the end of the table, and not from the magic.
    offsets_follow_table: bool,
}

const CURRENT: Format = Format {
    magic: b"glibc-ld.so.cache1.1",
    count_at: 20,
    header_length: 48,
    entry_length: 24,
    offsets_follow_table: false,
};
const OLD: Format = Format {
    magic: b"ld.so-1.7.0",
    count_at: 12,
    header_length: 16,
    entry_length: 12,
    offsets_follow_table: true,
};

/// The paths that the cache lists for a library's name.
pub fn paths(file: &[u8], name: &str, machine: Machine) -> impl Iterator<Item = String> {
    let cache = Cache::open(file, machine);
    let entries = cache.as_ref().map(Cache::entries).into_iter().flatten();
    entries.filter_map(move |entry| {
        let cache = cache.as_ref()?;
        if cache.string(entry, ENTRY_NAME_AT)? != name.as_bytes() {
            return None;
        }
        cache.string(entry, ENTRY_PATH_AT).map(from_name_bytes)
    })
}

struct Cache<'a> {
    /// From the magic on.
    bytes: &'a [u8],
    format: Format,
    count: usize,
    /// The cache is in its byte order.
    machine: Machine,
}

impl<'a> Cache<'a> {
    fn open(file: &'a [u8], machine: Machine) -> Option<Self> {
        // A file may hold both formats, the old one first.
        let (bytes, format) = match memchr::memmem::find(file, CURRENT.magic) {
            Some(start) => (&file[start..], CURRENT),
            None if file.starts_with(OLD.magic) => (file, OLD),
            None => return None,
        };
        Some(Self {
            bytes,
            count: machine.u32_at(bytes, format.count_at)? as usize,
            format,
            machine,
        })
    }

    fn entries(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let table = self.bytes.get(self.format.header_length..);
        let entries = table.unwrap_or_default();
        entries
            .chunks_exact(self.format.entry_length)
            .take(self.count)
    }

    /// The string whose offset an entry holds at `field`.
    fn string(&self, entry: &[u8], field: usize) -> Option<&'a [u8]> {
        let mut start = self.machine.u32_at(entry, field)? as usize;
        if self.format.offsets_follow_table {
            start += self.format.header_length + self.count * self.format.entry_length;
        }
        let rest = self.bytes.get(start..)?;
        let length = memchr::memchr(0, &rest[..rest.len().min(LONGEST_STRING)])?;
        Some(&rest[..length])
    }
}
