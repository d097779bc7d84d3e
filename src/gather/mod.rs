//! Fills in a release. Everything starts as soon as what it depends on is known, and each layer is read once.

mod history;
mod images;
mod packages;
mod reader;
mod render;
mod tree;
mod trust;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{OptionFuture, join_all};

pub use self::history::Repositories;
pub use self::images::{config, platform};
pub use self::packages::{chart, locate_chart};
pub use self::reader::Reader;
pub use self::render::names_in_manifests;
pub use self::tree::Tree;
pub use self::trust::pull_anonymously;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{self, Document, Reference, Source};
use crate::policy::format::VersionSource;
use crate::policy::{Claim, Location, Rules, Template};
use crate::release::Release;
use crate::start::Trouble;
use crate::store::{Access, Store};
use crate::version;

pub type Opened = Result<(Arc<Reader>, Arc<Document>)>;

/// Also gives the store that the release was read from, for whatever copies it.
pub async fn release(
    source: &Source,
    rules: &Rules,
    context: &Context,
) -> (Release, Option<Store>) {
    let opened = Reader::open(source, context).shared();
    let release = release_from(
        source,
        opened.clone(),
        &Repositories::default(),
        rules,
        context,
    )
    .await;
    (
        release,
        opened.await.ok().map(|(reader, _)| reader.store.clone()),
    )
}

pub async fn release_from(
    source: &Source,
    opened: impl Future<Output = Opened>,
    repositories: &Repositories,
    rules: &Rules,
    context: &Context,
) -> Release {
    let tree = async {
        let (reader, root) = opened.await?;
        Ok::<_, Fault>((Arc::new(Tree::read(&reader, &root).await), reader, root))
    }
    .shared();
    let label = async |name: &str| {
        let (tree, reader, _) = tree.clone().await.ok()?;
        label(&reader, &tree, name).await
    };
    // A tag with a suffix may be a flavour of the version in the label, as 1.4.0-alpine is.
    let settled = rules
        .version
        .as_ref()
        .filter(|claim| rules.asserted.version.is_some() || !claim.value.contains('-'));
    let version = async {
        if settled.is_some() || rules.channel.version == VersionSource::None {
            return rules.version.clone();
        }
        let labelled = label(oci::VERSION)
            .await
            .filter(|value| version::parse(value).is_some());
        match (
            rules.version.clone(),
            labelled
                .as_deref()
                .map(|value| version::bare(value).to_owned()),
        ) {
            (Some(claim), Some(value)) if version::is_flavour_of(&claim.value, &value) => {
                Some(Claim { value, ..claim })
            }
            (None, Some(value)) => Some(Claim {
                value,
                origin: "the version label".into(),
                is_asserted: false,
            }),
            (claim, _) => claim,
        }
    }
    .shared();
    let history = async {
        let (version, labelled) = (version.clone().await, async {
            label(oci::REVISION).await?.parse().ok()
        });
        Arc::new(
            history::read(
                repositories,
                rules,
                version.as_ref().map(|claim| claim.value.as_str()),
                labelled,
                context,
            )
            .await,
        )
    }
    .shared();
    // Most references are known from the start, and need wait for neither the labels nor git.
    let locate = async |locate: &dyn Fn(Template) -> Option<Result<Location>>| {
        let known = Template {
            version: settled.map(|claim| claim.value.as_str()),
            tag: rules.tag.as_deref(),
            revision: None,
        };
        if let Ok(location) = locate(known)? {
            return Some(Ok(location));
        }
        let (version, history) = (version.clone().await, history.clone().await);
        let revision = history.revision.as_ref().map(|claim| claim.value.as_str());
        locate(Template {
            version: version.as_ref().map(|claim| claim.value.as_str()),
            revision,
            ..known
        })
    };

    let contents = async {
        let Ok((tree, reader, _)) = tree.clone().await else {
            return Default::default();
        };
        let (images, others): (Vec<_>, Vec<_>) =
            tree.leaves.iter().partition(|leaf| leaf.is_image());
        let images = join_all(
            images
                .into_iter()
                .map(|leaf| images::image(&reader, leaf, &rules.policy.executables)),
        );
        tokio::join!(
            images,
            join_all(
                others
                    .into_iter()
                    .map(|leaf| images::attachment(&reader, leaf))
            )
        )
    };
    let deployment = async {
        let is_rendered = !CheckId::all()
            .filter(|id| id.family() == "workload")
            .all(|id| rules.is_off(id));
        let chart = async {
            let location = locate(&|template| locate_chart(&rules.channel.chart, template)).await?;
            let chart = async { packages::chart(location?, context).await }.await;
            let rendered = OptionFuture::from(
                chart
                    .as_ref()
                    .ok()
                    .filter(|_| is_rendered)
                    .map(|chart| render::chart(chart, rules, context)),
            )
            .await;
            Some((chart, rendered))
        };
        let bundle = async {
            let reference = rules.channel.kustomize.reference.as_ref()?;
            let location =
                locate(&|template| Some(packages::locate(reference, "{tag}", template))).await?;
            let bundle = async { packages::bundle(location?, context).await }.await;
            let rendered = OptionFuture::from(
                bundle
                    .as_ref()
                    .ok()
                    .filter(|_| is_rendered)
                    .map(|bundle| render::bundle(bundle, rules, context)),
            )
            .await;
            Some((bundle, rendered))
        };
        let (chart, bundle) = tokio::join!(chart, bundle);
        let ((chart, from_chart), (bundle, from_bundle)) = (chart.unzip(), bundle.unzip());
        let renderings: Vec<_> = [from_chart, from_bundle]
            .into_iter()
            .flatten()
            .flatten()
            .flatten()
            .collect();
        (
            chart,
            bundle,
            render::named_images(&renderings, rules, context).await,
            renderings,
        )
    };
    let ((images, attachments), (chart, bundle, named_images, renderings), history, pinned_tag) = tokio::join!(
        contents,
        deployment,
        history.clone(),
        pinned_tag(source, context)
    );

    let tree = tree.clone().await;
    let mut release = Release {
        source: source.clone(),
        root: tree
            .as_ref()
            .map(|(.., root)| root.clone())
            .map_err(Clone::clone),
        indexes: tree
            .map(|(tree, ..)| tree.indexes.clone())
            .unwrap_or_default(),
        version: version.clone().await,
        revision: history.revision.clone(),
        git: history.git.clone(),
        ci: history.ci.clone(),
        pinned_tag,
        images,
        attachments,
        chart,
        bundle,
        renderings,
        named_images,
        dockerfile: None,
        signatures: Vec::new(),
        anonymous_pulls: Vec::new(),
    };
    let chains = release
        .images
        .iter()
        .filter_map(|image| image.readable_contents())
        .flat_map(|contents| &contents.chains);
    if chains
        .flat_map(|chain| &chain.problems)
        .any(|problem| problem.trouble == Trouble::Architecture)
    {
        let commit = release.git.as_ref().and_then(|git| git.commit.as_ref());
        release.dockerfile = history::dockerfile(repositories, rules, commit, context).await;
    }
    (release.signatures, release.anonymous_pulls) = tokio::join!(
        trust::signatures(&release, rules, context),
        trust::anonymous_pulls(&release, rules, context)
    );
    release
}

/// A label of the first platform that has it. That the others agree is a check of its own.
pub async fn label(reader: &Reader, tree: &Tree, name: &str) -> Option<String> {
    let configs = join_all(
        tree.leaves
            .iter()
            .filter(|leaf| leaf.is_image())
            .map(|leaf| config(reader, leaf)),
    )
    .await;
    let documents = tree
        .indexes
        .iter()
        .chain(tree.leaves.iter().flat_map(|leaf| &leaf.manifest));
    let mut annotated = documents.filter_map(|document| document.annotations.get(name).cloned());
    configs
        .iter()
        .flatten()
        .find_map(|config| config.label(name).map(str::to_owned))
        .or_else(|| annotated.next())
}

async fn pinned_tag(source: &Source, context: &Context) -> Option<Result<oci::Digest>> {
    let Source::Registry(Reference {
        name,
        tag: Some(tag),
        digest: Some(pinned),
    }) = source
    else {
        return None;
    };
    Some(
        Store::registry(name, Access::Pull, context)
            .tagged(tag)
            .await
            .map(|document| pinned.hasher().digest(&document.bytes)),
    )
}
