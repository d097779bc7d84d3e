//! What the cluster looked like when a proof did not pass, with no Secret's data in it.

mod censor;
mod collect;
mod save;
mod timeline;

pub use self::censor::Censor;
pub use self::collect::{LogSpan, censor, collect, container_logs};
pub use self::save::{save, shorten};
