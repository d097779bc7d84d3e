//! Work that is done once for each key, however many ask for it and whenever they do.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;

pub struct Memo<K, V>(Mutex<HashMap<K, Entry<V>>>);

struct Entry<V> {
    cell: Arc<OnceCell<V>>,
    /// How often `age` has been called since it was last asked for.
    idle_rounds: usize,
}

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
        async move { self.cell(key).get_or_init(|| work).await.clone() }
    }

    pub fn forget(&self, key: &K) {
        self.entries().remove(key);
    }

    /// Ends a round, and forgets what has not been asked for in more than this many.
    pub fn age(&self, most_idle_rounds: usize) {
        self.entries().retain(|_, entry| {
            entry.idle_rounds += 1;
            entry.idle_rounds <= most_idle_rounds
        });
    }

    fn cell(&self, key: K) -> Arc<OnceCell<V>> {
        let mut entries = self.entries();
        let entry = entries.entry(key).or_insert_with(|| Entry {
            cell: Arc::default(),
            idle_rounds: 0,
        });
        entry.idle_rounds = 0;
        entry.cell.clone()
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<K, Entry<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
