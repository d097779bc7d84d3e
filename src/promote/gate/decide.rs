//! From the verdict on each tag to a plan for them all, or to none.

use itertools::Itertools;

use super::guards;
use crate::check_id::CheckId;
use crate::oci::{Digest, Reference};
use crate::policy::ChannelName;
use crate::promote::request::TagRequest;
use crate::promote::standing::Standing;
use crate::report::{Finding, Judgement, Outcome, Verdict};
use crate::spec::{Mobility, Role};
use crate::verify::{Verified, VerifiedTarget, merge};

pub struct Decision {
    pub results: Vec<Finding>,
    /// In the order of writing. There is a plan only if the results are accepted.
    pub plan: Option<Vec<PlannedTag>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlannedTag {
    pub reference: Reference,
    pub digest: Digest,
    /// What it holds now, and must still hold when it is written.
    pub previous: Option<Digest>,
    pub stage: Stage,
}

/// The order in which tags are written. A promotion that is cut off thus never leaves a tag that
/// leads to one which is not there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    FixedOfCompanions,
    FixedOfMainImage,
    MovingOfCompanions,
    MovingOfMainImage,
    Chart,
}

impl Stage {
    fn of(request: &TagRequest) -> Self {
        let role = request.image().map(|image| image.spec.role);
        match (role, request.mobility) {
            (None, _) => Self::Chart,
            (Some(Role::Main), Mobility::Fixed) => Self::FixedOfMainImage,
            (Some(Role::Main), _) => Self::MovingOfMainImage,
            (Some(_), Mobility::Fixed) => Self::FixedOfCompanions,
            (Some(_), _) => Self::MovingOfCompanions,
        }
    }
}

impl PlannedTag {
    pub fn tag(&self) -> &str {
        self.reference.tag.as_deref().unwrap_or_default()
    }
}

/// `other_results` are the promotion's own so far, such as those on evidence.
pub fn decide(
    verified: &Verified,
    other_results: Vec<Finding>,
    requests: &[TagRequest],
    standing: &Standing,
) -> Decision {
    let requests = in_order_of_writing(requests);
    let mut taken = Vec::new();
    let mut released = Vec::new();
    let mut of_tags = Vec::new();
    for request in &requests {
        let objections = guards::objections(request, &requests, verified, standing);
        let of_image = |mut judgement: Judgement| {
            judgement.image = request.image().map(|image| image.spec.title());
            judgement
        };
        if objections.are_none() && request.verified.is_accepted() {
            let passed = Judgement::passed(format!("{} may be written", request.reference));
            of_tags.push(of_image(passed));
        }
        if objections.taken.is_some() && is_releases_tag(request) {
            released.push(*request);
        }
        taken.extend(objections.taken.map(of_image));
        of_tags.extend(objections.others.into_iter().map(of_image));
    }
    let verification = merge(
        verified
            .targets
            .iter()
            .map(|of_target| (&of_target.target, results_that_matter(of_target, &released))),
    );
    // A tag that is taken comes first, since nothing else can mend that.
    let results = [
        findings(taken),
        verification,
        other_results,
        findings(of_tags),
    ]
    .concat();
    let is_accepted = Verdict::of(&results) == Verdict::Accepted;
    let plan = is_accepted.then(|| plan(&requests, standing));
    Decision { results, plan }
}

fn in_order_of_writing<'a, 'v>(requests: &'a [TagRequest<'v>]) -> Vec<&'a TagRequest<'v>> {
    let mut ordered: Vec<&TagRequest> = requests.iter().collect();
    ordered.sort_by_key(|request| Stage::of(request));
    ordered
}

/// Targets that share a chart each ask for its tag, and may be told the same.
fn findings(judgements: Vec<Judgement>) -> Vec<Finding> {
    let distinct = judgements.into_iter().unique();
    distinct.map(|it| it.by(CheckId::PromoteTarget)).collect()
}

fn is_releases_tag(request: &TagRequest) -> bool {
    !request.is_for_chart() && request.verified.target.channel == ChannelName::Release
}

/// Where the version exists already, its git tag and its chart are that release's. That this image
/// differs from them is no news, and no rebuild would mend it. What is wrong with its bytes stays.
fn results_that_matter(verified: &VerifiedTarget, released: &[&TagRequest]) -> Vec<Finding> {
    let own = verified.target.numbered_version();
    let is_its_version = |taken: &&&TagRequest| {
        let versions = own.zip(taken.verified.target.numbered_version());
        versions.is_some_and(|(own, taken)| own.is_same_release(taken))
    };
    let Some(taken) = released.iter().find(is_its_version) else {
        return verified.results.clone();
    };
    let why = format!("not judged, since {} is already released", taken.reference);
    let set_aside = |finding: Finding| {
        if finding.outcome >= Outcome::Warned && compares_with_the_version(finding.check) {
            Judgement::skipped(&why).by(finding.check)
        } else {
            finding
        }
    };
    let mut results: Vec<Finding> = verified.results.iter().cloned().map(set_aside).collect();
    results.dedup();
    results
}

fn compares_with_the_version(check: CheckId) -> bool {
    use CheckId::*;
    matches!(
        check,
        LabelsRevision
            | LabelsVersion
            | LabelsTag
            | GoRevision
            | ProvenanceRevision
            | GitTag
            | GitCandidate
            | CiCommit
            | CiPullRequest
            | ChartIdentity
            | ChartAppVersion
            | WorkloadImage
    )
}

fn plan(requests: &[&TagRequest], standing: &Standing) -> Vec<PlannedTag> {
    let mut plan: Vec<PlannedTag> = Vec::new();
    for request in requests {
        if plan
            .iter()
            .any(|planned| planned.reference == request.reference)
        {
            continue;
        }
        let holder = standing.holder(&request.reference).ok().flatten();
        plan.push(PlannedTag {
            reference: request.reference.clone(),
            digest: request.digest.clone(),
            previous: holder.map(|holder| holder.digest.clone()),
            stage: Stage::of(request),
        });
    }
    plan
}
