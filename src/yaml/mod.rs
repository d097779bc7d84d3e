//! YAML: strict for relproof's own files, and lenient for Kubernetes' and Helm's.

mod documents;
mod explain;
mod field_path;
mod file;
mod helm_scalars;
mod parsed;
mod repeats;
mod time;

pub use self::documents::{Written, documents, helm_values, objects, written_objects};
pub use self::explain::unknown;
pub use self::field_path::FieldPath;
pub use self::file::{File, is_yaml};
pub use self::parsed::Parsed;
pub use self::time::Time;
