//! Verified, bounded bytes from a registry, a layout, an archive or the Docker daemon, and writes to a registry.

mod blob;
mod local;
mod registry;

use std::sync::Arc;

use bytes::Bytes;

use self::blob::Mismatch;
use self::local::Local;
pub use self::registry::{
    Access, BlobOutcome, Network, NetworkOptions, Repository, Request, crypto,
};
use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document, Name, Source};

#[derive(Clone)]
enum Backend {
    Registry(Arc<Repository>),
    Local(Arc<Local>),
}

/// One repository of manifests and blobs. Nothing leaves it that was not checked against its digest and size.
#[derive(Clone)]
pub struct Store {
    backend: Backend,
    context: Context,
}

impl Store {
    pub fn registry(name: &Name, access: Access, context: &Context) -> Self {
        Self {
            backend: Backend::Registry(context.network.repository(name, access)),
            context: context.clone(),
        }
    }

    /// A store of these blobs alone.
    pub fn holding(blobs: &[Bytes], context: &Context) -> Result<Self> {
        Ok(Self {
            backend: Backend::Local(Arc::new(Local::holding(blobs)?)),
            context: context.clone(),
        })
    }

    /// Opens a source and reads the document that it names. A tag is resolved here, and only here.
    pub async fn open(source: &Source, context: &Context) -> Result<(Self, Document)> {
        if let Source::Registry(reference) = source {
            let store = Self::registry(&reference.name, Access::Pull, context);
            let root = match (&reference.digest, &reference.tag) {
                (Some(digest), _) => store.document(digest).await,
                (None, tag) => store.tagged(tag.as_deref().unwrap_or("latest")).await,
            };
            return Ok((store, root?));
        }
        let (local, root) = Local::open(source, context).await?;
        let store = Self {
            backend: Backend::Local(Arc::new(local)),
            context: context.clone(),
        };
        let root = store.child(&root).await?;
        Ok((store, root))
    }

    pub fn repository(&self) -> Option<&Arc<Repository>> {
        match &self.backend {
            Backend::Registry(repository) => Some(repository),
            Backend::Local(_) => None,
        }
    }

    /// `None` for a store on this machine.
    pub fn name(&self) -> Option<&Name> {
        self.repository().map(|repository| &repository.name)
    }

    fn writable(&self) -> Result<&Repository> {
        self.repository()
            .map(AsRef::as_ref)
            .ok_or_else(|| Fault::unknown("only a registry can be written to"))
    }

    pub async fn tagged(&self, tag: &str) -> Result<Document> {
        match &self.backend {
            Backend::Registry(repository) => self.context.stop.guard(repository.tagged(tag)).await,
            Backend::Local(local) => self.document(&local.tagged(tag)?.digest).await,
        }
    }

    /// What the tag holds, for a caller that acts on its absence. `None` only on the registry's
    /// own word, which a proxy's 404 is not. Every fault is unknown, and names the tag.
    pub async fn look_up(&self, tag: &str) -> Result<Option<Document>> {
        let local = match &self.backend {
            Backend::Registry(repository) => {
                return self.context.stop.guard(repository.look_up(tag)).await;
            }
            Backend::Local(local) => local,
        };
        let failed = |fault: Fault| fault.blameless().about(format!("looking up {tag}"));
        let Some(entry) = present(local.tagged(tag)).map_err(failed)? else {
            return Ok(None);
        };
        self.document(&entry.digest).await.map(Some).map_err(failed)
    }

    /// As `look_up`, for the digest alone. A registry that announces it sends no manifest.
    pub async fn digest_of(&self, tag: &str) -> Result<Option<Digest>> {
        match &self.backend {
            Backend::Registry(repository) => {
                self.context.stop.guard(repository.digest_of(tag)).await
            }
            Backend::Local(_) => Ok(self.look_up(tag).await?.map(|document| document.digest)),
        }
    }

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
        if present(self.document(&document.digest).await)?.is_none() {
            repository.receive_document(document).await?;
        }
        Ok(())
    }

    /// Makes sure that the blob is here.
    pub async fn copy_blob(&self, blob: &Descriptor, from: &Store) -> Result<BlobOutcome> {
        self.writable()?.receive_blob(blob, from).await
    }

    /// Makes sure that these manifests, which are here already, are listed as referrers.
    pub async fn add_referrers(&self, subject: &Digest, referrers: &[Descriptor]) -> Result<()> {
        self.writable()?.list_as_referrers(subject, referrers).await
    }

    pub async fn document(&self, digest: &Digest) -> Result<Document> {
        let bytes = self
            .until_certain(|| async {
                let bytes = match &self.backend {
                    Backend::Registry(repository) => {
                        repository.manifest(&digest.to_string()).await?.0
                    }
                    Backend::Local(local) => local.manifest(digest, &self.context.limits)?,
                };
                let found = digest.hasher().digest(&bytes);
                Ok(if found == *digest {
                    Ok(bytes)
                } else {
                    Err(Mismatch::digest(&found))
                })
            })
            .await?;
        Document::parse(digest.clone(), bytes).map_err(Fault::broken)
    }

    /// The document that an index entry points to, if the entry tells the truth about it.
    pub async fn child(&self, entry: &Descriptor) -> Result<Document> {
        let document = self.document(&entry.digest).await?;
        let found = document.descriptor();
        if found.size != entry.size {
            return Err(Fault::broken(format!(
                "it is {} bytes, but is listed as {}",
                found.size, entry.size
            )));
        }
        if !entry.media_type.is_empty() && entry.is_index() != document.image().is_none() {
            return Err(Fault::broken(format!(
                "it is {}, but is listed as {}",
                found.media_type, entry.media_type
            )));
        }
        Ok(document)
    }

    /// A blob small enough to hold.
    pub async fn bytes(&self, blob: &Descriptor, limit: Limit) -> Result<Bytes> {
        self.context
            .limits
            .check(limit, blob.size)
            .map_err(|exceeded| Fault::limit("it", exceeded))?;
        self.until_certain(|| async {
            let (mut stream, mut bytes) = (self.stream(blob)?, Vec::new());
            while let Some(chunk) = stream.next().await? {
                bytes.extend_from_slice(&chunk);
            }
            Ok(stream.finish().map(|()| bytes.into()))
        })
        .await
    }

    pub async fn tags(&self) -> Result<Vec<String>> {
        match &self.backend {
            Backend::Registry(repository) => self.context.stop.guard(repository.tags()).await,
            Backend::Local(local) => Ok(local.tags()),
        }
    }

    /// The manifests whose subject is `digest`.
    pub async fn referrers(&self, digest: &Digest) -> Result<Vec<Descriptor>> {
        match &self.backend {
            Backend::Registry(repository) => {
                self.context.stop.guard(repository.referrers(digest)).await
            }
            Backend::Local(local) => {
                let mut referrers = Vec::new();
                for entry in local.entries() {
                    if self.document(&entry.digest).await?.subject.as_ref() == Some(digest) {
                        referrers.push(entry.clone());
                    }
                }
                Ok(referrers)
            }
        }
    }

    /// Wrong bytes from a registry may be the network's doing, so only the same wrong bytes every time blame the release.
    async fn until_certain<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<Result<T, Mismatch>>>,
    {
        let mut seen = Vec::new();
        for _ in 0..if self.repository().is_some() { 3 } else { 1 } {
            match self.context.stop.guard(attempt()).await? {
                Ok(value) => return Ok(value),
                Err(Mismatch(message)) => seen.push(message),
            }
        }
        seen.dedup();
        match &seen[..] {
            [same] => Err(Fault::broken(same)),
            _ => Err(
                Fault::unknown("it arrived damaged, and not the same way each time")
                    .remedy("Check any proxy between here and the registry, and run again."),
            ),
        }
    }
}
