//! What happened in the cluster, and what it looked like when a proof did not pass, with no
//! Secret's data in it.

mod censor;
mod collect;
mod conditions;
mod crash;
mod history;
mod save;
mod timeline;
mod watched;

pub use self::censor::Censor;
pub use self::collect::{LogSpan, censor, collect, container_logs};
pub use self::crash::quote_crash;
pub use self::history::Chronicler;
pub use self::save::{save, shorten};
pub use self::watched::Watched;
