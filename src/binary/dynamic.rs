//! The dynamic section: what a file needs, what it provides and where it says to look.

use goblin::elf::dynamic as tag;
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD};

use super::elf::Loaded;
use crate::text::from_name_bytes;

const MOST_ENTRIES: u64 = 4096;
const WEAK: u64 = 2;

#[derive(Debug, Default)]
pub struct Dynamic {
    pub needed: Vec<String>,
    pub soname: Option<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub skips_default_folders: bool,
    /// A library's name and a symbol version that it must define.
    pub needed_versions: Vec<(String, String)>,
    pub defined_versions: Vec<String>,
    /// For glibc's loader: the folders compiled into it, which differ between distributions.
    pub default_folders: Vec<String>,
}

struct Tables<'a> {
    file: &'a mut Loaded,
    strings: u64,
    /// Many entries may point at one long string; what is copied out stays in proportion to the file.
    budget: u64,
}

impl Dynamic {
    /// Empty for a static program, and `None` if a table could not be read.
    pub(super) fn read(file: &mut Loaded, size: u64) -> Option<Self> {
        let Some(segment) = file
            .of_type(PT_DYNAMIC)
            .next()
            .filter(|segment| segment.p_filesz > 0)
            .cloned()
        else {
            return Some(Self::default());
        };
        let (machine, bytes) = (
            file.machine,
            file.capture
                .read(segment.p_offset, segment.p_filesz.min(64 << 10))?,
        );
        let width = if machine.is_64_bit { 8 } else { 4 };
        let entries: Vec<(u64, u64)> = bytes
            .chunks_exact(2 * width)
            .filter_map(|entry| {
                machine
                    .number_at(entry, 0, width)
                    .zip(machine.number_at(entry, width, width))
            })
            .take_while(|(kind, _)| *kind != tag::DT_NULL)
            .collect();
        let all = |wanted: u64| {
            entries
                .iter()
                .filter(move |(kind, _)| *kind == wanted)
                .map(|(_, value)| *value)
        };
        let one = |wanted: u64| all(wanted).next_back();
        let mut tables = Tables {
            file,
            strings: one(tag::DT_STRTAB).unwrap_or(0),
            budget: size.min(1 << 20),
        };
        let mut text =
            |wanted: u64| one(wanted).map_or(Some(None), |offset| tables.string(offset).map(Some));
        let (soname, rpath, runpath) = (
            text(tag::DT_SONAME)?,
            text(tag::DT_RPATH)?,
            text(tag::DT_RUNPATH)?,
        );
        let mut dynamic = Self {
            needed: all(tag::DT_NEEDED)
                .map(|offset| tables.string(offset))
                .collect::<Option<_>>()?,
            soname,
            rpath,
            runpath,
            skips_default_folders: one(tag::DT_FLAGS_1)
                .is_some_and(|flags| flags & tag::DF_1_NODEFLIB != 0),
            needed_versions: one(tag::DT_VERNEED)
                .map_or(Some(Vec::new()), |at| tables.needed_versions(at))?,
            defined_versions: one(tag::DT_VERDEF)
                .map_or(Some(Vec::new()), |at| tables.defined_versions(at))?,
            default_folders: Vec::new(),
        };
        if dynamic.is_glibc_loader() {
            dynamic.default_folders = default_folders(file);
        }
        Some(dynamic)
    }

    pub fn is_glibc_loader(&self) -> bool {
        self.needed.is_empty()
            && self
                .soname
                .as_ref()
                .is_some_and(|name| name.starts_with("ld"))
            && self
                .defined_versions
                .iter()
                .any(|version| version == "GLIBC_PRIVATE")
    }
}

impl Tables<'_> {
    fn string(&mut self, offset: u64) -> Option<String> {
        let address = self.strings.checked_add(offset)?;
        let (bytes, length) = [128, 64 << 10].into_iter().find_map(|most| {
            let bytes = self.file.at_address(address, most)?;
            memchr::memchr(0, &bytes).map(|length| (bytes, length))
        })?;
        self.spend(length as u64)?;
        Some(from_name_bytes(&bytes[..length]))
    }

    fn spend(&mut self, bytes: u64) -> Option<()> {
        self.budget
            .checked_sub(bytes + 1)
            .map(|left| self.budget = left)
    }

    fn field(&mut self, record: u64, offset: u64, width: usize) -> Option<u64> {
        let bytes = self
            .file
            .at_address(record.checked_add(offset)?, width as u64)?;
        self.file.machine.number_at(&bytes, 0, width)
    }

    /// The addresses of a list of records, each of which holds the distance to the next at `link`.
    fn chain(&mut self, first: u64, link: u64) -> Option<Vec<u64>> {
        let mut records = vec![first];
        for _ in 0..MOST_ENTRIES {
            self.spend(0)?;
            let last = *records.last()?;
            match self.field(last, link, 4)? {
                0 => return Some(records),
                distance => records.push(last.checked_add(distance)?),
            }
        }
        None
    }

    fn string_in(&mut self, record: u64, offset: u64) -> Option<String> {
        self.field(record, offset, 4)
            .and_then(|name| self.string(name))
    }

    fn needed_versions(&mut self, first: u64) -> Option<Vec<(String, String)>> {
        let mut needed = Vec::new();
        for library in self.chain(first, 12)? {
            let first_version = library.checked_add(self.field(library, 8, 4)?)?;
            for version in self.chain(first_version, 12)? {
                if self.field(version, 4, 2)? & WEAK == 0 {
                    needed.push((self.string_in(library, 4)?, self.string_in(version, 8)?));
                }
            }
        }
        Some(needed)
    }

    fn defined_versions(&mut self, first: u64) -> Option<Vec<String>> {
        let name = |tables: &mut Self, version: u64| {
            let first_name = version.checked_add(tables.field(version, 12, 4)?)?;
            tables.string_in(first_name, 0)
        };
        self.chain(first, 16)?
            .into_iter()
            .map(|version| name(self, version))
            .collect()
    }
}

/// They are the loader's only strings that both start and end with a slash and name a `lib` folder.
fn default_folders(loader: &mut Loaded) -> Vec<String> {
    let constants: Vec<_> = loader
        .of_type(PT_LOAD)
        .filter(|segment| !segment.is_write())
        .take(8)
        .cloned()
        .collect();
    let mut folders = Vec::new();
    for segment in constants {
        let bytes = loader
            .capture
            .read(segment.p_offset, segment.p_filesz.min(1 << 20))
            .unwrap_or_default();
        let strings = bytes
            .split(|byte| !byte.is_ascii_graphic())
            .filter_map(|string| std::str::from_utf8(string).ok());
        let paths = strings.filter_map(|string| string[string.find('/')?..].strip_suffix('/'));
        folders.extend(
            paths
                .filter(|path| path.contains("/lib") && !path.contains(':'))
                .take(16)
                .map(str::to_owned),
        );
    }
    folders
}
