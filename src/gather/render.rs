//! The manifests that a chart or a bundle turns into, and what registries say of the images in them.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join_all, try_join_all};

use super::tree::Tree;
use super::{Reader, images};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Blame, Fault, Result};
use crate::kubernetes::Workloads;
use crate::oci::{Reference, Source};
use crate::policy::Rules;
use crate::policy::format::Values;
use crate::release::{Bundle, Chart, NamedImage, Rendering};
use crate::tools::{Templated, helm, kustomize};
use crate::yaml;

/// A build of helm may default to a version so old that current charts refuse it.
const KUBE_VERSION: &str = "1.34.0";

fn workloads(manifests: &str) -> Result<Option<Workloads>> {
    let objects = yaml::objects(manifests)
        .map_err(|why| Fault::unknown(format!("cannot read the manifests: {why}")))?;
    Ok(Some(Workloads::of(&objects)))
}

pub async fn chart(chart: &Chart, rules: &Rules, context: &Context) -> Vec<Rendering> {
    let sets = rules.channel.chart.values.clone().unwrap_or_default();
    let kube_version = rules
        .channel
        .chart
        .kube_version
        .as_deref()
        .unwrap_or(KUBE_VERSION);
    let render = async |values: Option<&Values>| {
        if chart.metadata.kind.as_deref() == Some("library") {
            return Ok(None);
        }
        match helm::template(&chart.bundle.package, values, kube_version, context).await? {
            Templated::Manifests(manifests) => workloads(&manifests),
            Templated::NeedsInput { .. } if values.is_none() && !sets.is_empty() => Ok(None),
            Templated::NeedsInput { complaint } => Err(Fault::unknown(complaint)
                .remedy("Give what it asks for with --values, or under chart.values.")),
        }
    };
    let named = sets
        .iter()
        .map(|(name, values)| (format!("the chart with the values {name}"), Some(values)));
    let all = [("the chart".to_owned(), None)].into_iter().chain(named);
    join_all(all.map(async |(name, values)| Rendering {
        name,
        is_chart: true,
        workloads: render(values).await,
    }))
    .await
}

pub async fn bundle(bundle: &Bundle, rules: &Rules, context: &Context) -> Vec<Rendering> {
    let overlays = rules
        .channel
        .kustomize
        .overlays
        .clone()
        .filter(|overlays| !overlays.is_empty())
        .unwrap_or_else(|| vec![".".into()]);
    let render = async |overlay: String| Rendering {
        workloads: kustomize(&bundle.package, &overlay, &context.limits, &context.stop)
            .await
            .and_then(|manifests| workloads(&manifests)),
        name: format!("the overlay {overlay}"),
        is_chart: false,
    };
    join_all(overlays.into_iter().map(render)).await
}

pub async fn named_images(
    renderings: &[Rendering],
    rules: &Rules,
    context: &Context,
) -> BTreeMap<Reference, Result<NamedImage>> {
    let mut references = BTreeSet::new();
    for workloads in renderings
        .iter()
        .filter_map(|rendering| rendering.workloads.as_ref().ok()?.as_ref())
    {
        references.extend(
            workloads
                .containers
                .iter()
                .filter_map(|container| container.image.parse::<Reference>().ok()),
        );
        let mentioned = workloads
            .mentions
            .iter()
            .filter_map(|(image, _)| image.parse::<Reference>().ok());
        references.extend(mentioned.filter(|reference| rules.own_names.contains(&reference.name)));
    }
    references.retain(|reference| {
        let is_own = rules.own_names.contains(&reference.name);
        // A digest of the image's own speaks for itself, and may not have been promoted yet.
        !(rules.aliases.contains(reference) || is_own && reference.digest.is_some())
            && (is_own
                || !rules.is_off(CheckId::WorkloadOtherImages)
                || reference.name.last_part()
                    == rules.name.as_ref().map_or("", |name| name.last_part()))
    });
    join_all(
        references
            .into_iter()
            .map(async |reference| (reference.clone(), named_image(reference, context).await)),
    )
    .await
    .into_iter()
    .collect()
}

/// What the chart or bundle calls an image that has no published name yet: its references to the policy's image, or
/// else to the only repository that it uses.
pub async fn names_in_manifests(rules: &Rules, context: &Context) -> Vec<Reference> {
    let locate = |reference: &Option<String>| reference.as_ref()?.parse().ok();
    let mut renderings = Vec::new();
    if let Some(location) = locate(&rules.channel.chart.reference)
        && let Ok(package) = super::packages::chart(location, context).await
    {
        renderings = chart(&package, rules, context).await;
    } else if let Some(location) = locate(&rules.channel.kustomize.reference)
        && let Ok(package) = super::packages::bundle(location, context).await
    {
        renderings = bundle(&package, rules, context).await;
    }
    let containers = renderings
        .iter()
        .filter_map(|rendering| rendering.workloads.as_ref().ok()?.as_ref())
        .flat_map(|workloads| &workloads.containers);
    let all: BTreeSet<Reference> = containers
        .filter_map(|container| container.image.parse().ok())
        .collect();
    let is_only = all.first().map(|first| &first.name) == all.last().map(|last| &last.name);
    all.into_iter()
        .filter(|reference| is_only || rules.own_names.contains(&reference.name))
        .collect()
}

async fn named_image(reference: Reference, context: &Context) -> Result<NamedImage> {
    let (reader, root) = Reader::open(&Source::Registry(reference), context).await?;
    let tree = Tree::read(&reader, &root).await;
    let mut leaves = Vec::new();
    for leaf in tree.leaves.iter().filter(|leaf| leaf.is_image()) {
        match &leaf.manifest {
            Err(fault) if fault.blame == Blame::Unknown => return Err(fault.clone()),
            // A platform that is listed and has been cleaned away is not covered.
            Err(_) => {}
            Ok(_) => leaves.push(images::platform(&reader, leaf)),
        }
    }
    Ok(NamedImage {
        digest: root.digest.clone(),
        platforms: try_join_all(leaves).await?,
    })
}
