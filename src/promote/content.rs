//! What is to be promoted, and the manifest that a chart archive is given.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use crate::chart::{self, Description};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{Descriptor, Digest, Document, ImageManifest, Reference, go_json, media};
use crate::release::{Chart, Package};
use crate::store::{Access, Store};
use crate::{archive, files};

/// By where each is to be, as `NAME@DIGEST`.
pub type Contents = BTreeMap<Reference, Content>;

/// A verified document, and the store that holds all that it lists.
#[derive(Clone)]
pub struct Content {
    pub root: Arc<Document>,
    pub from: Store,
}

impl Content {
    /// A published chart keeps its manifest. An archive gets the one that `helm push` would write.
    pub fn of_chart(chart: &Chart, context: &Context) -> Result<Self> {
        if let Some((reference, manifest)) = &chart.bundle.published {
            return Ok(Self {
                root: manifest.clone().into(),
                from: Store::registry(&reference.name, Access::Pull, context),
            });
        }
        match &chart.bundle.package {
            Package::Archive(archive) => {
                Self::of_archive(archive, chart.bundle.path.as_deref(), context)
            }
            Package::Folder(_) => Err(Fault::unknown("a chart folder cannot be promoted")
                .remedy("Run `helm package`, and give the .tgz.")),
        }
    }

    fn of_archive(archive: &Bytes, path: Option<&Path>, context: &Context) -> Result<Self> {
        let description = description(archive, &context.limits)?;
        let config =
            go_json::to_vec(&description).map_err(|error| Fault::unknown(error.to_string()))?;
        let mut layers = vec![Descriptor::of(media::HELM_CONTENT[0], archive)];
        let mut blobs = vec![config.clone().into(), archive.clone()];
        if let Some(path) = path
            && let Some(provenance) = provenance(path, &layers[0].digest, &context.limits)?
        {
            layers.push(Descriptor::of(media::HELM_PROVENANCE, &provenance));
            blobs.push(provenance);
        }
        let created = path.and_then(time_of_writing);
        let manifest = Document::chart_manifest_of(
            &Descriptor::of(media::HELM_CONFIG, &config),
            &layers,
            description.manifest_annotations(created.as_deref()),
        );
        Ok(Self {
            root: Arc::new(manifest.map_err(Fault::unknown)?),
            from: Store::holding(&blobs, context)?,
        })
    }

    /// What the tag holds, if that is this very archive. The manifest around it differs with the
    /// date and with who pushed it, and is left as it is.
    pub async fn already_under(tag: &str, store: Store, chart: &Chart) -> Result<Option<Self>> {
        let (None, Some(archive)) = (&chart.bundle.published, chart.bundle.package.digest()) else {
            return Ok(None);
        };
        // Whatever keeps it from being read is met again, and reported, when the tags are surveyed.
        let Ok(Some(held)) = store.look_up(tag).await else {
            return Ok(None);
        };
        let Some(manifest) = held.image().filter(|it| is_chart_of(it, &archive)) else {
            return Ok(None);
        };
        for blob in manifest.blobs() {
            store.bytes(blob, Limit::ChartSize).await.map_err(|fault| {
                fault.about(format!("the chart under the tag {tag} cannot be pulled"))
            })?;
        }
        Ok(Some(Self {
            root: Arc::new(held),
            from: store,
        }))
    }
}

fn is_chart_of(manifest: &ImageManifest, archive: &Digest) -> bool {
    let archives = manifest.chart_layers().map(|layer| &layer.digest);
    manifest.is_chart() && archives.eq([archive])
}

fn description(archive: &[u8], limits: &Limits) -> Result<Description> {
    let file = archive::files(archive, limits, chart::is_metadata_path)?.pop();
    let (_path, bytes) = file.unwrap_or_default();
    Description::parse(&bytes).map_err(|why| Fault::unknown(why).about("the chart's Chart.yaml"))
}

/// The `.prov` file beside the archive, if there is one.
fn provenance(archive: &Path, digest: &Digest, limits: &Limits) -> Result<Option<Bytes>> {
    let path = archive.with_added_extension("prov");
    if !path.exists() {
        return Ok(None);
    }
    let bytes = files::read(&path, Limit::ConfigSize, limits)?;
    let text = String::from_utf8_lossy(&bytes);
    if text.contains(".tgz: sha256:") && !text.contains(&digest.to_string()) {
        let message = format!("{} was made for another archive", path.display());
        return Err(
            Fault::unknown(message).remedy("Run `helm package --sign` again, or remove it.")
        );
    }
    Ok(Some(bytes.into()))
}

fn time_of_writing(path: &Path) -> Option<String> {
    let time = jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?;
    Some(format!("{time:.0}"))
}
