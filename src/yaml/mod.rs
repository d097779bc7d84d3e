//! YAML: strict for relproof's own files, and lenient for Kubernetes' and Helm's.

mod documents;
mod explain;
mod file;
mod parsed;

pub use self::documents::{documents, objects};
pub use self::explain::unknown;
pub use self::file::{File, is_yaml};
pub use self::parsed::Parsed;
