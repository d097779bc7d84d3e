//! A bound on the work of following one command, whatever its scripts do.

use std::cell::Cell;
use std::rc::Rc;

/// A step takes well under a microsecond.
const MOST_STEPS: usize = 4_000_000;

/// The steps that are left. Its clones draw on the same ones.
#[derive(Clone)]
pub struct Budget(Rc<Cell<usize>>);

impl Default for Budget {
    fn default() -> Self {
        Self(Rc::new(Cell::new(MOST_STEPS)))
    }
}

impl Budget {
    /// Whether any are left afterwards.
    pub fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(steps));
        self.0.get() > 0
    }
}
