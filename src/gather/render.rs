//! The manifests that a chart or a bundle turns into.

use std::sync::Arc;

use futures::future::join_all;

use crate::context::Context;
use crate::fault::{Blame, Fault, Result};
use crate::kubernetes::Objects;
use crate::memo::Memo;
use crate::oci::Digest;
use crate::policy::Values;
use crate::release::{Bundle, Chart, Manifests, PackageKind, Rendering};
use crate::spec::{AssumedCluster, BundleRules, ChartRules};
use crate::stop::Stop;
use crate::tools::{Occasion, Templated, helm, kustomize};

#[derive(PartialEq, Eq, Hash)]
struct ChartRun {
    location: String,
    digest: Option<Digest>,
    values: Option<Values>,
    cluster: AssumedCluster,
    pass: Pass,
}

/// Why a chart is rendered.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Pass {
    First,
    /// To see what it makes up at random.
    Again,
    AgainAsUpgrade,
    WithDefaults(Vec<u8>),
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

/// A chart under one set of values.
#[derive(Clone, Copy)]
pub struct Configured<'a> {
    pub chart: &'a Chart,
    /// `None` for its defaults alone.
    pub values: Option<&'a Values>,
    pub rules: &'a ChartRules,
}

/// Its defaults and each named set, with what the rendering of each is called.
pub fn value_sets(rules: &ChartRules) -> Vec<(String, Option<&Values>)> {
    let mut sets = vec![("the chart".to_owned(), None)];
    for (name, values) in &rules.values {
        sets.push((format!("the chart with the values {name}"), Some(values)));
    }
    sets
}

impl Renderer {
    pub async fn chart(
        &self,
        chart: &Chart,
        rules: &ChartRules,
        context: &Context,
    ) -> Vec<Rendering> {
        let render = async |(name, values)| {
            let configured = Configured {
                chart,
                values,
                rules,
            };
            Rendering {
                name,
                kind: PackageKind::Chart,
                objects: self.first(configured, context).await,
            }
        };
        join_all(value_sets(rules).into_iter().map(render)).await
    }

    async fn first(
        &self,
        configured: Configured<'_>,
        context: &Context,
    ) -> Result<Option<Arc<Objects>>> {
        if configured.chart.metadata.is_library() {
            return Ok(None);
        }
        let has_named_sets = !configured.rules.values.is_empty();
        match self.run(configured, Pass::First, context).await? {
            Output::Objects(objects) => Ok(Some(objects)),
            // The named sets are there to give what the defaults lack.
            Output::NeedsInput { .. } if configured.values.is_none() && has_named_sets => Ok(None),
            Output::NeedsInput { complaint } => Err(Fault::unknown(complaint).remedy(
                "Give what it asks for with --values, or under chart.values. If it asks for an API \
                 of the cluster, list that under chart.apiVersions.",
            )),
        }
    }

    pub async fn again(
        &self,
        configured: Configured<'_>,
        context: &Context,
    ) -> Result<Arc<Objects>> {
        match self.run(configured, Pass::Again, context).await? {
            Output::Objects(objects) => Ok(objects),
            Output::NeedsInput { complaint } => Err(Fault::unknown(complaint)),
        }
    }

    /// Many charts refuse to render an upgrade with no cluster to look their passwords up in.
    pub async fn again_as_upgrade(
        &self,
        configured: Configured<'_>,
        context: &Context,
    ) -> Result<Arc<Objects>> {
        match self.run(configured, Pass::AgainAsUpgrade, context).await {
            Ok(Output::Objects(objects)) => Ok(objects),
            _ => self.again(configured, context).await,
        }
    }

    /// What helm says against the chart with these defaults in place of its own, if anything.
    pub async fn complaint_with_defaults(
        &self,
        configured: Configured<'_>,
        defaults: &[u8],
        context: &Context,
    ) -> Result<Option<String>> {
        let pass = Pass::WithDefaults(defaults.to_vec());
        match self.run(configured, pass, context).await {
            Ok(Output::Objects(_)) => Ok(None),
            Ok(Output::NeedsInput { complaint }) => Ok(Some(complaint)),
            Err(fault) if fault.blame == Blame::Broken => Ok(Some(fault.message)),
            Err(fault) => Err(fault),
        }
    }

    async fn run(
        &self,
        configured: Configured<'_>,
        pass: Pass,
        context: &Context,
    ) -> Result<Output> {
        let Configured {
            chart,
            values,
            rules,
        } = configured;
        let package = &chart.bundle.package;
        let run = ChartRun {
            location: chart.bundle.location.clone(),
            values: values.cloned(),
            digest: package.digest(),
            cluster: rules.cluster.clone(),
            pass: pass.clone(),
        };
        let occasion = match &pass {
            Pass::First | Pass::Again => Occasion::Install,
            Pass::AgainAsUpgrade => Occasion::Upgrade,
            Pass::WithDefaults(defaults) => Occasion::ReusingValues(defaults),
        };
        let template = async {
            match helm::template(package, values, occasion, &rules.cluster, context).await? {
                // That it renders at all is what is asked.
                Templated::Manifests(_) if matches!(pass, Pass::WithDefaults(_)) => {
                    Ok(Output::Objects(Arc::default()))
                }
                Templated::Manifests(text) => templated(text, chart, &context.stop)
                    .await
                    .map(Output::Objects),
                Templated::NeedsInput { complaint } => Ok(Output::NeedsInput { complaint }),
            }
        };
        self.charts.get(run, template).await
    }

    pub fn age(&self, most_idle_rounds: usize) {
        self.charts.age(most_idle_rounds);
        self.overlays.age(most_idle_rounds);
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
                let text = kustomize(bundle, overlay, &context.limits, &context.stop).await?;
                parsed(move || Objects::parse(&text), &context.stop).await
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

async fn templated(text: String, chart: &Chart, stop: &Stop) -> Result<Arc<Objects>> {
    let source = chart.source.clone();
    parsed(
        move || Objects::parse_templated(&text, |path| source.has_file(path)),
        stop,
    )
    .await
}

async fn parsed(
    parse: impl FnOnce() -> Result<Objects, String> + Send + 'static,
    stop: &Stop,
) -> Result<Arc<Objects>> {
    let unreadable = |why| Fault::unknown(why).about("cannot read the manifests");
    stop.guard_blocking(move || parse().map(Arc::new).map_err(unreadable))
        .await
}

pub fn plain(manifests: &Manifests) -> Rendering {
    Rendering {
        name: manifests.location.clone(),
        kind: PackageKind::Manifests,
        objects: Ok(Some(manifests.objects.clone())),
    }
}
