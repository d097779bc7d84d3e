//! One reader for each repository, so that all the images of a command share what they can.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::image::OpenImage;
use super::reader::{Reader, SharedLayers};
use crate::context::Context;
use crate::fault::Result;
use crate::memo::Memo;
use crate::oci::{Descriptor, Document, Name, Reference, Source};
use crate::store::{Access, Store};

#[derive(Default)]
pub struct Readers {
    known: Mutex<Known>,
    /// A release's image may be asked for again, as the one before another.
    roots: Memo<Reference, Result<Document>>,
}

#[derive(Default)]
struct Known {
    by_repository: HashMap<Name, Arc<Reader>>,
    /// Another registry may hold other bytes under the same digest, so it is read again.
    layers_by_registry: HashMap<String, Arc<SharedLayers>>,
}

impl Readers {
    pub fn of(&self, name: &Name, context: &Context) -> Arc<Reader> {
        let mut known = self.known();
        let layers = known
            .layers_by_registry
            .entry(name.registry.clone())
            .or_default()
            .clone();
        let new = || {
            Reader::sharing(
                layers,
                Store::registry(name, Access::Pull, context),
                context,
            )
        };
        known
            .by_repository
            .entry(name.clone())
            .or_insert_with(new)
            .clone()
    }

    pub async fn open(&self, source: &Source, context: &Context) -> Result<OpenImage> {
        let (reader, root) = self.root(source, context).await?;
        Ok(OpenImage::under(reader, root).await)
    }

    /// Reads nothing under it.
    pub async fn root(
        &self,
        source: &Source,
        context: &Context,
    ) -> Result<(Arc<Reader>, Document)> {
        let Source::Registry(reference) = source else {
            let (store, root) = Store::open(source, context).await?;
            return Ok((Reader::new(store, context), root));
        };
        let reader = self.of(&reference.name, context);
        let read = reader.store.named_by(reference);
        let root = self.roots.get(reference.clone(), read).await?;
        Ok((reader, root))
    }

    /// Frees what is held about a blob that will not be asked for again.
    pub fn forget(&self, blob: &Descriptor) {
        for reader in self.known().by_repository.values() {
            reader.forget(blob);
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
