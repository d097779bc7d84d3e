//! Layers, entry by entry.

use std::io::Write;

use tar::{EntryType, Header};

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: String,
    pub kind: EntryType,
    /// The content, or a link's target.
    pub data: Vec<u8>,
    pub mode: u32,
    pub owner: (u64, u64),
    pub pax: Vec<(&'static str, Vec<u8>)>,
}

fn entry(path: &str, kind: EntryType, data: &[u8]) -> Entry {
    Entry {
        path: path.into(),
        kind,
        data: data.into(),
        mode: 0o755,
        owner: (0, 0),
        pax: Vec::new(),
    }
}

pub fn file(path: &str, data: impl AsRef<[u8]>) -> Entry {
    entry(path, EntryType::Regular, data.as_ref())
}

pub fn folder(path: &str) -> Entry {
    entry(path, EntryType::Directory, b"")
}

pub fn symlink(path: &str, target: &str) -> Entry {
    entry(path, EntryType::Symlink, target.as_bytes())
}

pub fn hard_link(path: &str, target: &str) -> Entry {
    entry(path, EntryType::Link, target.as_bytes())
}

impl Entry {
    pub fn mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    pub fn owner(self, uid: u64, gid: u64) -> Self {
        Self {
            owner: (uid, gid),
            ..self
        }
    }

    pub fn pax(mut self, key: &'static str, value: impl AsRef<[u8]>) -> Self {
        self.pax.push((key, value.as_ref().into()));
        self
    }
}

pub fn tar(entries: &[Entry]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for entry in entries {
        builder
            .append_pax_extensions(entry.pax.iter().map(|(key, value)| (*key, &value[..])))
            .unwrap();
        let mut header = Header::new_gnu();
        header.set_entry_type(entry.kind);
        header.set_mode(entry.mode);
        header.set_uid(entry.owner.0);
        header.set_gid(entry.owner.1);
        header.set_size(if entry.kind.is_file() {
            entry.data.len() as u64
        } else {
            0
        });
        match entry.kind {
            EntryType::Symlink | EntryType::Link => builder.append_link(
                &mut header,
                &entry.path,
                str::from_utf8(&entry.data).unwrap(),
            ),
            _ => builder.append_data(&mut header, &entry.path, &entry.data[..]),
        }
        .unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[derive(Clone)]
pub struct Layer {
    pub tar: Vec<u8>,
    pub blob: Vec<u8>,
}

pub fn layer(entries: &[Entry]) -> Layer {
    let tar = tar(entries);
    Layer {
        blob: gzip(&tar),
        tar,
    }
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}
