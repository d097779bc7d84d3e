//! One pass over a layer, which keeps a few facts about each entry and none of the files.

use std::io::BufRead;
use std::sync::Arc;

use super::{Inode, Kind};
use crate::archive::{self, Tar, Unpacked};
use crate::binary::Content;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::Digest;
use crate::stop::Stop;

/// For user databases and loader caches, in one layer.
const KEEP_BUDGET: u64 = 16 << 20;
/// Names may average this many bytes over the most entries that a layer may have.
const AVERAGE_NAME: u64 = 128;

#[derive(Debug)]
pub struct Layer {
    /// The digest of the uncompressed bytes.
    pub diff_id: Digest,
    pub(super) items: Vec<Item>,
}

#[derive(Debug)]
pub(super) struct Item {
    pub path: Box<str>,
    pub inode: Inode,
    pub hard_link: Option<Box<str>>,
}

impl Layer {
    pub fn read(blob: &mut dyn BufRead, limits: &Limits, stop: &Stop) -> Result<Self> {
        let mut tar = Tar::new(Unpacked::new(blob, Limit::UnpackedSize, limits)?, limits);
        let (mut items, mut keep_budget, mut total_size, mut name_bytes) =
            (Vec::new(), KEEP_BUDGET, 0u64, 0);
        let text = Arc::new(Content::Text);
        while let Some(entry) = tar.next_entry()? {
            stop.check()?;
            // A header states its size before a byte of it is inflated, and a sparse file's holes are never stored.
            total_size = total_size.saturating_add(entry.size);
            limits
                .check(Limit::UnpackedSize, total_size)
                .map_err(|exceeded| Fault::limit("its unpacked size", exceeded))?;
            let (kind, link) = match entry.kind {
                archive::Kind::File => {
                    let name = entry.path.rsplit('/').next().unwrap_or_default();
                    match Content::read(&mut tar, name, entry.size, &mut keep_budget)? {
                        Content::Text => (Kind::File(text.clone()), None),
                        content => (Kind::File(Arc::new(content)), None),
                    }
                }
                archive::Kind::Folder => (Kind::Folder, None),
                archive::Kind::Symlink(target) => (Kind::Symlink(target.into()), None),
                archive::Kind::HardLink(target) => (Kind::Special, Some(target)),
                archive::Kind::Special => (Kind::Special, None),
            };
            let target = if let Kind::Symlink(target) = &kind {
                target
            } else {
                link.as_deref().unwrap_or_default()
            };
            name_bytes += (entry.path.len() + target.len()) as u64;
            let weight = (items.len() as u64 + 1).max(name_bytes / AVERAGE_NAME);
            limits
                .check(Limit::Entries, weight)
                .map_err(|exceeded| Fault::limit("its list of files", exceeded))?;
            let capabilities = entry
                .capability
                .as_deref()
                .and_then(enforced_capabilities)
                .unwrap_or(0);
            let (mode, uid, gid) = (entry.mode, entry.uid, entry.gid);
            let inode = Inode {
                kind,
                mode,
                uid,
                gid,
                capabilities,
                layer: 0,
                is_implied: false,
            };
            items.push(Item {
                path: entry.path.into(),
                inode,
                hard_link: link.map(Into::into),
            });
        }
        items.shrink_to_fit();
        Ok(Self {
            diff_id: tar.source().drain()?,
            items,
        })
    }
}

/// The permitted set of a `security.capability` attribute whose effective flag is on.
fn enforced_capabilities(attribute: &[u8]) -> Option<u64> {
    let word = |place: usize| {
        Some(u64::from(u32::from_le_bytes(
            attribute.get(4 * place..4 * place + 4)?.try_into().ok()?,
        )))
    };
    (word(0)? & 1 == 1).then_some(word(1)? | word(3).unwrap_or(0) << 32)
}
