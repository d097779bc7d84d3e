//! The facts that depend on a target's rules: its history, its packages and its signatures.

use futures::future::join_all;

use super::chart_search::ChartFinder;
use super::history::{CiQuery, HistoryReader, Repositories};
use super::image::OpenImage;
use super::named::NamedImages;
use super::names::NameReader;
use super::packages;
use super::readers::Readers;
use super::render::{self, Renderer};
use super::trust::TrustReader;
use crate::context::Context;
use crate::fault::Result;
use crate::memo::Memo;
use crate::oci::Reference;
use crate::policy::{Address, Placeholders};
use crate::release::{
    Bundle, Chart, CiFacts, Dockerfile, History, Manifests, Packages, Release, Rendering, Trust,
};
use crate::spec::{ChartQuery, RenderDepth, Spec, Target};
use crate::version::Commit;

/// What many releases can share, as those of an audit do.
#[derive(Default)]
pub struct Shared {
    pub readers: Readers,
    pub names: NameReader,
    repositories: Repositories,
    charts: ChartFinder,
}

/// Serves all the targets of one release. What they share is read once, so that each is judged on
/// the same bytes.
pub struct Gatherer<'a> {
    context: &'a Context,
    shared: &'a Shared,
    ci_answers: Memo<CiQuery, Result<CiFacts>>,
    charts: Memo<ChartQuery, Result<Chart>>,
    bundles: Memo<Address, Result<Bundle>>,
    manifests: Memo<Address, Result<Manifests>>,
    renderer: Renderer,
    named_images: NamedImages,
    trust: TrustReader,
}

impl<'a> Gatherer<'a> {
    pub fn new(shared: &'a Shared, context: &'a Context) -> Self {
        Self {
            context,
            shared,
            ci_answers: Memo::default(),
            charts: Memo::default(),
            bundles: Memo::default(),
            manifests: Memo::default(),
            renderer: Renderer::default(),
            named_images: NamedImages::default(),
            trust: TrustReader::default(),
        }
    }

    /// `labelled` gives the commit that the labels name, and is awaited only if no other is known.
    pub async fn history_and_packages(
        &self,
        spec: &Spec,
        target: &Target,
        labelled: impl Future<Output = Option<Commit>>,
    ) -> (History, Packages) {
        let reader = self.history_reader(spec, target);
        if !target.packages_depend_on_commit() {
            return tokio::join!(reader.read(labelled), self.packages(spec, target, None));
        }
        let history = reader.read(labelled).await;
        let packages = self.packages(spec, target, history.merge_commit()).await;
        (history, packages)
    }

    /// The packages and what they render to, without asking about any image in them.
    pub async fn rendered_packages(
        &self,
        spec: &Spec,
        target: &Target,
        commit: Option<&Commit>,
    ) -> Packages {
        let placeholders = target.placeholders(commit);
        let ((chart, of_chart), (bundle, of_bundle), (manifests, of_manifests)) = tokio::join!(
            self.chart(spec, target, placeholders),
            self.bundle(spec, target, placeholders),
            self.manifests(spec, target, placeholders),
        );
        Packages {
            chart,
            bundle,
            manifests,
            renderings: [of_chart, of_bundle, of_manifests].concat(),
            ..Packages::default()
        }
    }

    /// An image that the packages name, at the digest that its reference resolved to.
    pub async fn named_image(&self, reference: &Reference) -> Result<OpenImage> {
        self.named_images
            .open(reference, &self.shared.readers, self.context)
            .await
    }

    pub async fn trust(&self, spec: &Spec, target: &Target, release: &Release) -> Trust {
        self.trust.read(spec, target, release, self.context).await
    }

    pub async fn dockerfile(
        &self,
        spec: &Spec,
        target: &Target,
        release: &Release,
    ) -> Option<Dockerfile> {
        self.history_reader(spec, target).dockerfile(release).await
    }

    fn history_reader<'r>(&'r self, spec: &'r Spec, target: &'r Target) -> HistoryReader<'r> {
        HistoryReader {
            spec,
            target,
            repositories: &self.shared.repositories,
            ci_answers: &self.ci_answers,
            context: self.context,
        }
    }

    async fn packages(&self, spec: &Spec, target: &Target, commit: Option<&Commit>) -> Packages {
        let packages = self.rendered_packages(spec, target, commit).await;
        let named_images = self
            .named_images
            .look_up(&packages, spec, &self.shared.readers, self.context)
            .await;
        Packages {
            named_images,
            ..packages
        }
    }

    async fn chart(
        &self,
        spec: &Spec,
        target: &Target,
        placeholders: Placeholders<'_>,
    ) -> (Option<Result<Chart>>, Vec<Rendering>) {
        let Some(rules) = target.chart.rules() else {
            return (None, Vec::new());
        };
        let chart = match rules.query(placeholders) {
            Ok(query) => {
                let find = self.shared.charts.find(&query, self.context);
                self.charts.get(query.clone(), find).await
            }
            Err(fault) => Err(fault),
        };
        let renderings = match &chart {
            Ok(chart) if spec.render_depth != RenderDepth::Nothing => {
                self.renderer.chart(chart, rules, self.context).await
            }
            _ => Vec::new(),
        };
        (Some(chart), renderings)
    }

    async fn bundle(
        &self,
        spec: &Spec,
        target: &Target,
        placeholders: Placeholders<'_>,
    ) -> (Option<Result<Bundle>>, Vec<Rendering>) {
        let Some(rules) = target.bundle.rules() else {
            return (None, Vec::new());
        };
        let bundle = match rules.location.address(placeholders) {
            Ok(address) => {
                self.bundles
                    .get(address.clone(), packages::bundle(&address, self.context))
                    .await
            }
            Err(fault) => Err(fault),
        };
        let renderings = match &bundle {
            Ok(bundle) if spec.render_depth != RenderDepth::Nothing => {
                self.renderer.bundle(bundle, rules, self.context).await
            }
            _ => Vec::new(),
        };
        (Some(bundle), renderings)
    }

    async fn manifests(
        &self,
        spec: &Spec,
        target: &Target,
        placeholders: Placeholders<'_>,
    ) -> (Vec<Result<Manifests>>, Vec<Rendering>) {
        let reads = target.manifests.iter().map(async |location| {
            let address = location.address(placeholders)?;
            let read = packages::manifests(&address, self.context);
            self.manifests.get(address.clone(), read).await
        });
        let files = join_all(reads).await;
        let renderings = match spec.render_depth {
            RenderDepth::Nothing => Vec::new(),
            _ => files.iter().flatten().map(render::plain).collect(),
        };
        (files, renderings)
    }
}
