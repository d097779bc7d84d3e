//! A store with a memory: whatever several platforms or tags share is read once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OnceCell, Semaphore};

use crate::archive;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document, ImageConfig, Source};
use crate::rootfs::Layer;
use crate::store::Store;

/// Each open blob costs a thread and about a megabyte. Sixteen large ones may be open at once, or 64 small ones.
const SLOTS: u32 = 64;
const SLOTS_OF_A_LARGE_BLOB: u32 = 4;
const SMALL_BLOB: u64 = 256 << 10;

/// A descriptor that gives the same digest with another size or type is a different claim, to be checked again.
type Key = (Digest, u64, bool);

struct Memo<T>(Mutex<HashMap<Key, Arc<OnceCell<Result<T>>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

fn key(blob: &Descriptor) -> Key {
    (blob.digest.clone(), blob.size, blob.is_index())
}

impl<T: Clone> Memo<T> {
    async fn get(&self, blob: &Descriptor, read: impl Future<Output = Result<T>>) -> Result<T> {
        let cell = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key(blob))
            .or_default()
            .clone();
        cell.get_or_init(|| read).await.clone()
    }

    fn forget(&self, blob: &Descriptor) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(&key(blob));
    }
}

pub struct Reader {
    pub store: Store,
    pub context: Context,
    slots: Semaphore,
    documents: Memo<Arc<Document>>,
    configs: Memo<Arc<ImageConfig>>,
    layers: Memo<Arc<Layer>>,
    opaque_blobs: Memo<()>,
}

impl Reader {
    pub fn new(store: Store, context: &Context) -> Arc<Self> {
        let (documents, configs, layers, opaque_blobs) = Default::default();
        let slots = Semaphore::new(SLOTS as usize);
        Arc::new(Self {
            store,
            context: context.clone(),
            slots,
            documents,
            configs,
            layers,
            opaque_blobs,
        })
    }

    pub async fn open(source: &Source, context: &Context) -> Result<(Arc<Self>, Arc<Document>)> {
        let (store, root) = Store::open(source, context).await?;
        Ok((Self::new(store, context), Arc::new(root)))
    }

    pub async fn document(&self, entry: &Descriptor) -> Result<Arc<Document>> {
        self.documents
            .get(entry, async { self.store.child(entry).await.map(Arc::new) })
            .await
    }

    pub async fn config(&self, blob: &Descriptor) -> Result<Arc<ImageConfig>> {
        let read = async {
            ImageConfig::parse(&self.store.bytes(blob, Limit::ConfigSize).await?)
                .map(Arc::new)
                .map_err(Fault::broken)
        };
        self.configs.get(blob, read).await
    }

    pub async fn layer(&self, blob: &Descriptor) -> Result<Arc<Layer>> {
        let (limits, stop) = (self.context.limits, self.context.stop.clone());
        self.layers
            .get(
                blob,
                self.stream(blob, move |bytes| {
                    Layer::read(bytes, &limits, &stop).map(Arc::new)
                }),
            )
            .await
    }

    /// Checks a blob's size and digest, and nothing else about it.
    pub async fn whole(&self, blob: &Descriptor) -> Result<()> {
        let drain = |bytes: &mut dyn std::io::BufRead| {
            std::io::copy(bytes, &mut std::io::sink())
                .map(drop)
                .map_err(archive::fault)
        };
        self.opaque_blobs.get(blob, self.stream(blob, drain)).await
    }

    /// Frees what is held about a blob that will not be asked for again.
    pub fn forget(&self, blob: &Descriptor) {
        self.layers.forget(blob);
        self.configs.forget(blob);
    }

    async fn stream<T, F>(&self, blob: &Descriptor, read: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut dyn std::io::BufRead) -> Result<T> + Clone + Send + 'static,
    {
        let _slots = self
            .slots
            .acquire_many(if blob.size > SMALL_BLOB {
                SLOTS_OF_A_LARGE_BLOB
            } else {
                1
            })
            .await;
        self.store
            .consume(blob, &format!("layer {}", blob.digest.short()), read)
            .await
    }
}
