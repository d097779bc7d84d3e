//! One pass over a layer, which keeps a few facts about each entry and none of the files.

use std::collections::HashSet;
use std::io::BufRead;
use std::sync::Arc;

use twox_hash::XxHash3_128;

use super::inode::{FileCapabilities, Inode, Kind};
use super::tree::Tree;
use super::unpack::Item;
use crate::archive::{self, Entry, Tar, Unpacked};
use crate::binary::{Allowance, Content};
use crate::fault::Result;
use crate::limits::{Limit, Limits};
use crate::oci::Digest;
use crate::stop::Stop;

/// Names may average this many bytes over the most entries that a layer may have.
const AVERAGE_NAME_LENGTH: u64 = 128;
/// An entry may bring this many folders that the layer does not list, on average.
const AVERAGE_FOLDERS_IMPLIED: u64 = 16;
const WEIGHT_OF_AN_EXCESS_FOLDER: u64 = 400;

#[derive(Debug)]
pub struct Layer {
    /// The digest of the uncompressed bytes.
    pub diff_id: Digest,
    /// Of its files, in bytes.
    pub size: u64,
    /// A path that it lists twice.
    pub repeated: Option<String>,
    /// The first reason why a runtime would refuse to unpack it.
    pub(super) defect: Option<String>,
    pub(super) tree: Tree,
}

impl Layer {
    pub fn read(blob: &mut dyn BufRead, limits: &Limits, stop: &Stop) -> Result<Self> {
        let unpacked = Unpacked::new(blob, Limit::UnpackedSize, limits)?;
        let mut tar = Tar::new(unpacked, limits);
        let mut totals = Totals::default();
        let mut reader = ItemReader::new(limits);
        let mut spellings = Spellings::default();
        let mut tree = Tree::empty();
        let mut defect = None;
        while let Some(entry) = tar.next_entry()? {
            stop.check()?;
            totals.add_size(&entry, limits)?;
            spellings.add(&entry);
            let item = reader.read(entry, &mut tar)?;
            totals.add_item(&item, limits)?;
            defect = defect.or(tree.unpack(item).err());
            totals.check_names(tree.names_written(), limits)?;
        }
        tree.shrink_to_fit();
        Ok(Self {
            diff_id: tar.into_source().drain()?,
            size: totals.size,
            repeated: spellings.first_repeated,
            defect,
            tree,
        })
    }
}

/// Finds a path that is listed twice as tar-split would, to which `/nix` and `./nix` differ.
#[derive(Default)]
struct Spellings {
    hashes: HashSet<u128>,
    first_repeated: Option<String>,
}

impl Spellings {
    fn add(&mut self, entry: &Entry) {
        let seed = entry.is_absolute.into();
        let hash = XxHash3_128::oneshot_with_seed(seed, entry.path.as_bytes());
        if !self.hashes.insert(hash) && self.first_repeated.is_none() {
            self.first_repeated = Some(entry.path.clone());
        }
    }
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

    /// One short line of a tar can imply thousands of folders, in each of hundreds of layers.
    fn check_names(&self, names: u64, limits: &Limits) -> Result<()> {
        let excess = names.saturating_sub(self.items * AVERAGE_FOLDERS_IMPLIED);
        let weight = names.max(excess.saturating_mul(WEIGHT_OF_AN_EXCESS_FOLDER));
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
                hard_link = Some(target);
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
            path: entry.path,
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
