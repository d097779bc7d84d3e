//! What is to be promoted, and the manifest that a chart archive is given.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;

use crate::chart::{self, Metadata};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::{Descriptor, Document, Reference, media};
use crate::release::{Chart, Package};
use crate::store::{Access, Store};
use crate::text::decode;
use crate::{archive, yaml};

/// By where each is to be, as `NAME@DIGEST`.
pub type Contents = BTreeMap<Reference, Content>;

/// A verified document, and the store that holds all that it lists.
#[derive(Clone)]
pub struct Content {
    pub root: Arc<Document>,
    pub from: Store,
}

impl Content {
    /// A published chart keeps its manifest. An archive gets the one that `helm push` would write,
    /// less the date, so that promoting it again gives the same digest.
    pub fn of_chart(chart: &Chart, context: &Context) -> Result<Self> {
        if let Some((reference, manifest)) = &chart.bundle.published {
            return Ok(Self {
                root: manifest.clone().into(),
                from: Store::registry(&reference.name, Access::Pull, context),
            });
        }
        match &chart.bundle.package {
            Package::Archive(archive) => Self::of_archive(archive, &chart.metadata, context),
            Package::Folder(_) => Err(Fault::unknown("a chart folder cannot be promoted")
                .remedy("Run `helm package`, and give the .tgz.")),
        }
    }

    fn of_archive(archive: &Bytes, metadata: &Metadata, context: &Context) -> Result<Self> {
        let config = chart_config(archive, metadata, &context.limits)?;
        let manifest = Document::manifest_of(
            &Descriptor::of(media::HELM_CONFIG, &config),
            &[Descriptor::of(media::HELM_CONTENT[0], archive)],
        );
        Ok(Self {
            root: Arc::new(manifest.map_err(Fault::unknown)?),
            from: Store::holding(&[config, archive.clone()], context)?,
        })
    }
}

/// The archive's `Chart.yaml` as JSON, which is what helm keeps as a chart's config.
fn chart_config(archive: &[u8], metadata: &Metadata, limits: &Limits) -> Result<Bytes> {
    let file = archive::files(archive, limits, chart::is_metadata_path)?.pop();
    let text = file.and_then(|(_path, bytes)| decode(&bytes));
    let mut documents = yaml::documents(&text.unwrap_or_default()).map_err(Fault::unknown)?;
    let mut config = match documents.pop() {
        Some(Value::Object(fields)) => fields,
        _ => serde_json::Map::new(),
    };
    // YAML reads an unquoted `1.10` as a number, and helm wants the text.
    config.insert("version".into(), metadata.version.as_str().into());
    if let Some(app_version) = &metadata.app_version {
        config.insert("appVersion".into(), app_version.as_str().into());
    }
    Ok(Value::Object(config).to_string().into())
}
