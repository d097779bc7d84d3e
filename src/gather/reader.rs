//! A store with a memory: whatever several platforms, tags or images share is read once.

use std::io::BufRead;
use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::archive;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::memo::Memo;
use crate::oci::{Descriptor, Digest, Document, ImageConfig};
use crate::rootfs::Layer;
use crate::store::Store;

/// Small ones are held whole while they wait for a thread, which comes to 16 MiB at most.
const MOST_OPEN_BLOBS: usize = 64;

/// The same digest with another size or type is a different claim, to be checked again.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    digest: Digest,
    size: u64,
    is_index: bool,
}

impl Key {
    fn of(blob: &Descriptor) -> Self {
        Self {
            digest: blob.digest.clone(),
            size: blob.size,
            is_index: blob.is_index(),
        }
    }
}

/// The layers that have been read in one registry, which keeps each once for all its repositories.
#[derive(Default)]
pub struct SharedLayers {
    /// The repository that each is read from.
    first_holders: Memo<Key, Store>,
    layers: Memo<Key, Result<Arc<Layer>>>,
}

pub struct Reader {
    pub store: Store,
    pub context: Context,
    open_blobs: Semaphore,
    shared: Arc<SharedLayers>,
    documents: Memo<Key, Result<Arc<Document>>>,
    configs: Memo<Key, Result<Arc<ImageConfig>>>,
    layers: Memo<Key, Result<Arc<Layer>>>,
    opaque_blobs: Memo<Key, Result<()>>,
}

impl Reader {
    pub fn new(store: Store, context: &Context) -> Arc<Self> {
        Self::sharing(Arc::default(), store, context)
    }

    pub(super) fn sharing(shared: Arc<SharedLayers>, store: Store, context: &Context) -> Arc<Self> {
        Arc::new(Self {
            store,
            context: context.clone(),
            open_blobs: Semaphore::new(MOST_OPEN_BLOBS),
            shared,
            documents: Memo::default(),
            configs: Memo::default(),
            layers: Memo::default(),
            opaque_blobs: Memo::default(),
        })
    }

    pub async fn document(&self, entry: &Descriptor) -> Result<Arc<Document>> {
        let read = async { self.store.child(entry).await.map(Arc::new) };
        self.documents.get(Key::of(entry), read).await
    }

    pub async fn config(&self, blob: &Descriptor) -> Result<Arc<ImageConfig>> {
        let read = async {
            let bytes = self.store.bytes(blob, Limit::ConfigSize).await?;
            ImageConfig::parse(&bytes)
                .map(Arc::new)
                .map_err(Fault::broken)
        };
        self.configs.get(Key::of(blob), read).await
    }

    pub async fn layer(&self, blob: &Descriptor) -> Result<Arc<Layer>> {
        self.layers
            .get(Key::of(blob), self.shared_layer(blob))
            .await
    }

    /// What was read in another repository counts only if this one has the blob too.
    async fn shared_layer(&self, blob: &Descriptor) -> Result<Arc<Layer>> {
        let own_store = async { self.store.clone() };
        let first = self
            .shared
            .first_holders
            .get(Key::of(blob), own_store)
            .await;
        let read = self
            .shared
            .layers
            .get(Key::of(blob), self.unpack(&first, blob));
        if first.name() == self.store.name() {
            return read.await;
        }
        match tokio::join!(read, self.store.surely_holds(blob)) {
            (Ok(layer), true) => Ok(layer),
            _ => self.unpack(&self.store, blob).await,
        }
    }

    async fn unpack(&self, from: &Store, blob: &Descriptor) -> Result<Arc<Layer>> {
        let limits = self.context.limits;
        let stop = self.context.stop.clone();
        let unpack =
            move |bytes: &mut dyn BufRead| Layer::read(bytes, &limits, &stop).map(Arc::new);
        self.stream(from, blob, unpack).await
    }

    /// Checks a blob's size and digest, and nothing else about it.
    pub async fn whole(&self, blob: &Descriptor) -> Result<()> {
        let drain = |bytes: &mut dyn BufRead| {
            std::io::copy(bytes, &mut std::io::sink())
                .map(drop)
                .map_err(archive::fault)
        };
        self.opaque_blobs
            .get(Key::of(blob), self.stream(&self.store, blob, drain))
            .await
    }

    /// Frees what is held about a blob that will not be asked for again.
    pub fn forget(&self, blob: &Descriptor) {
        self.layers.forget(&Key::of(blob));
        self.shared.layers.forget(&Key::of(blob));
        self.shared.first_holders.forget(&Key::of(blob));
        self.configs.forget(&Key::of(blob));
    }

    async fn stream<T, F>(&self, from: &Store, blob: &Descriptor, read: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut dyn BufRead) -> Result<T> + Clone + Send + 'static,
    {
        let _open = self.open_blobs.acquire().await;
        let label = format!("layer {}", blob.digest.short());
        from.consume(blob, &label, read).await
    }
}
