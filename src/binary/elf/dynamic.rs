//! The dynamic section: what a file needs, what it provides and where it says to look.

use goblin::elf::dynamic::{
    DF_1_NODEFLIB, DT_FLAGS_1, DT_NEEDED, DT_NULL, DT_RPATH, DT_RUNPATH, DT_SONAME, DT_STRTAB,
    DT_VERDEF, DT_VERNEED,
};
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD, ProgramHeader};

use super::segments::{LONGEST_SMALL_SEGMENT, Segments};
use super::tables::{NeededVersion, Tables};
use crate::binary::machine::Machine;

#[derive(Debug, Default)]
pub struct Dynamic {
    pub needed: Vec<String>,
    pub soname: Option<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub skips_default_folders: bool,
    /// Those of one library stand together.
    pub needed_versions: Vec<NeededVersion>,
    pub defined_versions: Vec<String>,
    /// For glibc's loader: the folders compiled into it, which differ between distributions.
    pub default_folders: Vec<String>,
    /// Likewise the paths of its cache and its list of preloads, which Nix moves.
    pub cache: Option<String>,
    pub preloads: Option<String>,
}

impl Dynamic {
    /// Empty for a static program, and `None` if a table could not be read.
    pub(super) fn read(segments: &mut Segments, file_size: u64) -> Option<Self> {
        let segment = match segments.first_of_type(PT_DYNAMIC) {
            Some(segment) if segment.p_filesz > 0 => segment,
            _ => return Some(Self::default()),
        };
        let section = segments.read(&segment, LONGEST_SMALL_SEGMENT)?;
        let entries = Entries::parse(&section, segments.machine);
        let is_cut_short = segment.p_filesz > section.len() as u64 && !entries.are_closed;
        if is_cut_short {
            return None;
        }
        let strings_address = entries.last(DT_STRTAB).unwrap_or(0);
        let mut tables = Tables::new(segments, strings_address, file_size);
        let mut dynamic = Self::look_up(&entries, &mut tables)?;
        if dynamic.is_glibc_loader() {
            dynamic.read_loaders_paths(segments);
        }
        Some(dynamic)
    }

    /// Follows each entry into the table that it points to.
    fn look_up(entries: &Entries, tables: &mut Tables) -> Option<Self> {
        let mut dynamic = Self::default();
        for offset in entries.all(DT_NEEDED) {
            dynamic.needed.push(tables.string(offset)?);
        }
        if let Some(offset) = entries.last(DT_SONAME) {
            dynamic.soname = Some(tables.string(offset)?);
        }
        if let Some(offset) = entries.last(DT_RPATH) {
            dynamic.rpath = Some(tables.string(offset)?);
        }
        if let Some(offset) = entries.last(DT_RUNPATH) {
            dynamic.runpath = Some(tables.string(offset)?);
        }
        if let Some(flags) = entries.last(DT_FLAGS_1) {
            dynamic.skips_default_folders = flags & DF_1_NODEFLIB != 0;
        }
        if let Some(address) = entries.last(DT_VERNEED) {
            dynamic.needed_versions = tables.needed_versions(address)?;
        }
        if let Some(address) = entries.last(DT_VERDEF) {
            dynamic.defined_versions = tables.defined_versions(address)?;
        }
        Some(dynamic)
    }

    fn read_loaders_paths(&mut self, loader: &mut Segments) {
        const MOST_FOLDERS: usize = 16;

        let paths = paths_among_constants(loader);
        let ending_in = |end: &str| paths.iter().find(|path| path.ends_with(end)).cloned();
        self.cache = ending_in("/ld.so.cache");
        self.preloads = ending_in(".so.preload");
        let folders = paths.iter().filter_map(|path| as_default_folder(path));
        self.default_folders = folders.take(MOST_FOLDERS).map(str::to_owned).collect();
    }

    pub fn is_glibc_loader(&self) -> bool {
        let soname = self.soname.as_deref().unwrap_or_default();
        let mut versions = self.defined_versions.iter();
        self.needed.is_empty()
            && soname.starts_with("ld")
            && versions.any(|version| version == "GLIBC_PRIVATE")
    }
}

struct Entry {
    tag: u64,
    value: u64,
}

struct Entries {
    list: Vec<Entry>,
    /// The entry that ends them was read.
    are_closed: bool,
}

impl Entries {
    fn parse(section: &[u8], machine: Machine) -> Self {
        let word_size = if machine.is_64_bit { 8 } else { 4 };
        let parse_entry = |bytes: &[u8]| {
            Some(Entry {
                tag: machine.number_at(bytes, 0, word_size)?,
                value: machine.number_at(bytes, word_size, word_size)?,
            })
        };
        let entries = section.chunks_exact(2 * word_size).filter_map(parse_entry);
        Self {
            are_closed: entries.clone().any(|entry| entry.tag == DT_NULL),
            list: entries.take_while(|entry| entry.tag != DT_NULL).collect(),
        }
    }

    fn all(&self, tag: u64) -> impl DoubleEndedIterator<Item = u64> {
        let tagged = self.list.iter().filter(move |entry| entry.tag == tag);
        tagged.map(|entry| entry.value)
    }

    /// Where a tag that should come once is repeated, the loader goes by the last.
    fn last(&self, tag: u64) -> Option<u64> {
        self.all(tag).next_back()
    }
}

fn paths_among_constants(loader: &mut Segments) -> Vec<String> {
    const MOST_SEGMENTS: usize = 8;
    const MOST_BYTES_OF_EACH: u64 = 1 << 20;

    let read_only: Vec<ProgramHeader> = loader
        .of_type(PT_LOAD)
        .filter(|segment| !segment.is_write())
        .take(MOST_SEGMENTS)
        .cloned()
        .collect();
    let mut paths = Vec::new();
    for segment in read_only {
        let Some(bytes) = loader.read(&segment, MOST_BYTES_OF_EACH) else {
            continue;
        };
        let strings = bytes.split(|byte| !byte.is_ascii_graphic());
        paths.extend(strings.filter_map(path_in).map(str::to_owned));
    }
    paths
}

/// Bytes before the first slash belong to some other constant.
fn path_in(string: &[u8]) -> Option<&str> {
    let string = std::str::from_utf8(string).ok()?;
    Some(&string[string.find('/')?..])
}

/// They are the loader's only strings that both start and end with a slash and name a `lib` folder.
fn as_default_folder(path: &str) -> Option<&str> {
    let folder = path.strip_suffix('/')?;
    let is_library_folder = folder.contains("/lib") && !folder.contains(':');
    is_library_folder.then_some(folder)
}
