//! Whether the reports of `prove` runs show what the policy demands of these very digests.

mod file;
mod requirement;
mod weigh;

pub use self::file::{Evidence, signature_path};
pub use self::requirement::Requirement;
pub use self::weigh::weigh;
