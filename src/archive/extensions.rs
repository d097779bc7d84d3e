//! PAX records and GNU long names, which come before an entry and override its header.

use std::collections::HashMap;

use super::errors::{bad_sparse_map, malformed};
use super::numbers::decimal;
use super::sparse::SparseRecords;
use crate::fault::Result;

#[derive(Default)]
pub struct Extensions {
    long_name: Option<Vec<u8>>,
    long_link: Option<Vec<u8>>,
    records: HashMap<String, Vec<u8>>,
    /// The offsets and lengths of the first PAX sparse format, whose keys repeat.
    sparse_numbers: Vec<u64>,
}

impl Extensions {
    pub fn set_long_name(&mut self, name: Vec<u8>) {
        self.long_name = Some(until_nul(name));
    }

    pub fn set_long_link(&mut self, target: Vec<u8>) {
        self.long_link = Some(until_nul(target));
    }

    /// Replaces the records of any earlier PAX header, and leaves the long names.
    pub fn set_pax(&mut self, mut body: &[u8]) -> Result<()> {
        self.records.clear();
        self.sparse_numbers.clear();
        while !body.is_empty() {
            let PaxRecord { key, value } =
                PaxRecord::take_from(&mut body).ok_or_else(|| malformed("a bad PAX record"))?;
            if key == "GNU.sparse.offset" || key == "GNU.sparse.numbytes" {
                let number = decimal(value).ok_or_else(bad_sparse_map)?;
                self.sparse_numbers.push(number);
            } else if !value.is_empty() {
                self.records.insert(key, value.to_vec());
            }
        }
        Ok(())
    }

    pub fn path(&self) -> Option<&[u8]> {
        self.record("GNU.sparse.name")
            .or(self.long_name.as_deref())
            .or_else(|| self.record("path"))
    }

    pub fn link_target(&self) -> Option<&[u8]> {
        self.long_link
            .as_deref()
            .or_else(|| self.record("linkpath"))
    }

    pub fn take_capability(&mut self) -> Option<Vec<u8>> {
        self.records.remove("SCHILY.xattr.security.capability")
    }

    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        self.records
            .get(key)
            .map(|value| decimal(value).ok_or_else(|| malformed("a bad PAX number")))
            .transpose()
    }

    pub fn sparse_records(&self) -> Result<SparseRecords> {
        let real_size = self.number("GNU.sparse.realsize")?;
        let older_real_size = self.number("GNU.sparse.size")?;
        Ok(SparseRecords {
            real_size: real_size.or(older_real_size),
            map: self.sparse_map()?,
            has_map_in_data: self.number("GNU.sparse.major")? == Some(1),
        })
    }

    fn sparse_map(&self) -> Result<Option<Vec<u64>>> {
        if let Some(list) = self.records.get("GNU.sparse.map") {
            let numbers: Option<Vec<u64>> = list.split(|byte| *byte == b',').map(decimal).collect();
            return numbers.map(Some).ok_or_else(bad_sparse_map);
        }
        if self.sparse_numbers.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.sparse_numbers.clone()))
    }

    fn record(&self, key: &str) -> Option<&[u8]> {
        self.records.get(key).map(Vec::as_slice)
    }
}

fn until_nul(mut name: Vec<u8>) -> Vec<u8> {
    if let Some(end) = memchr::memchr(0, &name) {
        name.truncate(end);
    }
    name
}

struct PaxRecord<'a> {
    key: String,
    value: &'a [u8],
}

impl<'a> PaxRecord<'a> {
    /// Takes the first record off `body`. It is `LENGTH KEY=VALUE\n`, and only its length says
    /// where it ends: a value may hold any byte.
    fn take_from(body: &mut &'a [u8]) -> Option<Self> {
        let space = body.iter().position(|byte| *byte == b' ')?;
        let length = usize::try_from(decimal(&body[..space])?).ok()?;
        let record = body.split_off(..length)?;
        let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
        let equals = pair.iter().position(|byte| *byte == b'=')?;
        Some(Self {
            key: String::from_utf8_lossy(&pair[..equals]).into_owned(),
            value: &pair[equals + 1..],
        })
    }
}
