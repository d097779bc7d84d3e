//! The gate, and the copy by digest.

mod content;
mod copy;
mod evidence;
mod plan;

use futures::future::try_join_all;

use self::copy::Transfer;
pub use self::evidence::{Requirement, read as read_evidence, weigh};
use self::plan::{Plan, Target};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::Result;
use crate::gather;
use crate::policy::{Location, Rules};
use crate::release::Release;
use crate::report::{Finding, Judgement, Promotion, Report, Verdict};
use crate::store::Store;
use crate::text::count;

pub struct Order {
    pub charts: Vec<Location>,
    pub allows_rollback: bool,
    pub is_dry_run: bool,
}

/// Adds to the report of a verification, and writes only if that is still accepted once every target is checked.
pub async fn promote(
    report: &mut Report,
    release: &Release,
    store: &Store,
    rules: &Rules,
    order: &Order,
    context: &Context,
) {
    let planned = Plan::new(release, store, rules, order, context).await;
    let plan = match planned {
        Ok(plan) => plan,
        Err(fault) => return report.extend([Judgement::unread(&fault).by(CheckId::PromoteTarget)]),
    };
    report.extend(plan.findings());
    if report.verdict != Verdict::Accepted {
        return;
    }
    let mut promotion = Promotion {
        dry_run: order.is_dry_run,
        tags: plan.targets.iter().map(Target::record).collect(),
        ..Promotion::default()
    };
    let finding = if order.is_dry_run {
        Judgement::skipped("this is a dry run, so nothing was written").by(CheckId::PromoteCopy)
    } else {
        match context
            .stop
            .guard(carry_out(&plan, rules, &mut promotion, context))
            .await
        {
            Ok(finding) => finding,
            // Whatever went wrong, the release was sound a moment ago.
            Err(fault) => Judgement::unread(&fault)
                .remedy(
                    "No tag points to incomplete content. Run the same command again to finish.",
                )
                .by(CheckId::PromoteCopy),
        }
    };
    report.extend([finding]);
    report.promotion = Some(promotion);
}

async fn carry_out(
    plan: &Plan,
    rules: &Rules,
    promotion: &mut Promotion,
    context: &Context,
) -> Result<Finding> {
    let mut deliveries: Vec<&Target> = plan.targets.iter().collect();
    deliveries.sort_by_key(|target| &target.name);
    deliveries.dedup_by_key(|target| &target.name);
    let mut transfers = Vec::new();
    for target in &deliveries {
        transfers.push(Transfer::prepare(&target.content, &target.store, context).await?);
    }
    for (target, transfer) in deliveries.iter().zip(&transfers) {
        let _shown = context
            .progress
            .step(&format!("copying to {}", target.name));
        let counts = transfer
            .send(&target.store, context)
            .await
            .map_err(|fault| fault.about(&target.name))?;
        promotion.blobs_sent += counts.sent;
        promotion.blobs_reused += counts.reused;
    }
    for target in deliveries
        .iter()
        .filter(|_| rules.policy.public && !rules.is_off(CheckId::TrustPublic))
    {
        if let Err(fault) =
            gather::pull_anonymously(&target.name, &target.content.root.digest, context).await
        {
            let finding = Judgement::of_fault(&fault.about(format!(
                "{} is not public, so no tag was written",
                target.name
            )));
            return Ok(finding
                .remedy("Make the package public, and run this again.")
                .by(CheckId::TrustPublic));
        }
    }
    // The copy took time, in which someone else may have pushed.
    try_join_all(plan.targets.iter().map(Target::confirm_unmoved)).await?;
    for (target, record) in plan.targets.iter().zip(&mut promotion.tags) {
        target.write().await?;
        record.done = true;
    }
    let blobs = format!(
        "{} sent and {} reused",
        count(promotion.blobs_sent, "blob"),
        promotion.blobs_reused
    );
    Ok(Judgement::passed(format!(
        "{} read back, with {blobs}",
        count(promotion.tags.len(), "tag")
    ))
    .by(CheckId::PromoteCopy))
}
