//! Reading a chart, a kustomize bundle or a file of manifests from its address.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::try_join_all;

use super::{chart_files, slips};
use crate::chart::Metadata;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::kubernetes::Objects;
use crate::limits::{Limit, Limits};
use crate::oci::{Digest, Document, Reference, Source};
use crate::policy::{Address, WebAddress};
use crate::release::{Bundle, Chart, Manifests, Package};
use crate::store::Store;
use crate::{files, text};

pub async fn chart(address: &Address, context: &Context) -> Result<Chart> {
    let read = async {
        let (bundle, config) = match address {
            Address::Registry(reference) => published_chart(reference, context).await?,
            Address::Path(path) => (local(path, &context.limits)?, None),
            Address::Url(url) => {
                let read = downloaded(url, url, context).await;
                (
                    read.map_err(|fault| slips::about_chart_url(fault, url))?,
                    None,
                )
            }
        };
        let opened = opened_chart(bundle.clone(), config, context).await;
        if opened.is_err() && bundle.published.is_none() {
            let limits = context.limits;
            let look = move || slips::expect_chart(&bundle.package, &limits);
            context.stop.guard_blocking(look).await?;
        }
        opened
    };
    read.await
        .map_err(|fault: Fault| fault.about(format!("the chart {address}")))
}

/// `listed` is what its repository says of it.
pub(super) async fn opened_chart(
    bundle: Bundle,
    listed: Option<Metadata>,
    context: &Context,
) -> Result<Chart> {
    let package = bundle.package.clone();
    let limits = context.limits;
    let read = move || chart_files::read(&package, &limits);
    let (metadata, source) = context.stop.guard_blocking(read).await?;
    Ok(Chart {
        bundle,
        metadata,
        source: Arc::new(source),
        listed,
    })
}

pub async fn bundle(address: &Address, context: &Context) -> Result<Bundle> {
    let read = async {
        let bundle = match address {
            Address::Registry(reference) => published_bundle(reference, context).await?,
            Address::Path(path) => local(path, &context.limits)?,
            Address::Url(_) => {
                return Err(Fault::unknown("a bundle is not read from a URL").remedy(
                    "Give plain manifests with --manifests, or a bundle as a folder or as \
                     oci://HOST/PATH.",
                ));
            }
        };
        let limits = context.limits;
        let look = move || slips::expect_bundle(&bundle.package, &limits).map(|()| bundle);
        context.stop.guard_blocking(look).await
    };
    read.await
        .map_err(|fault| fault.about(format!("the kustomize bundle {address}")))
}

pub async fn manifests(address: &Address, context: &Context) -> Result<Manifests> {
    let read = async {
        let bytes = match address {
            Address::Url(url) => download(url, url, Limit::FileSize, context).await?,
            Address::Path(path) if path.is_dir() => return Err(slips::folder_for_manifests(path)),
            Address::Path(path) => files::read(path, Limit::FileSize, &context.limits)?.into(),
            Address::Registry(_) => {
                return Err(
                    Fault::unknown("plain manifests are not read from a registry")
                        .remedy("Give a chart with --chart, or a bundle with --kustomize."),
                );
            }
        };
        let (location, limits) = (address.to_string(), context.limits);
        let parse = move || {
            Ok(Manifests {
                location,
                digest: Digest::of(&bytes),
                objects: objects(&bytes, &limits)?.into(),
            })
        };
        context.stop.guard_blocking(parse).await
    };
    read.await
        .map_err(|fault| fault.about(format!("the manifests {address}")))
}

/// kubectl's parser may take what this one does not, so only an empty file is certainly broken.
fn objects(bytes: &[u8], limits: &Limits) -> Result<Objects> {
    let text = text::decode(bytes).ok_or_else(|| "it is not UTF-8".to_owned());
    let parsed = text.and_then(|text| Objects::parse(&text));
    slips::expect_manifests(bytes, parsed.as_ref().ok(), limits)?;
    let objects = parsed.map_err(|why| {
        Fault::unknown(why)
            .remedy("Mend its YAML. If it is a template, give its chart with --chart.")
    })?;
    if objects.list.is_empty() {
        return Err(Fault::broken("it holds no object"));
    }
    Ok(objects)
}

/// `origin` is where the link to it was found.
pub(super) async fn downloaded(
    origin: &WebAddress,
    url: &WebAddress,
    context: &Context,
) -> Result<Bundle> {
    let archive = download(origin, url, Limit::ChartSize, context).await?;
    Ok(Bundle {
        location: url.to_string(),
        path: None,
        published: None,
        package: Package::Archive(archive),
    })
}

pub(super) async fn download(
    origin: &WebAddress,
    url: &WebAddress,
    limit: Limit,
    context: &Context,
) -> Result<Bytes> {
    let download = context
        .network
        .http
        .download(origin.url(), url.url(), limit);
    context.stop.guard(download).await
}

/// Also gives the metadata in its config.
async fn published_chart(
    reference: &Reference,
    context: &Context,
) -> Result<(Bundle, Option<Metadata>)> {
    let (store, document) = Store::open(&Source::Registry(reference.clone()), context).await?;
    let Some(manifest) = document.image().filter(|manifest| manifest.is_chart()) else {
        return Err(Fault::broken(format!(
            "it is {}, not a Helm chart",
            kind(&document)
        )));
    };
    let content = manifest.chart_layers().next();
    let content = content.ok_or_else(|| Fault::broken("it has no layer with a chart in it"))?;
    let others = manifest.layers.iter().filter(|layer| *layer != content);
    let (config, archive, _) = tokio::try_join!(
        store.bytes(&manifest.config, Limit::ConfigSize),
        store.bytes(content, Limit::ChartSize),
        try_join_all(others.map(|layer| store.bytes(layer, Limit::ConfigSize))),
    )?;
    let config = Metadata::parse(&config).map_err(|why| Fault::broken(why).about("its config"))?;
    Ok((published(reference, document, archive), Some(config)))
}

async fn published_bundle(reference: &Reference, context: &Context) -> Result<Bundle> {
    let (store, document) = Store::open(&Source::Registry(reference.clone()), context).await?;
    let no_bundle = || {
        Fault::broken(format!(
            "it is {}, not a bundle of manifests",
            kind(&document)
        ))
    };
    // Flux takes the first layer, and does not mind that crane or Bazel wrote an image's config.
    let manifest = document.image().ok_or_else(no_bundle)?;
    let is_image = manifest.is_container_image();
    let content = match &manifest.layers[..] {
        [only] => only,
        [first, ..] if !is_image => first,
        _ => return Err(no_bundle()),
    };
    let archive = store.bytes(content, Limit::ChartSize).await?;
    if is_image && !slips::holds_kustomization(&archive, &context.limits) {
        return Err(no_bundle());
    }
    Ok(published(reference, document, archive))
}

fn published(reference: &Reference, document: Document, archive: Bytes) -> Bundle {
    Bundle {
        location: format!("oci://{reference}"),
        path: None,
        published: Some((reference.clone(), document)),
        package: Package::Archive(archive),
    }
}

fn kind(document: &Document) -> String {
    match document.image() {
        None => "an image index".into(),
        Some(manifest) if manifest.is_container_image() => "a container image".into(),
        Some(manifest) => format!("an artifact of type {}", manifest.config.media_type),
    }
}

fn local(path: &Path, limits: &Limits) -> Result<Bundle> {
    let package = if path.is_dir() {
        Package::Folder(path.to_owned())
    } else {
        Package::Archive(read(path, limits)?.into())
    };
    Ok(Bundle {
        location: path.display().to_string(),
        path: Some(path.to_owned()),
        published: None,
        package,
    })
}

fn read(path: &Path, limits: &Limits) -> Result<Vec<u8>> {
    files::read(path, Limit::ChartSize, limits).map_err(|fault| {
        if path.exists() {
            fault
        } else {
            fault.remedy(
                "One in a registry is named as oci://HOST/PATH:VERSION, and a chart in a classic \
                 repository as --chart NAME:VERSION --chart-repo URL.",
            )
        }
    })
}
