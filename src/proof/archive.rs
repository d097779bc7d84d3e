//! One platform's image as an archive for a node or for Docker, byte for byte.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use serde_json::json;
use tempfile::TempDir;

use crate::archive;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Document, Platform, Reference};
use crate::store::Store;
use crate::tools::scratch_folder;

const BLOBS_AT_ONCE: usize = 8;
const LAYOUT_MARKER: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;
const NAME_ANNOTATION: &str = "io.containerd.image.name";
/// No registry has it, and no chart names it.
pub const PRIVATE_REPOSITORY: &str = "relproof.invalid/verified";
const TAR_BLOCK: u64 = 512;

/// An OCI archive of one manifest under several names. It is removed when dropped.
pub struct Archive {
    folder: TempDir,
    /// containerd also names what it imports by this digest, and the kubelet may report that name.
    pub index_digest: Digest,
}

impl Archive {
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("image.tar")
    }

    pub async fn for_node(
        store: &Store,
        manifest: &Document,
        platform: &Platform,
        names: &[Reference],
    ) -> Result<Self> {
        let names = names_on_node(&manifest.descriptor(), names);
        Self::write(store, manifest, platform, &names).await
    }

    /// Under exactly these names.
    pub async fn write(
        store: &Store,
        manifest: &Document,
        platform: &Platform,
        names: &[String],
    ) -> Result<Self> {
        let index = index(&manifest.descriptor(), platform, names)?;
        let archive = Self {
            folder: scratch_folder()?,
            index_digest: index.digest,
        };
        let file = Arc::new(File::create(archive.path()).map_err(Fault::scratch)?);
        let gaps = lay_out(&file, &index.bytes, manifest, names).map_err(Fault::scratch)?;
        futures::stream::iter(gaps)
            .map(|gap| gap.fill(store, file.clone()))
            .buffer_unordered(BLOBS_AT_ONCE)
            .try_collect::<()>()
            .await?;
        Ok(archive)
    }
}

/// containerd 2 cannot start an image with no tag.
fn private_tag(manifest: &Descriptor) -> String {
    format!("{PRIVATE_REPOSITORY}:{}", manifest.digest.hex())
}

/// Lists the one manifest once for each name.
fn index(manifest: &Descriptor, platform: &Platform, names: &[String]) -> Result<Document> {
    let entry = |name: &String| Descriptor {
        platform: Some(platform.clone()),
        annotations: [(NAME_ANNOTATION.to_owned(), name.clone())].into(),
        ..manifest.clone()
    };
    let entries: Vec<Descriptor> = names.iter().map(entry).collect();
    Document::index_of(&entries).map_err(Fault::unknown)
}

fn names_on_node(manifest: &Descriptor, names: &[Reference]) -> Vec<String> {
    let known = names.iter().map(name_on_node);
    known.chain([private_tag(manifest)]).collect()
}

/// The kubelet asks for a pinned image by its digest alone.
fn name_on_node(reference: &Reference) -> String {
    match &reference.digest {
        Some(digest) => reference.name.at(digest).to_string(),
        None => reference.to_string(),
    }
}

/// Writes all but the blobs' bytes. Each member's place follows from the sizes, so the blobs can
/// arrive in any order.
fn lay_out<'a>(
    file: &File,
    index: &[u8],
    manifest: &'a Document,
    names: &[String],
) -> io::Result<Vec<BlobGap<'a>>> {
    let mut tar = TarLayout { file, end: 0 };
    tar.append("oci-layout", LAYOUT_MARKER)?;
    tar.append("index.json", index)?;
    tar.append("manifest.json", docker_listing(manifest, names).as_bytes())?;
    tar.append(&manifest.digest.layout_path(), &manifest.bytes)?;
    let mut gaps = Vec::new();
    for blob in manifest.image().into_iter().flat_map(|image| image.blobs()) {
        let offset = tar.reserve(&blob.digest.layout_path(), blob.size)?;
        gaps.push(BlobGap { blob, offset });
    }
    tar.finish()?;
    Ok(gaps)
}

/// What Docker reads in place of the index, unless it keeps its images in containerd.
fn docker_listing(manifest: &Document, names: &[String]) -> String {
    let entry = manifest.image().map(|image| {
        let layers: Vec<String> = image
            .layers
            .iter()
            .map(|layer| layer.digest.layout_path())
            .collect();
        json!({"Config": image.config.digest.layout_path(), "Layers": layers, "RepoTags": names})
    });
    json!([entry]).to_string()
}

struct TarLayout<'a> {
    file: &'a File,
    end: u64,
}

impl TarLayout<'_> {
    /// Writes a member's header, and gives the offset of its content.
    fn reserve(&mut self, name: &str, size: u64) -> io::Result<u64> {
        let mut header = tar::Header::new_ustar();
        header.set_path(name)?;
        header.set_size(size);
        header.set_mode(0o644);
        header.set_cksum();
        self.file.write_all_at(header.as_bytes(), self.end)?;
        let offset = self.end + TAR_BLOCK;
        self.end = offset + size.next_multiple_of(TAR_BLOCK);
        Ok(offset)
    }

    fn append(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        let offset = self.reserve(name, content.len() as u64)?;
        self.file.write_all_at(content, offset)
    }

    /// A tar file ends with two empty blocks.
    fn finish(self) -> io::Result<()> {
        self.file.set_len(self.end + 2 * TAR_BLOCK)
    }
}

/// The room that was left in the archive for a blob.
struct BlobGap<'a> {
    blob: &'a Descriptor,
    offset: u64,
}

impl BlobGap<'_> {
    async fn fill(self, store: &Store, file: Arc<File>) -> Result<()> {
        let Self { blob, offset } = self;
        let size = blob.size;
        let copied = store.consume(blob, "image for the node", move |bytes| {
            copy_to(&mut Read::take(bytes, size), &file, offset)
        });
        copied.await
    }
}

fn copy_to(bytes: &mut impl BufRead, file: &File, mut offset: u64) -> Result<()> {
    loop {
        let chunk = bytes.fill_buf().map_err(archive::fault)?;
        if chunk.is_empty() {
            return Ok(());
        }
        file.write_all_at(chunk, offset).map_err(Fault::scratch)?;
        let length = chunk.len();
        offset += length as u64;
        bytes.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oci::media;

    #[test]
    fn the_index_lists_the_manifest_under_each_name_that_the_kubelet_asks_for_and_a_private_tag() {
        let manifest = Descriptor::of(media::MANIFEST, b"{}");
        let digest = manifest.digest.to_string();
        let tagged = "example.com/app:1".parse().unwrap();
        let pinned = format!("example.com/app:1@{digest}").parse().unwrap();
        let index = index(
            &manifest,
            &Platform::new("linux", "arm", "v7"),
            &names_on_node(&manifest, &[tagged, pinned]),
        );

        let entry = |name: &str| {
            json!({
                "mediaType": media::MANIFEST,
                "digest": digest,
                "size": 2,
                "platform": {"os": "linux", "architecture": "arm", "variant": "v7"},
                "annotations": {"io.containerd.image.name": name},
            })
        };
        let entries = [
            entry("example.com/app:1"),
            entry(&format!("example.com/app@{digest}")),
            entry(&format!(
                "relproof.invalid/verified:{}",
                manifest.digest.hex()
            )),
        ];
        assert_eq!(
            serde_json::from_slice::<serde_json::Value>(&index.unwrap().bytes).unwrap(),
            json!({"schemaVersion": 2, "mediaType": media::INDEX, "manifests": entries})
        );
    }
}
