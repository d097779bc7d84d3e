//! What is kept of one tag once it has been verified.

use std::collections::HashMap;

use crate::check_id::CheckId;
use crate::oci::Digest;
use crate::report::{AuditedTag, Finding, Outcome, Verdict};

/// A check on one platform of one image, or on the release as a whole.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub check: CheckId,
    /// `None` for the main image too.
    pub image: Option<String>,
    pub platform: Option<String>,
}

pub struct Judged {
    pub record: AuditedTag,
    /// Only releases have an order.
    pub is_release: bool,
    /// The worst outcome in each cell that was not skipped.
    pub outcomes: HashMap<Cell, Outcome>,
}

impl Judged {
    pub fn new(
        tag: String,
        is_release: bool,
        digest: Option<&Digest>,
        main_image: &str,
        mut results: Vec<Finding>,
    ) -> Self {
        let mut record = AuditedTag {
            tag,
            digest: digest.map(Digest::to_string),
            verdict: Verdict::of(&results),
            ..AuditedTag::default()
        };
        let mut outcomes = HashMap::new();
        for finding in results
            .iter()
            .filter(|finding| finding.outcome != Outcome::Skipped)
        {
            let outcome = finding.outcome;
            if outcome == Outcome::Passed {
                record.passed.insert(finding.check);
            }
            let worsen = |worst: &mut Outcome| *worst = outcome.max(*worst);
            let cell = Cell {
                check: finding.check,
                image: finding.image.clone().filter(|image| image != main_image),
                platform: finding.platform.clone(),
            };
            outcomes.entry(cell).and_modify(worsen).or_insert(outcome);
            if let Some(platform) = finding.platform.clone() {
                record
                    .platforms
                    .entry(platform)
                    .and_modify(worsen)
                    .or_insert(outcome);
            }
        }
        results.retain(Finding::is_notable);
        results.shrink_to_fit();
        record.results = results;
        Self {
            record,
            is_release,
            outcomes,
        }
    }

    /// Some checks name a platform only when they fail, so a pass of the whole counts for each.
    pub fn outcome(&self, cell: &Cell) -> Option<Outcome> {
        let of_image = Cell {
            platform: None,
            ..cell.clone()
        };
        let passed = self
            .outcomes
            .get(&of_image)
            .filter(|outcome| **outcome == Outcome::Passed);
        self.outcomes.get(cell).or(passed).copied()
    }
}
