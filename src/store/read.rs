//! A store, and all that can be read from one.

use std::io::BufRead;
use std::sync::Arc;

use bytes::Bytes;

use super::blob::{BlobStream, Checked, Chunks, Mismatch};
use super::local::{self, Local};
use super::pipe;
use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document, Name, Reference, Source};
use crate::registry::{Access, Download, Referrers, Repository};

/// How often a registry has to send wrong bytes before they are taken for what it holds.
const REGISTRY_ATTEMPTS: usize = 3;
/// One this small takes no thread until it has all arrived, so that many can be asked for at once.
const SMALL_BLOB: u64 = 256 << 10;

#[derive(Clone)]
enum Backend {
    Registry(Arc<Repository>),
    Local(Arc<Local>),
}

/// One repository of manifests and blobs. Nothing leaves it that was not checked against its
/// digest and size.
#[derive(Clone)]
pub struct Store {
    backend: Backend,
    pub(super) context: Context,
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
        Ok(Self::local(Local::holding(blobs)?, context))
    }

    fn local(local: Local, context: &Context) -> Self {
        Self {
            backend: Backend::Local(Arc::new(local)),
            context: context.clone(),
        }
    }

    /// Opens a source and reads the document that it names. A tag is resolved here, and only here.
    pub async fn open(source: &Source, context: &Context) -> Result<(Self, Document)> {
        if let Source::Registry(reference) = source {
            let store = Self::registry(&reference.name, Access::Pull, context);
            let root = store.named_by(reference).await?;
            return Ok((store, root));
        }
        let opened = local::open(source, context).await?;
        let store = Self::local(opened.local, context);
        let root = store.child(&opened.root).await?;
        Ok((store, root))
    }

    pub async fn named_by(&self, reference: &Reference) -> Result<Document> {
        match &reference.digest {
            Some(digest) => self.document(digest).await,
            None => {
                self.tagged(reference.tag.as_deref().unwrap_or("latest"))
                    .await
            }
        }
    }

    /// `None` for a store on this machine.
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

    /// What a tag holds that ought to be there. Its absence is a fault with the blame `Missing`.
    pub async fn tagged(&self, tag: &str) -> Result<Document> {
        match &self.backend {
            Backend::Registry(repository) => self.context.stop.guard(repository.tagged(tag)).await,
            Backend::Local(local) => self.document(&local.tagged(tag)?.digest).await,
        }
    }

    /// What the tag holds, for a caller that acts on its absence. `None` only on the registry's
    /// own word, which a proxy's 404 is not. Every fault is unknown, and names the tag.
    pub async fn look_up(&self, tag: &str) -> Result<Option<Document>> {
        match &self.backend {
            Backend::Registry(repository) => self.context.stop.guard(repository.look_up(tag)).await,
            Backend::Local(local) => {
                let found = self.look_up_locally(local, tag).await;
                found.map_err(|fault| fault.blameless().about(format!("looking up {tag}")))
            }
        }
    }

    async fn look_up_locally(&self, local: &Local, tag: &str) -> Result<Option<Document>> {
        let Some(entry) = present(local.tagged(tag))? else {
            return Ok(None);
        };
        self.document(&entry.digest).await.map(Some)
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

    pub async fn tags(&self) -> Result<Vec<String>> {
        match &self.backend {
            Backend::Registry(repository) => self.context.stop.guard(repository.tags()).await,
            Backend::Local(local) => Ok(local.tags()),
        }
    }

    pub async fn document(&self, digest: &Digest) -> Result<Document> {
        let bytes = self.until_certain(|| self.manifest_bytes(digest)).await?;
        Document::parse(digest.clone(), bytes).map_err(Fault::broken)
    }

    async fn manifest_bytes(&self, digest: &Digest) -> Result<Checked<Bytes>> {
        let bytes = match &self.backend {
            Backend::Registry(repository) => repository.manifest(digest).await?,
            Backend::Local(local) => local.manifest(digest, &self.context.limits)?,
        };
        let found = digest.hasher().digest(&bytes);
        if found != *digest {
            return Ok(Err(Mismatch::Digest { found }));
        }
        Ok(Ok(bytes))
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
        let is_index = document.image().is_none();
        if !entry.media_type.is_empty() && entry.is_index() != is_index {
            return Err(Fault::broken(format!(
                "it is {}, but is listed as {}",
                found.media_type, entry.media_type
            )));
        }
        Ok(document)
    }

    /// The manifests whose subject is `digest`.
    pub async fn referrers(&self, digest: &Digest) -> Result<Referrers> {
        match &self.backend {
            Backend::Registry(repository) => {
                self.context.stop.guard(repository.referrers(digest)).await
            }
            Backend::Local(local) => Ok(Referrers {
                entries: self.referrers_among(local.entries(), digest).await?,
                denial: None,
            }),
        }
    }

    async fn referrers_among(
        &self,
        entries: &[Descriptor],
        subject: &Digest,
    ) -> Result<Vec<Descriptor>> {
        let mut referrers = Vec::new();
        for entry in entries {
            let document = self.document(&entry.digest).await?;
            if document.subject.as_ref() == Some(subject) {
                referrers.push(entry.clone());
            }
        }
        Ok(referrers)
    }

    /// Whether a registry says that it has the blob. To learn why not, read it.
    pub async fn surely_holds(&self, blob: &Descriptor) -> bool {
        let Some(repository) = self.repository() else {
            return false;
        };
        self.context.stop.guard(repository.holds_blob(blob)).await == Ok(true)
    }

    /// A blob small enough to hold.
    pub async fn bytes(&self, blob: &Descriptor, limit: Limit) -> Result<Bytes> {
        self.context.limits.enforce(limit, blob.size, "it")?;
        self.until_certain(|| async { self.stream(blob)?.read_to_end().await })
            .await
    }

    /// Hands a blob to `read` on a thread of its own, and returns what that gives only if the whole
    /// blob verifies. `read` runs again, from the start, if the bytes were damaged on the way.
    pub async fn consume<T, F>(&self, blob: &Descriptor, label: &str, read: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut dyn BufRead) -> Result<T> + Clone + Send + 'static,
    {
        if blob.size <= SMALL_BLOB {
            let download = || async { self.stream(blob)?.read_to_end().await };
            let bytes = self.until_certain(download).await?;
            let read_all = move || read(&mut &bytes[..]);
            return self.context.stop.guard_blocking(read_all).await;
        }
        let attempt = || async {
            let _thread = self.context.blob_threads.acquire().await;
            let bar = self.context.progress.bytes(label, blob.size);
            pipe::feed(self.stream(blob)?, read.clone(), bar, &self.context.stop).await
        };
        self.until_certain(attempt).await
    }

    pub(super) fn stream(&self, blob: &Descriptor) -> Result<BlobStream> {
        let chunks = match &self.backend {
            Backend::Registry(repository) => {
                Chunks::Remote(Box::new(Download::new(repository.clone(), blob)))
            }
            Backend::Local(local) => Chunks::Local(local.blob(&blob.digest)?),
        };
        Ok(BlobStream::new(chunks, blob))
    }

    /// Wrong bytes from a registry may be the network's doing, so only the same wrong bytes every
    /// time blame the release.
    async fn until_certain<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<Checked<T>>>,
    {
        let attempts = match self.backend {
            Backend::Registry(_) => REGISTRY_ATTEMPTS,
            Backend::Local(_) => 1,
        };
        let mut mismatches = Vec::new();
        while mismatches.len() < attempts {
            match self.context.stop.guard(attempt()).await? {
                Ok(value) => return Ok(value),
                Err(Mismatch::Resumed) => {}
                Err(mismatch) => mismatches.push(mismatch),
            }
        }
        mismatches.dedup();
        if let [same_each_time] = &mismatches[..] {
            return Err(Fault::broken(same_each_time.to_string()));
        }
        Err(
            Fault::unknown("it arrived damaged, and not the same way each time")
                .remedy("Check any proxy between here and the registry, and run again."),
        )
    }
}
