//! Work that is done once for each key, however many ask for it and whenever they do.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;

pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// `work` is awaited only for the first to ask.
    pub fn get(&self, key: K, work: impl Future<Output = V>) -> impl Future<Output = V> {
        // Boxed, or its callers' futures would nest deeper than the compiler allows.
        let work = Box::pin(work);
        async move {
            let cell = self.cells().entry(key).or_default().clone();
            cell.get_or_init(|| work).await.clone()
        }
    }

    pub fn forget(&self, key: &K) {
        self.cells().remove(key);
    }

    fn cells(&self) -> MutexGuard<'_, HashMap<K, Arc<OnceCell<V>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
