//! What an audit found, in the words that its formats share. None is inert yet.

use super::grid::WHOLE_RELEASE;
use super::phrases::tally;
use crate::report::{AuditReport, Since, Verdict};
use crate::text::count;

pub const SINCE_HEADER: [&str; 6] = [
    "check",
    "platform",
    "last good",
    "first bad",
    "last bad",
    "fixed in",
];

/// In the order of [`SINCE_HEADER`].
pub fn since_cells(since: &Since) -> [String; 6] {
    let check = match &since.image {
        Some(image) => format!("{} in {image}", since.check),
        None => since.check.clone(),
    };
    [
        &check,
        since.platform.as_deref().unwrap_or(WHOLE_RELEASE),
        since.last_good.as_deref().unwrap_or("never"),
        &since.first_bad,
        &since.last_bad,
        since.fixed_in.as_deref().unwrap_or("not yet"),
    ]
    .map(str::to_owned)
}

/// Such as "of 7 tags, 2 rejected, 5 accepted.", or why there are none.
pub fn summary(audit: &AuditReport) -> String {
    if let Some(error) = &audit.error {
        return error.clone();
    }
    let worst_first = [Verdict::Rejected, Verdict::Incomplete, Verdict::Accepted];
    let verdicts: Vec<Verdict> = audit.tags.iter().map(|tag| tag.verdict).collect();
    let tags = count(verdicts.len(), "tag");
    format!("of {tags}, {}.", tally(&worst_first, &verdicts))
}
