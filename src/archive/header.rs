//! The fields of one tar entry, from its header and the records that came before it.

use std::collections::HashMap;

use tar::{EntryType, Header};

use super::{Entry, Kind, clean};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::text::from_name_bytes;

pub fn malformed(what: &str) -> Fault {
    Fault::broken(format!("it is not a valid tar archive: {what}"))
}

/// PAX records, and GNU long names under the PAX keys that mean the same.
#[derive(Default)]
pub struct Extensions {
    records: HashMap<String, Vec<u8>>,
    /// The offsets and lengths of the first PAX sparse format, whose keys repeat.
    sparse_numbers: Vec<u64>,
}

impl Extensions {
    pub fn set_name(&mut self, key: &str, mut name: Vec<u8>) {
        name.truncate(
            name.iter()
                .position(|byte| *byte == 0)
                .unwrap_or(name.len()),
        );
        self.records.insert(key.to_owned(), name);
    }

    /// Each record is `LENGTH KEY=VALUE\n`, and only its length says where it ends: a value may hold any byte.
    pub fn set_pax(&mut self, mut body: &[u8]) -> Result<()> {
        self.records.retain(|key, _| key.starts_with("long "));
        self.sparse_numbers.clear();
        while !body.is_empty() {
            let record = (|| {
                let space = body.iter().position(|byte| *byte == b' ')?;
                let (record, rest) =
                    body.split_at_checked(usize::try_from(decimal(&body[..space])?).ok()?)?;
                let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
                let equals = pair.iter().position(|byte| *byte == b'=')?;
                Some((
                    String::from_utf8_lossy(&pair[..equals]).into_owned(),
                    &pair[equals + 1..],
                    rest,
                ))
            })();
            let (key, value, rest) = record.ok_or_else(|| malformed("a bad PAX record"))?;
            if key == "GNU.sparse.offset" || key == "GNU.sparse.numbytes" {
                self.sparse_numbers
                    .push(decimal(value).ok_or_else(|| malformed("a bad sparse map"))?);
            } else if !value.is_empty() {
                self.records.insert(key, value.to_vec());
            }
            body = rest;
        }
        Ok(())
    }

    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        self.records
            .get(key)
            .map(|value| decimal(value).ok_or_else(|| malformed("a bad PAX number")))
            .transpose()
    }

    /// The sparse map, where the records themselves hold it.
    pub fn sparse_map(&self) -> Result<Option<Vec<u64>>> {
        match self.records.get("GNU.sparse.map") {
            Some(map) => {
                let numbers: Option<Vec<u64>> =
                    map.split(|byte| *byte == b',').map(decimal).collect();
                numbers
                    .map(Some)
                    .ok_or_else(|| malformed("a bad sparse map"))
            }
            None => Ok(Some(self.sparse_numbers.clone()).filter(|numbers| !numbers.is_empty())),
        }
    }

    fn name(&self, keys: &[&str], from_header: &[u8], limits: &Limits) -> Result<String> {
        let bytes = keys
            .iter()
            .find_map(|key| self.records.get(*key))
            .map_or(from_header, Vec::as_slice);
        limits
            .check(Limit::NameLength, bytes.len() as u64)
            .map_err(|exceeded| Fault::limit("a name in it", exceeded))?;
        Ok(from_name_bytes(bytes))
    }

    /// `size` is what the archive stores, which for a sparse file is less than the file's.
    pub fn entry(mut self, header: &Header, limits: &Limits) -> Result<Entry> {
        let path = self.name(
            &["GNU.sparse.name", "long name", "path"],
            &header.path_bytes(),
            limits,
        )?;
        let link = self.name(
            &["long link", "linkpath"],
            &header.link_name_bytes().unwrap_or_default(),
            limits,
        )?;
        let old = header.as_old();
        let kind = match header.entry_type() {
            EntryType::Regular if old.linkflag == [0] && path.ends_with('/') => Kind::Folder,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Kind::File,
            EntryType::Directory => Kind::Folder,
            EntryType::Symlink => Kind::Symlink(link),
            EntryType::Link => Kind::HardLink(clean(&link)),
            EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
            _ => return Err(malformed("an entry of an unknown type")),
        };
        let id = |key: &str, field: &[u8]| {
            Ok(
                u32::try_from(self.number(key)?.map_or_else(|| numeric(field), Ok)?)
                    .unwrap_or(u32::MAX),
            )
        };
        Ok(Entry {
            path: clean(&path),
            // Only a regular file has data, whatever size the others state.
            size: if kind == Kind::File {
                self.number("size")?
                    .map_or_else(|| numeric(&old.size), Ok)?
            } else {
                0
            },
            kind,
            mode: (numeric(&old.mode)? & 0o7777) as u32,
            uid: id("uid", &old.uid)?,
            gid: id("gid", &old.gid)?,
            capability: self.records.remove("SCHILY.xattr.security.capability"),
        })
    }
}

pub fn decimal(digits: &[u8]) -> Option<u64> {
    std::str::from_utf8(digits).ok()?.parse().ok()
}

/// Octal or base 256. A blank field is zero, as some builders leave it and runtimes accept.
pub fn numeric(field: &[u8]) -> Result<u64> {
    let value = match field {
        [first @ 0x80..=0xff, rest @ ..] => rest
            .iter()
            .try_fold(u64::from(first & 0x7f), |value, byte| {
                Some(value.checked_mul(256)? | u64::from(*byte))
            }),
        _ => std::str::from_utf8(field).ok().and_then(|text| {
            match text.trim_matches([' ', '\0']).split('\0').next() {
                Some("") | None => Some(0),
                Some(digits) => u64::from_str_radix(digits, 8).ok(),
            }
        }),
    };
    value.ok_or_else(|| malformed("a bad number in a header"))
}

pub fn has_valid_checksum(header: &Header) -> bool {
    let bytes = header.as_bytes();
    let summed = bytes[..148].iter().chain(&[b' '; 8]).chain(&bytes[156..]);
    let unsigned: i64 = summed.clone().map(|byte| i64::from(*byte)).sum();
    let signed = || {
        summed
            .map(|byte| i64::from(byte.cast_signed()))
            .sum::<i64>()
    };
    numeric(&header.as_old().cksum)
        .is_ok_and(|stated| stated.cast_signed() == unsigned || stated.cast_signed() == signed())
}
