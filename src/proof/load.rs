//! Puts one platform's image into the node, byte for byte, without going through Docker's image store.

use std::fs::File;
use std::io::{self, BufRead};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use serde_json::json;

use crate::archive;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Document, Platform, Reference, media};
use crate::store::Store;
use crate::tools::scratch_folder;

const BLOBS_AT_ONCE: usize = 8;

/// An OCI archive of one manifest under several names.
pub struct Archive {
    folder: tempfile::TempDir,
    /// containerd also names what it imports by this digest, and the kubelet may report that name.
    pub index: Digest,
}

impl Archive {
    pub fn path(&self) -> std::path::PathBuf {
        self.folder.path().join("image.tar")
    }

    pub async fn write(
        store: &Store,
        document: &Document,
        platform: &Platform,
        names: &[Reference],
    ) -> Result<Self> {
        let entry = |name: &Reference| {
            // The kubelet asks for a pinned image by its digest alone.
            let name = name
                .digest
                .as_ref()
                .map_or_else(|| name.clone(), |digest| name.name.at(digest));
            let annotations = [("io.containerd.image.name".to_owned(), name.to_string())].into();
            Descriptor {
                annotations,
                platform: Some(platform.clone()),
                ..document.descriptor()
            }
        };
        let index = json!({"schemaVersion": 2, "mediaType": media::INDEX, "manifests": names.iter().map(entry).collect::<Vec<_>>()}).to_string();
        let this = Self {
            folder: scratch_folder()?,
            index: Digest::of(index.as_bytes()),
        };
        let file = Arc::new(File::create(this.path()).map_err(Fault::scratch)?);
        let mut end = 0;
        // Each member's place follows from the sizes, so the blobs can arrive in any order.
        let mut reserve = |name: &str, size: u64| {
            let mut header = tar::Header::new_ustar();
            header.set_path(name).map_err(Fault::scratch)?;
            header.set_size(size);
            header.set_mode(0o644);
            header.set_cksum();
            file.write_all_at(header.as_bytes(), end)
                .map_err(Fault::scratch)?;
            let start = end + 512;
            end = start + size.next_multiple_of(512);
            Ok::<_, Fault>(start)
        };
        let path = |digest: &Digest| format!("blobs/{}/{}", digest.algorithm(), digest.hex());
        let small = [
            ("oci-layout", &br#"{"imageLayoutVersion":"1.0.0"}"#[..]),
            ("index.json", index.as_bytes()),
            (&path(&document.digest), &document.bytes),
        ];
        for (name, bytes) in small {
            file.write_all_at(bytes, reserve(name, bytes.len() as u64)?)
                .map_err(Fault::scratch)?;
        }
        let blobs = document
            .image()
            .into_iter()
            .flat_map(|manifest| manifest.blobs());
        let places: Vec<(&Descriptor, u64)> = blobs
            .map(|blob| Ok((blob, reserve(&path(&blob.digest), blob.size)?)))
            .collect::<Result<_>>()?;
        file.set_len(end + 1024).map_err(Fault::scratch)?;
        let copy = |(blob, start): (&Descriptor, u64)| {
            let (file, blob) = (file.clone(), blob.clone());
            async move {
                let size = blob.size;
                store
                    .consume(&blob, "image for the node", move |bytes| {
                        copy_to(&mut io::Read::take(bytes, size), &file, start)
                    })
                    .await
            }
        };
        futures::stream::iter(places)
            .map(copy)
            .buffer_unordered(BLOBS_AT_ONCE)
            .try_collect::<()>()
            .await
            .map(|()| this)
    }
}

fn copy_to(bytes: &mut impl BufRead, file: &File, mut offset: u64) -> Result<()> {
    while let chunk @ [_, ..] = bytes.fill_buf().map_err(archive::fault)? {
        file.write_all_at(chunk, offset).map_err(Fault::scratch)?;
        let length = chunk.len();
        offset += length as u64;
        bytes.consume(length);
    }
    Ok(())
}
