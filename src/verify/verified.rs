//! A release that has been read and judged, once for each target.

use jiff::civil::Date;

use super::changes::comparison;
use super::gaps::gaps;
use super::merge::merge;
use super::subject::{policy_record, subject};
use crate::check_id::CheckId;
use crate::checks;
use crate::fault::Fault;
use crate::release::{Image, Release};
use crate::report::{Command, Comparison, Finding, Judgement, Report, Verdict};
use crate::spec::{ImageSpec, Spec, Target};
use crate::store::Store;

pub struct Verified {
    /// With the version that the image states filled in.
    pub spec: Spec,
    /// In the order of the spec's targets.
    pub targets: Vec<VerifiedTarget>,
    /// Where each of the spec's images was read from, if it could be opened.
    pub stores: Vec<Option<Store>>,
}

pub struct VerifiedTarget {
    pub target: Target,
    pub release: Release,
    /// After the policy's levels, and this target's waivers.
    pub results: Vec<Finding>,
    /// What changed since the previous release.
    comparison: Option<Comparison>,
}

/// One image of the release.
#[derive(Clone, Copy)]
pub struct VerifiedImage<'a> {
    pub spec: &'a ImageSpec,
    pub image: &'a Image,
    /// Where it was read from, if it could be opened.
    pub store: Option<&'a Store>,
}

impl VerifiedTarget {
    pub fn is_accepted(&self) -> bool {
        Verdict::of(&self.results) == Verdict::Accepted
    }
}

impl Verified {
    /// Pure. `releases` are in the order of the spec's targets.
    pub fn judge(spec: Spec, releases: Vec<Release>, today: Date) -> Self {
        Self::with_each(spec, releases, |spec, target, release| VerifiedTarget {
            results: checks::judge(spec, target, &release, today),
            comparison: comparison(spec, &release),
            target: target.clone(),
            release,
        })
    }

    /// One that is incomplete for every target, because of `fault`.
    pub fn unjudged(spec: Spec, releases: Vec<Release>, fault: &Fault) -> Self {
        let unknown = Judgement::unread(fault).about("judging the release");
        let unknown = unknown.by(CheckId::CommandInput);
        Self::with_each(spec, releases, |_, target, release| VerifiedTarget {
            results: vec![unknown.clone()],
            comparison: None,
            target: target.clone(),
            release,
        })
    }

    fn with_each(
        spec: Spec,
        releases: Vec<Release>,
        judge: impl Fn(&Spec, &Target, Release) -> VerifiedTarget,
    ) -> Self {
        let verified = |(target, release)| judge(&spec, target, release);
        let targets = spec.targets.iter().zip(releases).map(verified).collect();
        Self {
            spec,
            targets,
            stores: Vec::new(),
        }
    }

    /// The only target of a command that takes no `--to`.
    pub fn first_target(&self) -> &VerifiedTarget {
        &self.targets[0]
    }

    /// The main image first.
    pub fn images(&self) -> impl Iterator<Item = VerifiedImage<'_>> {
        let images = self
            .spec
            .images
            .iter()
            .zip(self.first_target().release.images.iter());
        images
            .enumerate()
            .map(|(place, (spec, image))| VerifiedImage {
                spec,
                image,
                store: self.stores.get(place).and_then(Option::as_ref),
            })
    }

    /// Those of every target, with what they have in common said once.
    pub fn results(&self) -> Vec<Finding> {
        merge(
            self.targets
                .iter()
                .map(|verified| (&verified.target, verified.results.clone())),
        )
    }

    /// `results` are these results with the command's own, and `ran_on` the platforms on which a
    /// proof ran to a verdict.
    pub fn report(&self, command: Command, results: Vec<Finding>, ran_on: &[String]) -> Report {
        let described = self.most_descriptive_target();
        let subject = subject(&self.spec, &described.target, &described.release);
        let policy = policy_record(&self.spec, &described.target);
        let gaps = gaps(&self.spec, &described.release, &results, ran_on);
        let mut report = Report::new(command, subject, policy, results, jiff::Timestamp::now());
        report.not_verified = gaps.iter().map(|gap| gap.what.clone()).collect();
        report.gaps = gaps;
        report.comparison = described.comparison.clone();
        report
    }

    /// A report has one channel, version and chart at its head. This choice decides nothing else.
    fn most_descriptive_target(&self) -> &VerifiedTarget {
        // Channels sort with `release` first, and `floating` next.
        let first_by_channel = self
            .targets
            .iter()
            .min_by_key(|verified| &verified.target.channel);
        first_by_channel.unwrap_or(self.first_target())
    }
}
