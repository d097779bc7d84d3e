//! Hashing an archive's unpacked bytes, on a core of its own once one is idle.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use crate::oci::{Digest, Hasher};

/// Less than this is hashed before a thread could pay for itself.
const WORTH_A_THREAD: u64 = 4 << 20;
/// How many buffers the hashing may lag behind.
const SPARE_BUFFERS: usize = 3;
/// Keeps the number of threads bounded on a large machine.
const MOST_CORES: usize = 8;

static CORES: LazyLock<usize> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    cores.min(MOST_CORES)
});
/// The threads of this process that are unpacking or hashing.
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// Counts as one busy thread for as long as it lives.
struct Busy(());

impl Busy {
    fn begin() -> Self {
        BUSY.fetch_add(1, Ordering::Relaxed);
        Self(())
    }

    fn begin_on_idle_core() -> Option<Self> {
        let one_more = |busy: usize| (busy < *CORES).then_some(busy + 1);
        let counted = BUSY.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more);
        counted.ok().map(|_| Self(()))
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Ordering::Relaxed);
    }
}

pub struct Hashing {
    place: Place,
    hashed: u64,
    _unpacking: Busy,
}

enum Place {
    Here(Hasher),
    Beside(Helper),
}

impl Hashing {
    pub fn new() -> Self {
        Self {
            place: Place::Here(Hasher::default()),
            hashed: 0,
            _unpacking: Busy::begin(),
        }
    }

    /// Hashes the first `length` bytes, and gives back a buffer of the same size to fill next.
    pub fn exchange(&mut self, buffer: Vec<u8>, length: usize) -> Vec<u8> {
        self.hashed += length as u64;
        if let Place::Here(hasher) = &self.place
            && self.hashed > WORTH_A_THREAD
            && let Some(core) = Busy::begin_on_idle_core()
            && let Some(helper) = Helper::start(hasher.clone(), buffer.len(), core)
        {
            self.place = Place::Beside(helper);
        }
        match &mut self.place {
            Place::Here(hasher) => {
                hasher.update(&buffer[..length]);
                buffer
            }
            Place::Beside(helper) => helper.exchange(buffer, length),
        }
    }

    pub fn finish(self) -> Digest {
        match self.place {
            Place::Here(hasher) => hasher.finish(),
            Place::Beside(helper) => helper.finish(),
        }
    }
}

/// A thread that hashes. It ends once this is finished or dropped.
struct Helper {
    filled: Sender<(Vec<u8>, usize)>,
    hashed: Receiver<Vec<u8>>,
    thread: JoinHandle<Digest>,
}

impl Helper {
    /// `None` if the system has no thread to give.
    fn start(mut hasher: Hasher, buffer_size: usize, core: Busy) -> Option<Self> {
        let (filled, to_hash) = mpsc::channel::<(Vec<u8>, usize)>();
        let (give_back, hashed) = mpsc::channel();
        for _ in 0..SPARE_BUFFERS {
            give_back.send(vec![0; buffer_size]).ok()?;
        }
        let hash_all = move || {
            let _core = core;
            for (buffer, length) in to_hash {
                hasher.update(&buffer[..length]);
                // The last buffers are not waited for.
                let _ = give_back.send(buffer);
            }
            hasher.finish()
        };
        let thread = thread::Builder::new().spawn(hash_all).ok()?;
        Some(Self {
            filled,
            hashed,
            thread,
        })
    }

    fn exchange(&mut self, buffer: Vec<u8>, length: usize) -> Vec<u8> {
        const RUNS_ON: &str = "the thread runs until it is told to finish";
        self.filled.send((buffer, length)).expect(RUNS_ON);
        self.hashed.recv().expect(RUNS_ON)
    }

    fn finish(self) -> Digest {
        drop(self.filled);
        self.thread.join().expect("hashing does not panic")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SIZE: usize = 100;

    proptest! {
        #[test]
        fn the_digest_is_the_same_wherever_a_thread_takes_over(
            parts in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..=SIZE), 1..20),
            takeover: prop::sample::Index,
        ) {
            let mut hashing = Hashing::new();
            let mut buffer = vec![0; SIZE];
            for (place, part) in parts.iter().enumerate() {
                if let Place::Here(hasher) = &hashing.place
                    && place == takeover.index(parts.len())
                {
                    let helper = Helper::start(hasher.clone(), SIZE, Busy::begin());
                    hashing.place = Place::Beside(helper.unwrap());
                }
                buffer[..part.len()].copy_from_slice(part);
                buffer = hashing.exchange(buffer, part.len());
            }
            prop_assert_eq!(hashing.finish(), Digest::of(&parts.concat()));
        }
    }
}
