//! A target's packages and what they render to, each read once.

use futures::future::join_all;

use super::chart_search::ChartFinder;
use super::packages;
use super::render::{self, Renderer};
use crate::context::Context;
use crate::fault::Result;
use crate::memo::Memo;
use crate::policy::{Address, Placeholders};
use crate::release::{Bundle, Chart, Manifests, Packages, Rendering};
use crate::spec::{ChartQuery, ChartRules, RenderDepth, Spec, Target};
use crate::version::Commit;

/// All the targets of a release are judged on the same bytes, and in an audit each release's
/// packages serve again as the next one's previous.
#[derive(Default)]
pub struct PackageReader {
    pub(super) finder: ChartFinder,
    pub(super) renderer: Renderer,
    charts: Memo<ChartQuery, Result<Chart>>,
    bundles: Memo<Address, Result<Bundle>>,
    manifests: Memo<Address, Result<Manifests>>,
}

impl PackageReader {
    /// Asks about no image in them.
    pub async fn read(
        &self,
        spec: &Spec,
        target: &Target,
        commit: Option<&Commit>,
        context: &Context,
    ) -> Packages {
        let placeholders = target.placeholders(commit);
        let depth = spec.render_depth;
        let ((chart, of_chart), (bundle, of_bundle), (manifests, of_manifests)) = tokio::join!(
            self.rendered_chart(target, placeholders, depth, context),
            self.rendered_bundle(target, placeholders, depth, context),
            self.rendered_manifests(target, placeholders, depth, context),
        );
        Packages {
            chart,
            bundle,
            manifests,
            renderings: [of_chart, of_bundle, of_manifests].concat(),
            ..Packages::default()
        }
    }

    /// For a caller that is done with one of many releases: forgets what none of the last few used.
    pub fn age(&self, releases_remembered: usize) {
        self.charts.age(releases_remembered);
        self.bundles.age(releases_remembered);
        self.manifests.age(releases_remembered);
        self.renderer.age(releases_remembered);
    }

    pub(super) async fn chart(
        &self,
        rules: &ChartRules,
        placeholders: Placeholders<'_>,
        context: &Context,
    ) -> Result<Chart> {
        let query = rules.query(placeholders)?;
        let find = self.finder.find(&query, context);
        self.charts.get(query.clone(), find).await
    }

    async fn rendered_chart(
        &self,
        target: &Target,
        placeholders: Placeholders<'_>,
        depth: RenderDepth,
        context: &Context,
    ) -> (Option<Result<Chart>>, Vec<Rendering>) {
        let Some(rules) = target.chart.rules() else {
            return (None, Vec::new());
        };
        let chart = self.chart(rules, placeholders, context).await;
        let renderings = match &chart {
            Ok(chart) if depth != RenderDepth::Nothing => {
                self.renderer.chart(chart, rules, context).await
            }
            _ => Vec::new(),
        };
        (Some(chart), renderings)
    }

    async fn rendered_bundle(
        &self,
        target: &Target,
        placeholders: Placeholders<'_>,
        depth: RenderDepth,
        context: &Context,
    ) -> (Option<Result<Bundle>>, Vec<Rendering>) {
        let Some(rules) = target.bundle.rules() else {
            return (None, Vec::new());
        };
        let bundle = match rules.location.address(placeholders) {
            Ok(address) => {
                let read = packages::bundle(&address, context);
                self.bundles.get(address.clone(), read).await
            }
            Err(fault) => Err(fault),
        };
        let renderings = match &bundle {
            Ok(bundle) if depth != RenderDepth::Nothing => {
                self.renderer.bundle(bundle, rules, context).await
            }
            _ => Vec::new(),
        };
        (Some(bundle), renderings)
    }

    async fn rendered_manifests(
        &self,
        target: &Target,
        placeholders: Placeholders<'_>,
        depth: RenderDepth,
        context: &Context,
    ) -> (Vec<Result<Manifests>>, Vec<Rendering>) {
        let reads = target.manifests.iter().map(async |location| {
            let address = location.address(placeholders)?;
            let read = packages::manifests(&address, context);
            self.manifests.get(address.clone(), read).await
        });
        let files = join_all(reads).await;
        let renderings = match depth {
            RenderDepth::Nothing => Vec::new(),
            _ => files.iter().flatten().map(render::plain).collect(),
        };
        (files, renderings)
    }
}
