//! The manifests that a chart or a bundle turns into.

use std::sync::Arc;

use futures::future::join_all;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::kubernetes::Objects;
use crate::memo::Memo;
use crate::oci::Digest;
use crate::policy::Values;
use crate::release::{Bundle, Chart, Manifests, PackageKind, Rendering};
use crate::spec::{AssumedCluster, BundleRules, ChartRules};
use crate::stop::blocking;
use crate::tools::{Templated, helm, kustomize};

#[derive(PartialEq, Eq, Hash)]
struct ChartRun {
    location: String,
    digest: Option<Digest>,
    values: Option<Values>,
    cluster: AssumedCluster,
}

#[derive(PartialEq, Eq, Hash)]
struct OverlayRun {
    location: String,
    overlay: String,
}

#[derive(Clone)]
enum Output {
    Objects(Arc<Objects>),
    NeedsInput { complaint: String },
}

/// Runs helm or kustomize once for each distinct input.
#[derive(Default)]
pub struct Renderer {
    charts: Memo<ChartRun, Result<Output>>,
    overlays: Memo<OverlayRun, Result<Arc<Objects>>>,
}

impl Renderer {
    /// With its defaults, and with each named set of values.
    pub async fn chart(
        &self,
        chart: &Chart,
        rules: &ChartRules,
        context: &Context,
    ) -> Vec<Rendering> {
        let mut sets = vec![("the chart".to_owned(), None)];
        for (name, values) in &rules.values {
            sets.push((format!("the chart with the values {name}"), Some(values)));
        }
        let render = async |(name, values)| Rendering {
            name,
            kind: PackageKind::Chart,
            objects: self.with_values(chart, values, rules, context).await,
        };
        join_all(sets.into_iter().map(render)).await
    }

    async fn with_values(
        &self,
        chart: &Chart,
        values: Option<&Values>,
        rules: &ChartRules,
        context: &Context,
    ) -> Result<Option<Arc<Objects>>> {
        if chart.metadata.kind.as_deref() == Some("library") {
            return Ok(None);
        }
        let run = ChartRun {
            location: chart.bundle.location.clone(),
            values: values.cloned(),
            digest: chart.bundle.package.digest(),
            cluster: rules.cluster.clone(),
        };
        let template = async {
            match helm::template(&chart.bundle.package, values, &rules.cluster, context).await? {
                Templated::Manifests(text) => templated(text, chart).await.map(Output::Objects),
                Templated::NeedsInput { complaint } => Ok(Output::NeedsInput { complaint }),
            }
        };
        match self.charts.get(run, template).await? {
            Output::Objects(objects) => Ok(Some(objects)),
            // The named sets are there to give what the defaults lack.
            Output::NeedsInput { .. } if values.is_none() && !rules.values.is_empty() => Ok(None),
            Output::NeedsInput { complaint } => Err(Fault::unknown(complaint).remedy(
                "Give what it asks for with --values, or under chart.values. If it asks for an API \
                 of the cluster, list that under chart.apiVersions.",
            )),
        }
    }

    pub async fn bundle(
        &self,
        bundle: &Bundle,
        rules: &BundleRules,
        context: &Context,
    ) -> Vec<Rendering> {
        let render = async |overlay: &String| {
            let run = OverlayRun {
                location: bundle.location.clone(),
                overlay: overlay.clone(),
            };
            let build = async {
                let text =
                    kustomize(&bundle.package, overlay, &context.limits, &context.stop).await?;
                parsed(move || Objects::parse(&text)).await
            };
            Rendering {
                name: format!("the overlay {overlay}"),
                kind: PackageKind::Bundle,
                objects: self.overlays.get(run, build).await.map(Some),
            }
        };
        join_all(rules.overlays.iter().map(render)).await
    }
}

async fn templated(text: String, chart: &Chart) -> Result<Arc<Objects>> {
    let source = chart.source.clone();
    parsed(move || Objects::parse_templated(&text, |path| source.has_file(path))).await
}

async fn parsed(
    parse: impl FnOnce() -> Result<Objects, String> + Send + 'static,
) -> Result<Arc<Objects>> {
    let unreadable = |why| Fault::unknown(why).about("cannot read the manifests");
    blocking(move || parse().map(Arc::new).map_err(unreadable)).await
}

pub fn plain(manifests: &Manifests) -> Rendering {
    Rendering {
        name: manifests.location.clone(),
        kind: PackageKind::Manifests,
        objects: Ok(Some(manifests.objects.clone())),
    }
}
