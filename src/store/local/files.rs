//! Named byte ranges, from a folder or from a tar file that is never unpacked.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use crate::archive::{self, Compression};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::stop::blocking;

const CHUNK: u64 = 256 << 10;

pub enum Files {
    Folder(PathBuf),
    Archive {
        file: Arc<File>,
        members: HashMap<String, Member>,
    },
}

pub enum Member {
    Data {
        start: u64,
        size: u64,
    },
    /// `docker save` links a layer that occurs twice.
    Link(String),
}

impl Files {
    pub fn folder(path: &Path) -> Result<Self> {
        match std::fs::metadata(path).map_err(unreadable)? {
            metadata if metadata.is_dir() => Ok(Self::Folder(path.to_owned())),
            _ => Err(Fault::unknown("it is not a folder")
                .remedy("For a tar file, use oci-archive: or docker-archive:.")),
        }
    }

    pub fn archive_at(path: &Path, limits: &Limits) -> Result<Self> {
        if path.is_dir() {
            return Err(Fault::unknown("it is a folder").remedy("For an OCI layout, use oci:."));
        }
        Self::archive(File::open(path).map_err(unreadable)?, limits)
    }

    pub fn archive(mut file: File, limits: &Limits) -> Result<Self> {
        let mut magic = [0; 4];
        // A pipe or a compressed file cannot be read at an offset, so its tar goes to a temporary file first.
        if file.read_exact_at(&mut magic, 0).is_err()
            || Compression::of(&magic) != Compression::None
        {
            let mut plain = tempfile::tempfile().map_err(Fault::scratch)?;
            let mut packed = BufReader::new(file);
            let most = limits.get(Limit::UnpackedSize);
            let mut unpacked = archive::decompress(&mut packed)
                .map_err(unreadable)?
                .take(most.saturating_add(1));
            let size = io::copy(&mut unpacked, &mut plain).map_err(|error| {
                if error.raw_os_error().is_some() {
                    Fault::scratch(error)
                } else {
                    archive::fault(error)
                }
            })?;
            limits
                .check(Limit::UnpackedSize, size)
                .map_err(|exceeded| Fault::limit("it", exceeded))?;
            file = plain;
        }
        file.rewind().map_err(unreadable)?;
        let members = archive::list(&file, limits)?
            .into_iter()
            .filter_map(|(entry, start)| {
                let member = match entry.kind {
                    archive::Kind::File => Member::Data {
                        start,
                        size: entry.size,
                    },
                    archive::Kind::Symlink(target) => {
                        Member::Link(archive::clean(&format!("{}/../{target}", entry.path)))
                    }
                    archive::Kind::HardLink(target) => Member::Link(target),
                    _ => return None,
                };
                Some((entry.path, member))
            });
        Ok(Self::Archive {
            members: members.collect(),
            file: Arc::new(file),
        })
    }

    /// Writes these to a temporary file, end to end.
    pub fn of<'a>(contents: impl Iterator<Item = (String, &'a Bytes)>) -> Result<Self> {
        let (file, mut members, mut start) = (
            tempfile::tempfile().map_err(Fault::scratch)?,
            HashMap::new(),
            0,
        );
        for (name, bytes) in contents {
            file.write_all_at(bytes, start).map_err(Fault::scratch)?;
            members.insert(
                name,
                Member::Data {
                    start,
                    size: bytes.len() as u64,
                },
            );
            start += bytes.len() as u64;
        }
        Ok(Self::Archive {
            file: Arc::new(file),
            members,
        })
    }

    pub fn slice(&self, path: &str) -> Result<Slice> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(path);
                let metadata = std::fs::metadata(&path).map_err(unreadable)?;
                if !metadata.is_file() {
                    return Err(Fault::broken("it is not a regular file"));
                }
                Ok(Slice {
                    file: Arc::new(File::open(path).map_err(unreadable)?),
                    start: 0,
                    size: metadata.len(),
                })
            }
            Self::Archive { file, members } => {
                let follow = |member: &&Member| match member {
                    Member::Link(target) => members.get(target),
                    Member::Data { .. } => None,
                };
                match std::iter::successors(members.get(&archive::clean(path)), follow)
                    .take(8)
                    .last()
                {
                    Some(&Member::Data { start, size }) => Ok(Slice {
                        file: file.clone(),
                        start,
                        size,
                    }),
                    _ => Err(Fault::missing("not found in the archive")),
                }
            }
        }
    }

    pub fn read(&self, path: &str, limit: Limit, limits: &Limits) -> Result<Bytes> {
        let mut slice = self.slice(path)?;
        limits
            .check(limit, slice.size)
            .map_err(|exceeded| Fault::limit("it", exceeded))?;
        slice.take(slice.size)
    }
}

/// The part of a file that is still to be read.
#[derive(Clone)]
pub struct Slice {
    file: Arc<File>,
    start: u64,
    pub size: u64,
}

impl Slice {
    pub fn take(&mut self, most: u64) -> Result<Bytes> {
        let mut bytes = vec![0; most.min(self.size) as usize];
        self.file
            .read_exact_at(&mut bytes, self.start)
            .map_err(unreadable)?;
        self.start += bytes.len() as u64;
        self.size -= bytes.len() as u64;
        Ok(bytes.into())
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        if self.size == 0 {
            return Ok(None);
        }
        let mut rest = self.clone();
        let (chunk, rest) = blocking(move || Ok((rest.take(CHUNK)?, rest))).await?;
        *self = rest;
        Ok(Some(chunk))
    }
}

fn unreadable(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => Fault::missing("no such file or folder"),
        _ => Fault::unknown(format!("cannot read it: {error}")),
    }
}
