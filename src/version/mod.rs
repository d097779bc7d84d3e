//! Versions as projects spell them: the one place that parses, orders and classifies them.

mod commit;
mod name;
mod numbered;
mod predecessor;
mod range;
mod series;
mod suffix;
mod tag;

pub use self::commit::Commit;
pub use self::name::VersionName;
pub use self::numbered::{Version, same_spelling};
pub use self::predecessor::{announces_break, predecessor};
pub use self::range::Range;
pub use self::series::{Series, usual_series};
pub use self::tag::{
    Fit, TagShape, fit, is_edge_word, is_floating_word, releases_among, version_tags,
};
