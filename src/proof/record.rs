//! What a proof found, written down as it goes.

use tokio::time::Instant;

use super::halt::Halt;
use super::image::NodeImage;
use super::journal::Journal;
use super::scenario::Scenario;
use super::timing::seconds_since;
use crate::check_id::CheckId;
use crate::report::{Finding, Judgement, ProofRecord, Verdict};

#[derive(Default)]
pub struct Proof {
    pub results: Vec<Finding>,
    pub record: ProofRecord,
    /// One of the scenario's assertions failed, as it must on a baseline.
    pub failed_at_assertion: bool,
    /// Of a proof in a cluster, as are the steps.
    pub(super) phases: Journal,
    pub(super) steps: Journal,
}

impl Proof {
    pub(super) fn begin(scenario: &Scenario) -> Self {
        let record = ProofRecord {
            scenario: scenario.definition.name.clone(),
            scenario_digest: scenario.digest.to_string(),
            values_digest: scenario.values_digest().to_string(),
            total_steps: scenario.step_count(),
            ..ProofRecord::default()
        };
        Self {
            record,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, check: CheckId, judgement: Judgement) {
        self.results.push(judgement.by(check));
    }

    pub(super) fn pass(&mut self, check: CheckId, message: String) {
        self.add(check, Judgement::passed(message));
    }

    /// Notes which bytes run. The main image comes first.
    pub(super) fn ran(&mut self, images: &[NodeImage]) {
        let NodeImage { whole, image, .. } = &images[0];
        let record = &mut self.record;
        record.platform = Some(image.platform.to_string());
        record.manifest = Some(image.entry.digest.to_string());
        record.image_id = image.image_id().map(ToString::to_string);
        let platforms = whole.platforms.iter().map(|other| &other.platform);
        let others = platforms.filter(|platform| **platform != image.platform);
        record.only_inspected = others.map(ToString::to_string).collect();
        let manifest = |it: &NodeImage| (it.whole.title.clone(), it.image.entry.digest.to_string());
        record.companions = images[1..].iter().map(manifest).collect();
    }

    /// Adds the time from `start` until now to what something took.
    pub(super) fn time(&mut self, label: &str, start: Instant) {
        let seconds = self.record.timing.entry(label.into()).or_default();
        *seconds = ((*seconds + seconds_since(start)) * 1000.0).round() / 1000.0;
    }

    pub(super) fn finish(&mut self, outcome: Result<(), Halt>) {
        if let Err(halt) = outcome {
            self.failed_at_assertion = halt.is_failed_assertion();
            self.add(halt.check.unwrap_or(CheckId::ProofCluster), *halt.judgement);
        }
        for result in &mut self.results {
            let is_about_cluster =
                matches!(result.check, CheckId::ProofCluster | CheckId::ProofCleanup);
            if !is_about_cluster {
                result.platform.clone_from(&self.record.platform);
            }
        }
        // The clean-up goes last, and the rest keep their order.
        self.results
            .sort_by_key(|result| result.check == CheckId::ProofCleanup);

        let record = &mut self.record;
        record.verdict = Verdict::of(&self.results);
        if record.platform.is_none() {
            record
                .not_authoritative_because
                .push("it did not run".into());
        }
        record.authoritative = record.not_authoritative_because.is_empty();
    }
}
