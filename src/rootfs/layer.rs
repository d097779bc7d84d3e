//! One pass over a layer, which keeps a few facts about each entry and none of the files.

use std::io::BufRead;
use std::sync::Arc;

use itertools::Itertools;

use super::inode::{FileCapabilities, Inode, Kind};
use crate::archive::{self, Entry, Tar, Unpacked};
use crate::binary::{Allowance, Content};
use crate::fault::Result;
use crate::limits::{Limit, Limits};
use crate::oci::Digest;
use crate::stop::Stop;

/// Names may average this many bytes over the most entries that a layer may have.
const AVERAGE_NAME_LENGTH: u64 = 128;

#[derive(Debug)]
pub struct Layer {
    /// The digest of the uncompressed bytes.
    pub diff_id: Digest,
    /// Of its files, in bytes.
    pub size: u64,
    /// A path that it lists twice.
    pub repeated: Option<String>,
    pub(super) items: Vec<Item>,
}

/// What is kept of one entry.
#[derive(Debug)]
pub(super) struct Item {
    pub path: Box<str>,
    is_absolute: bool,
    /// Its `layer` is set when it is stacked, since images may share a layer at different places.
    pub inode: Inode,
    /// The path that it is a hard link to.
    pub hard_link: Option<Box<str>>,
}

impl Layer {
    pub fn read(blob: &mut dyn BufRead, limits: &Limits, stop: &Stop) -> Result<Self> {
        let unpacked = Unpacked::new(blob, Limit::UnpackedSize, limits)?;
        let mut tar = Tar::new(unpacked, limits);
        let mut totals = Totals::default();
        let mut reader = ItemReader::new(limits);
        let mut items = Vec::new();
        while let Some(entry) = tar.next_entry()? {
            stop.check()?;
            totals.add_size(&entry, limits)?;
            let item = reader.read(entry, &mut tar)?;
            totals.add_item(&item, limits)?;
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Self {
            diff_id: tar.source().drain()?,
            size: totals.size,
            repeated: first_repeated(&items),
            items,
        })
    }
}

/// As tar-split tells, to which `/nix` and `./nix` differ.
fn first_repeated(items: &[Item]) -> Option<String> {
    let mut repeats = items
        .iter()
        .duplicates_by(|item| (item.is_absolute, &item.path));
    repeats.next().map(|item| item.path.to_string())
}

impl Item {
    /// Empty for what is neither a symbolic link nor a hard link.
    fn link_target(&self) -> &str {
        match &self.inode.kind {
            Kind::Symlink(target) => target,
            _ => self.hard_link.as_deref().unwrap_or_default(),
        }
    }
}

/// How much of its limits a layer has used.
#[derive(Default)]
struct Totals {
    size: u64,
    items: u64,
    name_bytes: u64,
}

impl Totals {
    /// A header states its size before a byte of it is inflated, and a sparse file's holes are
    /// never stored. So this catches what counting the inflated bytes would catch late, or never.
    fn add_size(&mut self, entry: &Entry, limits: &Limits) -> Result<()> {
        self.size = self.size.saturating_add(entry.size);
        limits.enforce(Limit::UnpackedSize, self.size, "its unpacked size")
    }

    fn add_item(&mut self, item: &Item, limits: &Limits) -> Result<()> {
        self.items += 1;
        self.name_bytes += (item.path.len() + item.link_target().len()) as u64;
        let weight = self.items.max(self.name_bytes / AVERAGE_NAME_LENGTH);
        limits.enforce(Limit::Entries, weight, "its list of files")
    }
}

struct ItemReader {
    allowance: Allowance,
    /// Most files are text, and they all share this one allocation.
    text: Arc<Content>,
}

impl ItemReader {
    fn new(limits: &Limits) -> Self {
        Self {
            allowance: Allowance::of_layer(limits),
            text: Arc::new(Content::Text),
        }
    }

    fn read(&mut self, entry: Entry, data: &mut impl BufRead) -> Result<Item> {
        let mut hard_link = None;
        let kind = match entry.kind {
            archive::Kind::File => Kind::File(self.read_content(&entry, data)?),
            archive::Kind::Folder => Kind::Folder,
            archive::Kind::Symlink(target) => Kind::Symlink(target.into()),
            archive::Kind::HardLink(target) => {
                hard_link = Some(target.into());
                Kind::Special
            }
            archive::Kind::Special => Kind::Special,
        };
        let capabilities = entry
            .capability
            .as_deref()
            .and_then(FileCapabilities::parse);
        let inode = Inode {
            kind,
            mode: entry.mode,
            uid: entry.uid,
            gid: entry.gid,
            capabilities: capabilities.unwrap_or_default(),
            layer: 0,
            is_implied: false,
        };
        Ok(Item {
            path: entry.path.into(),
            is_absolute: entry.is_absolute,
            inode,
            hard_link,
        })
    }

    fn read_content(&mut self, entry: &Entry, data: &mut impl BufRead) -> Result<Arc<Content>> {
        let content = Content::read(data, &entry.path, entry.size, &mut self.allowance)?;
        Ok(match content {
            Content::Text => self.text.clone(),
            other => Arc::new(other),
        })
    }
}
