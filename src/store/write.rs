//! Writing to a store, which has to be a registry.

use futures::{StreamExt, TryStreamExt};

use super::read::Store;
use crate::fault::{Fault, Result};
use crate::net::ByteStream;
use crate::oci::{Descriptor, Digest, Document};
use crate::registry::{BlobOutcome, Repository};

impl Store {
    /// Points the tag at the document and reads it back, provided that before each attempt it
    /// still holds `expected`, where `None` is absent. A tag that holds the document already is
    /// left alone. Every fault is unknown, and names the tag.
    pub async fn write_tag(
        &self,
        tag: &str,
        document: &Document,
        expected: Option<&Digest>,
    ) -> Result<()> {
        let write = self.writable()?.write_tag(tag, document, expected);
        self.context.stop.guard(write).await
    }

    /// Stores the document under its digest, unless it is there already.
    pub async fn write_document(&self, document: &Document) -> Result<()> {
        let repository = self.writable()?;
        // Writing by digest can do no harm, so it does not matter why it was not read.
        if self.document(&document.digest).await.is_err() {
            self.context.stop.check()?;
            repository.write_document(document).await?;
        }
        Ok(())
    }

    /// Makes sure that these manifests, which are here already, are listed as referrers.
    pub async fn add_referrers(&self, subject: &Digest, referrers: &[Descriptor]) -> Result<()> {
        self.writable()?.add_referrers(subject, referrers).await
    }

    /// Makes sure that the blob is here.
    pub async fn copy_blob(&self, blob: &Descriptor, from: &Store) -> Result<BlobOutcome> {
        let open = {
            let from = from.clone();
            let blob = blob.clone();
            move || from.chunks_to_upload(&blob)
        };
        self.writable()?.write_blob(blob, from.name(), open).await
    }

    fn chunks_to_upload(&self, blob: &Descriptor) -> Result<ByteStream> {
        let label = format!("copy {}", blob.digest.short());
        let bar = self.context.progress.bytes(&label, blob.size);
        let chunks = self.stream(blob)?.into_chunks();
        let shown = chunks.inspect_ok(move |chunk| bar.inc(chunk.len() as u64));
        Ok(shown.boxed())
    }

    fn writable(&self) -> Result<&Repository> {
        match self.repository() {
            Some(repository) => Ok(repository),
            None => Err(Fault::unknown("only a registry can be written to")),
        }
    }
}
