//! When an audit can forget a blob.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use crate::gather::Readers;
use crate::oci::{Descriptor, Digest};

/// Neighbouring releases share most layers, and a few are verified at once.
pub const RELEASES_REMEMBERED: usize = 4;

/// The main image's blobs are counted beforehand, and each is forgotten after its last use. Those
/// of the other images are known only once a release is read, and are kept for the next few.
pub struct BlobUses {
    left: RefCell<HashMap<Digest, usize>>,
    recent: RefCell<VecDeque<Vec<Descriptor>>>,
}

impl BlobUses {
    pub fn count(of_main_images: impl Iterator<Item = Descriptor>) -> Self {
        let mut left = HashMap::new();
        for blob in of_main_images {
            *left.entry(blob.digest).or_default() += 1;
        }
        Self {
            left: RefCell::new(left),
            recent: RefCell::default(),
        }
    }

    /// One release is done with these.
    pub fn release(&self, of_main: &[Descriptor], of_others: Vec<Descriptor>, readers: &Readers) {
        let (mut left, mut recent) = (self.left.borrow_mut(), self.recent.borrow_mut());
        for blob in of_main {
            left.entry(blob.digest.clone())
                .and_modify(|uses| *uses -= 1);
        }
        recent.push_front(of_others);
        let kept = RELEASES_REMEMBERED.min(recent.len());
        let oldest = recent.split_off(kept);
        for blob in of_main.iter().chain(oldest.iter().flatten()) {
            let is_awaited = left.get(&blob.digest).is_some_and(|uses| *uses > 0);
            let is_recent = recent
                .iter()
                .flatten()
                .any(|other| other.digest == blob.digest);
            if !is_awaited && !is_recent {
                readers.forget(blob);
            }
        }
    }
}
