//! The tables that the dynamic section points to: strings, and symbol versions.

use super::segments::Segments;
use crate::text::from_name_bytes;

const MOST_RECORDS: usize = 4096;
const LARGEST_BUDGET: u64 = 1 << 20;
/// Nearly every string ends within a short read. Only the others cost a long one.
const STRING_READ_LENGTHS: [u64; 2] = [128, 64 << 10];

/// A number in a record, which is laid out alike for 32 and 64 bits.
#[derive(Clone, Copy)]
struct Field {
    offset: u64,
    width: usize,
}

impl Field {
    const fn u16_at(offset: u64) -> Self {
        Self { offset, width: 2 }
    }

    const fn u32_at(offset: u64) -> Self {
        Self { offset, width: 4 }
    }
}

// `Elf_Verneed`: a library of which versions are needed.
const LIBRARY_NAME: Field = Field::u32_at(4);
const LIBRARY_FIRST_NEED: Field = Field::u32_at(8);
const LIBRARY_NEXT: Field = Field::u32_at(12);

// `Elf_Vernaux`: one version that is needed of a library.
const NEED_FLAGS: Field = Field::u16_at(4);
const NEED_NAME: Field = Field::u32_at(8);
const NEED_NEXT: Field = Field::u32_at(12);
/// The loader carries on without a version that has this flag.
const WEAK_FLAG: u64 = 2;

// `Elf_Verdef`: one version that the file defines.
const DEFINITION_FIRST_LABEL: Field = Field::u32_at(12);
const DEFINITION_NEXT: Field = Field::u32_at(16);

// `Elf_Verdaux`: the first of these holds the name of the defined version.
const LABEL_NAME: Field = Field::u32_at(0);

/// A symbol version that a library must define.
#[derive(Debug)]
pub struct NeededVersion {
    pub library: String,
    pub version: String,
}

/// Each method gives `None` if what it needs was not kept, or the budget has run out.
pub struct Tables<'a> {
    segments: &'a mut Segments,
    strings_address: u64,
    /// Many entries may point at one long string; what is copied out stays in proportion to the
    /// file.
    budget: u64,
}

impl<'a> Tables<'a> {
    pub fn new(segments: &'a mut Segments, strings_address: u64, file_size: u64) -> Self {
        Self {
            segments,
            strings_address,
            budget: file_size.min(LARGEST_BUDGET),
        }
    }

    pub fn string(&mut self, offset: u64) -> Option<String> {
        let address = self.strings_address.checked_add(offset)?;
        for most in STRING_READ_LENGTHS {
            let bytes = self.segments.read_at_address(address, most)?;
            if let Some(length) = memchr::memchr(0, &bytes) {
                // With its terminator, so that an empty string costs something too.
                self.spend(length as u64 + 1)?;
                return Some(from_name_bytes(&bytes[..length]));
            }
        }
        None
    }

    pub fn needed_versions(&mut self, address: u64) -> Option<Vec<NeededVersion>> {
        let mut needed = Vec::new();
        for library in self.records(address, LIBRARY_NEXT)? {
            let first_need = self.address_in(library, LIBRARY_FIRST_NEED)?;
            for need in self.records(first_need, NEED_NEXT)? {
                if self.number_in(need, NEED_FLAGS)? & WEAK_FLAG != 0 {
                    continue;
                }
                needed.push(NeededVersion {
                    library: self.string_in(library, LIBRARY_NAME)?,
                    version: self.string_in(need, NEED_NAME)?,
                });
            }
        }
        Some(needed)
    }

    pub fn defined_versions(&mut self, address: u64) -> Option<Vec<String>> {
        let mut defined = Vec::new();
        for definition in self.records(address, DEFINITION_NEXT)? {
            let label = self.address_in(definition, DEFINITION_FIRST_LABEL)?;
            defined.push(self.string_in(label, LABEL_NAME)?);
        }
        Some(defined)
    }

    /// The addresses of a list of records, each of which holds the distance to the next.
    fn records(&mut self, first: u64, next: Field) -> Option<Vec<u64>> {
        let mut records = Vec::new();
        let mut record = first;
        while records.len() < MOST_RECORDS {
            self.spend(1)?;
            records.push(record);
            match self.number_in(record, next)? {
                0 => return Some(records),
                distance => record = record.checked_add(distance)?,
            }
        }
        None
    }

    fn number_in(&mut self, record: u64, field: Field) -> Option<u64> {
        let address = record.checked_add(field.offset)?;
        let bytes = self.segments.read_at_address(address, field.width as u64)?;
        self.segments.machine.number_at(&bytes, 0, field.width)
    }

    /// For a field that holds a distance from its record.
    fn address_in(&mut self, record: u64, field: Field) -> Option<u64> {
        record.checked_add(self.number_in(record, field)?)
    }

    /// For a field that holds an offset in the table of strings.
    fn string_in(&mut self, record: u64, field: Field) -> Option<String> {
        let offset = self.number_in(record, field)?;
        self.string(offset)
    }

    fn spend(&mut self, amount: u64) -> Option<()> {
        self.budget = self.budget.checked_sub(amount)?;
        Some(())
    }
}
