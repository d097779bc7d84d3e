//! Named byte ranges, from a folder or from a tar file that is never unpacked.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::slice::{Slice, unreadable};
use crate::archive::{self, Compression};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};

/// How many links in a row are followed, which also ends a loop of them.
const MOST_LINKS: usize = 7;

pub enum Files {
    Folder(PathBuf),
    Archive(HashMap<String, Member>),
}

pub enum Member {
    Data(Slice),
    /// The path of another member. `docker save` links a layer that occurs twice.
    Link(String),
}

impl Files {
    pub fn folder(path: &Path) -> Result<Self> {
        if !std::fs::metadata(path).map_err(unreadable)?.is_dir() {
            return Err(Fault::unknown("it is not a folder")
                .remedy("For a tar file, use oci-archive: or docker-archive:."));
        }
        Ok(Self::Folder(path.to_owned()))
    }

    pub fn archive_at(path: &Path, limits: &Limits) -> Result<Self> {
        if path.is_dir() {
            return Err(Fault::unknown("it is a folder").remedy("For an OCI layout, use oci:."));
        }
        Self::archive(File::open(path).map_err(unreadable)?, limits)
    }

    pub fn archive(mut file: File, limits: &Limits) -> Result<Self> {
        if !can_be_read_in_place(&file) {
            file = decompress_to_temporary(file, limits)?;
        }
        file.rewind().map_err(unreadable)?;
        let entries = archive::list(&file, limits)?;
        let file = Arc::new(file);
        let mut members = HashMap::new();
        for (entry, start) in entries {
            let member = match entry.kind {
                archive::Kind::File => Member::Data(Slice::new(file.clone(), start, entry.size)),
                archive::Kind::Symlink(target) => {
                    Member::Link(archive::clean(&format!("{}/../{target}", entry.path)))
                }
                archive::Kind::HardLink(target) => Member::Link(target),
                _ => continue,
            };
            members.insert(entry.path, member);
        }
        Ok(Self::Archive(members))
    }

    /// Writes these paths' contents to a temporary file, end to end.
    pub fn temporary<'a>(contents: impl Iterator<Item = (String, &'a Bytes)>) -> Result<Self> {
        let file = Arc::new(tempfile::tempfile().map_err(Fault::scratch)?);
        let mut members = HashMap::new();
        let mut start = 0;
        for (path, bytes) in contents {
            let size = bytes.len() as u64;
            file.write_all_at(bytes, start).map_err(Fault::scratch)?;
            members.insert(path, Member::Data(Slice::new(file.clone(), start, size)));
            start += size;
        }
        Ok(Self::Archive(members))
    }

    pub fn slice(&self, path: &str) -> Result<Slice> {
        match self {
            Self::Folder(folder) => whole_file(&folder.join(path)),
            Self::Archive(members) => {
                find_member(members, path).ok_or_else(|| Fault::missing("not found in the archive"))
            }
        }
    }

    pub fn read(&self, path: &str, limit: Limit, limits: &Limits) -> Result<Bytes> {
        let mut slice = self.slice(path)?;
        limits.enforce(limit, slice.size(), "it")?;
        slice.take(slice.size())
    }
}

/// A pipe or a compressed file cannot be read at an offset.
fn can_be_read_in_place(file: &File) -> bool {
    let mut magic = [0; 4];
    match file.read_exact_at(&mut magic, 0) {
        Ok(()) => Compression::of(&magic) == Compression::None,
        Err(_) => false,
    }
}

fn decompress_to_temporary(file: File, limits: &Limits) -> Result<File> {
    let mut temporary = tempfile::tempfile().map_err(Fault::scratch)?;
    let mut packed = BufReader::new(file);
    let unpacked = archive::decompress(&mut packed).map_err(unreadable)?;
    // One byte too many shows that the limit is passed.
    let mut bounded = unpacked.take(limits.get(Limit::UnpackedSize).saturating_add(1));
    let size = match io::copy(&mut bounded, &mut temporary) {
        Ok(size) => size,
        Err(error) if error.raw_os_error().is_some() => return Err(Fault::scratch(error)),
        Err(error) => return Err(archive::fault(error)),
    };
    limits.enforce(Limit::UnpackedSize, size, "it")?;
    Ok(temporary)
}

fn whole_file(path: &Path) -> Result<Slice> {
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Fault::broken("it is not a regular file"));
    }
    let file = File::open(path).map_err(unreadable)?;
    Ok(Slice::new(Arc::new(file), 0, metadata.len()))
}

fn find_member(members: &HashMap<String, Member>, path: &str) -> Option<Slice> {
    let mut path = &archive::clean(path);
    for _ in 0..=MOST_LINKS {
        match members.get(path)? {
            Member::Data(slice) => return Some(slice.clone()),
            Member::Link(target) => path = target,
        }
    }
    None
}
