//! One promotion from start to end.

use futures::future::join_all;

use super::content::{Content, Contents};
use super::evidence::{Evidence, Requirement, weigh};
use super::floats::with_floats;
use super::gate::{self, PlannedTag};
use super::order::Order;
use super::request::{self, TagRequest};
use super::survey::Survey;
use super::write::Writer;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::Result;
use crate::gather::Shared;
use crate::limits::Limits;
use crate::oci::{Digest, Source};
use crate::policy::{Location, LocationTemplate, Policies};
use crate::proof::scenario::Scenario;
use crate::report::{Command, Finding, Judgement, Outcome, PromotionRecord, Report, TagRecord};
use crate::spec::{ChartState, ImageSpec, Options, Purpose, Spec};
use crate::store::{Access, Store};
use crate::verify::{Verified, VerifiedImage, VerifiedTarget, check_files, merge, verify_sharing};

/// All that a promotion needs from this machine.
pub struct Promotion {
    spec: Spec,
    order: Order,
    required_proofs: Vec<Requirement>,
    evidence: Vec<Evidence>,
}

/// The tags that are asked for, and what they are to hold.
struct Offer<'a> {
    requests: Vec<TagRequest<'a>>,
    contents: Contents,
}

impl Promotion {
    pub fn new(
        source: &Source,
        policies: &Policies,
        mut options: Options,
        order: Order,
        limits: &Limits,
    ) -> Result<Self> {
        policies.require_governed(options.final_names.iter().map(|target| &target.name))?;
        options.purpose = Purpose::Promote;
        options.chart_state = if order.chart_destinations.is_empty() {
            ChartState::InPlace
        } else {
            ChartState::Staged
        };
        let mut chart_repositories = order
            .chart_destinations
            .iter()
            .flat_map(Location::repository);
        options.chart_destination = chart_repositories
            .next()
            .map(LocationTemplate::of_repository);
        let spec = Spec::resolve(source, policies, options)?;
        check_files(&spec)?;
        policies.require_no_other_governs(
            spec.policy_file(),
            spec.images[1..].iter().flat_map(ImageSpec::names_for_users),
        )?;
        order.check_names(&spec)?;
        if spec.has_final_channels() {
            order.check_charts(&spec)?;
        }
        let required_proofs = Requirement::load_all(spec.proofs(), limits)?;
        let evidence = order
            .evidence_files
            .iter()
            .map(|path| Evidence::read(path, limits));
        let evidence = evidence.collect::<Result<_>>()?;
        Ok(Self {
            spec,
            order,
            required_proofs,
            evidence,
        })
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        self.required_proofs
            .iter()
            .filter_map(Requirement::scenario)
    }

    /// Writes nothing unless every target is accepted.
    pub async fn run(&self, context: &Context) -> Result<Report> {
        let shared = Shared::default();
        let main = shared
            .readers
            .open(&self.spec.images[0].source, context)
            .await;
        let spec = with_floats(&self.spec, &main, &shared, context).await?;
        check_files(&spec)?;
        let verified = verify_sharing(&spec, Some(main), &shared, context).await;
        // The image's own version may have put a target in another channel.
        self.order.check_charts(&verified.spec)?;
        let mut own_results = self.weigh_evidence(&verified, context).await;
        let ran_on = proved_platforms(&own_results);

        let mut offer = self.offer_images(&verified);
        if let Err(fault) = self.offer_charts(&verified, &mut offer, context).await {
            own_results.push(Judgement::unread(&fault).by(CheckId::PromoteTarget));
        }
        let access = self.access();
        let standing = Survey { access, context }
            .standing(&verified, &offer.requests)
            .await;
        let decision = gate::decide(&verified, own_results, &offer.requests, &standing);

        let mut report = verified.report(Command::Promote, decision.results, &ran_on);
        if let Some(plan) = &decision.plan {
            let mut record = self.record_of(plan);
            let outcome = if self.order.is_dry_run {
                Judgement::skipped("this is a dry run, so nothing was written")
                    .by(CheckId::PromoteCopy)
            } else {
                let writer = Writer {
                    plan,
                    contents: &offer.contents,
                    must_be_public: verified.spec.must_be_public,
                    context,
                };
                writer.carry_out(&mut record).await
            };
            report.extend([outcome]);
            report.promotion = Some(record);
        }
        Ok(report)
    }

    fn access(&self) -> Access {
        if self.order.is_dry_run {
            Access::Pull
        } else {
            Access::Push
        }
    }

    fn offer_images<'a>(&self, verified: &'a Verified) -> Offer<'a> {
        let requests = request::for_images(verified, &self.order);
        let mut contents = Contents::new();
        for request in &requests {
            if let Some(VerifiedImage {
                image,
                store: Some(store),
                ..
            }) = request.image()
                && let Ok(root) = &image.root
            {
                let content = Content {
                    root: root.clone(),
                    from: store.clone(),
                };
                contents.insert(request.reference.name.at(&request.digest), content);
            }
        }
        Offer { requests, contents }
    }

    /// Each target's own chart goes to every destination, under its own version.
    async fn offer_charts<'a>(
        &self,
        verified: &'a Verified,
        offer: &mut Offer<'a>,
        context: &Context,
    ) -> Result<()> {
        if self.order.chart_destinations.is_empty() || offer.requests.is_empty() {
            return Ok(());
        }
        for of_target in &verified.targets {
            let Some(chart) = &of_target.release.packages.chart else {
                continue;
            };
            let chart = chart.as_ref().map_err(Clone::clone)?;
            let content = Content::of_chart(chart, context)?;
            let digest = &content.root.digest;
            for mut request in request::for_chart(of_target, chart, digest, &self.order)? {
                let store = Store::registry(&request.reference.name, self.access(), context);
                let held = Content::already_under(request.tag(), store, chart).await?;
                let content = held.unwrap_or_else(|| content.clone());
                request.digest = content.root.digest.clone();
                offer
                    .contents
                    .insert(request.reference.name.at(&request.digest), content);
                offer.requests.push(request);
            }
        }
        Ok(())
    }

    async fn weigh_evidence(&self, verified: &Verified, context: &Context) -> Vec<Finding> {
        let weighed = verified.targets.iter().map(async |of_target| {
            let judgements = self.weigh_for(of_target, &verified.spec, context).await;
            let findings = judgements
                .into_iter()
                .map(|judgement| judgement.by(CheckId::PromoteEvidence));
            (&of_target.target, findings.collect())
        });
        merge(join_all(weighed).await)
    }

    async fn weigh_for(
        &self,
        verified: &VerifiedTarget,
        spec: &Spec,
        context: &Context,
    ) -> Vec<Judgement> {
        let VerifiedTarget {
            target, release, ..
        } = verified;
        let placeholders = target.placeholders(release.history.merge_commit());
        let mut judgements = Vec::new();
        let mut trusted = Vec::new();
        for evidence in &self.evidence {
            let authenticated = match &spec.proofs().signer {
                Some(signer) => {
                    evidence
                        .authenticate(signer.fill(placeholders), context)
                        .await
                }
                None => Ok(()),
            };
            match authenticated {
                Ok(()) => trusted.push(evidence),
                Err(fault) => judgements.push(Judgement::of_fault(&fault)),
            }
        }
        judgements.extend(weigh(
            &trusted,
            &self.required_proofs,
            spec,
            target,
            release,
        ));
        if judgements.is_empty() {
            judgements.push(Judgement::skipped("the policy requires no proof"));
        }
        judgements
    }

    fn record_of(&self, plan: &[PlannedTag]) -> PromotionRecord {
        let tags = plan.iter().map(|planned| TagRecord {
            reference: planned.reference.to_string(),
            digest: planned.digest.to_string(),
            previous: planned.previous.as_ref().map(Digest::to_string),
            done: false,
        });
        PromotionRecord {
            dry_run: self.order.is_dry_run,
            tags: tags.collect(),
            ..PromotionRecord::default()
        }
    }
}

fn proved_platforms(evidence: &[Finding]) -> Vec<String> {
    let passed = evidence
        .iter()
        .filter(|finding| finding.outcome == Outcome::Passed);
    passed
        .filter_map(|finding| finding.platform.clone())
        .collect()
}
