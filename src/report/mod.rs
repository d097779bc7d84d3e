//! Results, the verdict, the versioned format and its renderers.

mod audit;
mod changes;
mod finding;
mod format;
mod gap;
mod proof;
pub mod render;
mod timeline;

pub use audit::{AUDIT_SCHEMA, AuditReport, AuditedTag, Since};
pub use changes::{Change, Comparison};
pub use finding::{Finding, Judgement, Outcome, Verdict};
pub use format::*;
pub use gap::Gap;
pub use proof::*;
pub use timeline::*;
