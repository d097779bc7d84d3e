//! Reading the chart and the kustomize bundle.

use std::path::Path;

use bytes::Bytes;

use crate::archive;
use crate::chart::{self, Metadata};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::files;
use crate::limits::{Limit, Limits};
use crate::oci::{Document, ImageManifest, Reference, Source, media};
use crate::policy::format::Chart as ChartRules;
use crate::policy::{Location, Template};
use crate::release::{Bundle, Chart, Package};
use crate::stop::blocking;
use crate::store::Store;

/// Fills in a reference, and gives it the tag `default_tag` if it has none.
pub fn locate(reference: &str, default_tag: &str, template: Template) -> Result<Location> {
    match template.fill(reference)?.parse().map_err(Fault::unknown)? {
        Location::Unversioned(name) => format!("oci://{name}:{}", template.fill(default_tag)?)
            .parse()
            .map_err(Fault::unknown),
        location => Ok(location),
    }
}

pub fn locate_chart(rules: &ChartRules, template: Template) -> Option<Result<Location>> {
    Some(locate(
        rules.reference.as_ref()?,
        rules.version.as_deref().unwrap_or("{version}"),
        template,
    ))
}

pub async fn chart(location: Location, context: &Context) -> Result<Chart> {
    let about = |fault: Fault| fault.about(format!("the chart {}", describe(&location)));
    let (bundle, config) = match &location {
        Location::Registry(reference) => published_chart(reference, context).await,
        other => local(other, &context.limits).map(|bundle| (bundle, None)),
    }
    .map_err(about)?;
    let (package, limits) = (bundle.package.clone(), context.limits);
    let metadata = blocking(move || metadata(&package, &limits))
        .await
        .map_err(about)?;
    Ok(Chart {
        bundle,
        metadata,
        config,
    })
}

async fn published_chart(
    reference: &Reference,
    context: &Context,
) -> Result<(Bundle, Option<Metadata>)> {
    let (store, document) = Store::open(&Source::Registry(reference.clone()), context).await?;
    let is_chart = |manifest: &&ImageManifest| manifest.config.media_type == media::HELM_CONFIG;
    let manifest = document
        .image()
        .filter(is_chart)
        .ok_or_else(|| Fault::broken(format!("it is {}, not a Helm chart", kind(&document))))?;
    let content = manifest
        .layers
        .iter()
        .find(|layer| media::HELM_CONTENT.contains(&layer.media_type.as_str()));
    let content = content.ok_or_else(|| Fault::broken("it has no layer with a chart in it"))?;
    let others = manifest
        .layers
        .iter()
        .filter(|layer| *layer != content)
        .map(|layer| store.bytes(layer, Limit::ConfigSize));
    let (config, archive, _) = tokio::try_join!(
        store.bytes(&manifest.config, Limit::ConfigSize),
        store.bytes(content, Limit::ChartSize),
        futures::future::try_join_all(others),
    )?;
    let config = Metadata::parse(&config).map_err(|why| Fault::broken(why).about("its config"))?;
    Ok((
        published(reference, document.clone(), archive),
        Some(config),
    ))
}

fn published(reference: &Reference, document: Document, archive: Bytes) -> Bundle {
    Bundle {
        location: format!("oci://{reference}"),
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

pub async fn bundle(location: Location, context: &Context) -> Result<Bundle> {
    let read = async {
        let Location::Registry(reference) = &location else {
            return local(&location, &context.limits);
        };
        let (store, document) = Store::open(&Source::Registry(reference.clone()), context).await?;
        // As Flux does, take the first layer.
        let content = document
            .image()
            .filter(|manifest| !manifest.is_container_image())
            .and_then(|manifest| manifest.layers.first());
        let content = content.ok_or_else(|| {
            Fault::broken(format!(
                "it is {}, not a bundle of manifests",
                kind(&document)
            ))
        })?;
        Ok(published(
            reference,
            document.clone(),
            store.bytes(content, Limit::ChartSize).await?,
        ))
    };
    read.await
        .map_err(|fault| fault.about(format!("the kustomize bundle {}", describe(&location))))
}

fn describe(location: &Location) -> String {
    match location {
        Location::Registry(reference) => format!("oci://{reference}"),
        Location::Unversioned(name) => format!("oci://{name}"),
        Location::Path(path) => path.display().to_string(),
    }
}

fn local(location: &Location, limits: &Limits) -> Result<Bundle> {
    let location = describe(location);
    let path = Path::new(&location);
    let package = if path.is_dir() {
        Package::Folder(path.to_owned())
    } else {
        Package::Archive(read(path, limits)?.into())
    };
    Ok(Bundle {
        location,
        published: None,
        package,
    })
}

fn read(path: &Path, limits: &Limits) -> Result<Vec<u8>> {
    files::read(path, Limit::ChartSize, limits).map_err(|fault| {
        if path.exists() {
            fault
        } else {
            fault.remedy("One in a registry is named as oci://HOST/PATH:VERSION.")
        }
    })
}

fn metadata(package: &Package, limits: &Limits) -> Result<Metadata> {
    let bytes = match package {
        Package::Folder(folder) => read(&folder.join("Chart.yaml"), limits)?,
        Package::Archive(bytes) => {
            let found = archive::files(bytes, limits, chart::is_metadata_path)?.pop();
            found
                .ok_or_else(|| Fault::broken("it holds no Chart.yaml"))?
                .1
        }
    };
    Metadata::parse(&bytes).map_err(|why| Fault::broken(why).about("its Chart.yaml"))
}
