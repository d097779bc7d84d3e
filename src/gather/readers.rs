//! One reader for each repository, so that all the images of a command share what they can.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::image::OpenImage;
use super::reader::{Reader, SharedLayers};
use crate::context::Context;
use crate::fault::Result;
use crate::oci::{Descriptor, Name, Source};
use crate::store::{Access, Store};

#[derive(Default)]
pub struct Readers(Mutex<Known>);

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
        let (store, root) = Store::open(source, context).await?;
        let reader = match store.name() {
            Some(name) => self.of(name, context),
            None => Reader::new(store, context),
        };
        Ok(OpenImage::under(reader, root).await)
    }

    /// Frees what is held about a blob that will not be asked for again.
    pub fn forget(&self, blob: &Descriptor) {
        for reader in self.known().by_repository.values() {
            reader.forget(blob);
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
