//! Everything under one digest, with its signatures and referrers, copied so that nothing points to what is not there.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::gather::{Reader, Tree};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document, media};
use crate::release::{Chart, Package};
use crate::store::{Access, Store};
use crate::{archive, chart, yaml};

const BLOBS_AT_ONCE: usize = 6;
/// cosign before version 3 keeps these under tags that are named for the digest.
const ATTACHMENT_SUFFIXES: [&str; 3] = ["sig", "att", "sbom"];

/// A verified document, and where its content is.
pub struct Cargo {
    pub root: Arc<Document>,
    pub from: Store,
}

impl Cargo {
    /// A published chart keeps its manifest. An archive gets the one that `helm push` would write, less the date, so
    /// that promoting it again gives the same digest.
    pub fn of_chart(chart: &Chart, context: &Context) -> Result<Self> {
        let content = match (&chart.bundle.published, &chart.bundle.package) {
            (Some((reference, document)), _) => {
                return Ok(Self {
                    root: document.clone().into(),
                    from: Store::registry(&reference.name, Access::Pull, context),
                });
            }
            (None, Package::Archive(bytes)) => bytes,
            (None, Package::Folder(_)) => {
                return Err(Fault::unknown("a chart folder cannot be promoted")
                    .remedy("Run `helm package`, and give the .tgz."));
            }
        };
        let file = archive::files(content, &context.limits, chart::is_metadata_path)?
            .pop()
            .and_then(|(_, bytes)| yaml::decode(&bytes));
        let mut config: Value = yaml::documents(&file.unwrap_or_default())
            .map_err(Fault::unknown)?
            .pop()
            .filter(Value::is_object)
            .unwrap_or_default();
        config["version"] = chart.metadata.version.as_str().into();
        chart
            .metadata
            .app_version
            .iter()
            .for_each(|version| config["appVersion"] = version.as_str().into());
        let config = Bytes::from(config.to_string());
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": media::MANIFEST,
            "config": Descriptor::of(media::HELM_CONFIG, &config),
            "layers": [Descriptor::of(media::HELM_CONTENT[0], content)],
        });
        let manifest = Bytes::from(manifest.to_string());
        let root = Document::parse(Digest::of(&manifest), manifest).map_err(Fault::unknown)?;
        Ok(Self {
            root: root.into(),
            from: Store::holding(&[config, content.clone()], context)?,
        })
    }
}

pub struct Parcel {
    from: Store,
    blobs: BTreeMap<Digest, Descriptor>,
    /// Each comes after the documents that it lists.
    documents: Vec<Arc<Document>>,
    attachment_tags: Vec<(String, Arc<Document>)>,
    referrers: Vec<(Digest, Vec<Descriptor>)>,
}

impl Parcel {
    /// Reads all that has to go along, before anything is written.
    pub async fn pack(cargo: &Cargo, to: &Store, context: &Context) -> Result<Self> {
        let (from, (blobs, documents, attachment_tags, referrers)) =
            (cargo.from.clone(), Default::default());
        let mut parcel = Self {
            from: from.clone(),
            blobs,
            documents,
            attachment_tags,
            referrers,
        };
        if from.repository().map(|own| &own.name) == to.repository().map(|own| &own.name) {
            return Ok(parcel);
        }
        let (reader, mut pending, mut seen) = (
            Reader::new(from.clone(), context),
            vec![cargo.root.clone()],
            HashSet::new(),
        );
        while let Some(top) = pending.pop() {
            let tree = Tree::read(&reader, &top).await;
            parcel.blobs.extend(
                tree.blobs()
                    .filter(|blob| !blob.is_foreign())
                    .map(|blob| (blob.digest.clone(), blob.clone())),
            );
            let mut documents = tree
                .leaves
                .into_iter()
                .map(|leaf| leaf.manifest)
                .collect::<Result<Vec<_>>>()?;
            documents.extend(tree.indexes.into_iter().rev());
            documents.retain(|document| seen.insert(document.digest.clone()));
            context
                .limits
                .check(Limit::IndexWidth, seen.len() as u64 / 4)
                .map_err(|exceeded| Fault::limit("the list of referrers", exceeded))?;
            for (digest, tagged, referrers) in try_join_all(
                documents
                    .iter()
                    .map(|document| attached(&from, &document.digest)),
            )
            .await?
            {
                pending.extend(tagged.iter().map(|(_, document)| document.clone()));
                pending.extend(
                    try_join_all(referrers.iter().map(|entry| reader.document(entry))).await?,
                );
                parcel.attachment_tags.extend(tagged);
                parcel.referrers.push((digest, referrers));
            }
            pending.retain(|document| !seen.contains(&document.digest));
            parcel.documents.extend(documents);
        }
        Ok(parcel)
    }

    /// Gives the number of blobs sent, and of those that were mounted or there already.
    pub async fn deliver(&self, to: &Store, context: &Context) -> Result<(usize, usize)> {
        let repository = to.writable()?;
        let uploads = futures::stream::iter(self.blobs.values())
            .map(|blob| repository.receive_blob(blob, &self.from));
        let sent: Vec<bool> = uploads
            .buffer_unordered(BLOBS_AT_ONCE)
            .try_collect()
            .await?;
        for document in &self.documents {
            context.stop.check()?;
            if present(to.document(&document.digest).await)?.is_none() {
                repository.receive_document(document, None).await?;
            }
        }
        for (subject, referrers) in &self.referrers {
            repository.list_as_referrers(subject, referrers).await?;
        }
        for (tag, document) in &self.attachment_tags {
            let there = present(to.tagged(tag).await)?;
            if let Some(whole) = there.map_or(Ok(Some((**document).clone())), |there| {
                joined(&there, document)
            })? {
                repository.receive_document(&whole, Some(tag)).await?;
            }
        }
        let sent = sent.into_iter().filter(|was_sent| *was_sent).count();
        Ok((sent, self.blobs.len() - sent))
    }
}

type Attached = (Digest, Vec<(String, Arc<Document>)>, Vec<Descriptor>);

async fn attached(from: &Store, digest: &Digest) -> Result<Attached> {
    let tagged = ATTACHMENT_SUFFIXES.map(async |suffix| {
        let tag = format!("{}-{}.{suffix}", digest.algorithm(), &digest.hex()[..64]);
        Ok::<_, Fault>(present(from.tagged(&tag).await)?.map(|document| (tag, Arc::new(document))))
    });
    let (tagged, referrers) = tokio::try_join!(try_join_all(tagged), from.referrers(digest))?;
    Ok((
        digest.clone(),
        tagged.into_iter().flatten().collect(),
        referrers,
    ))
}

/// Each layer under such a tag is one signature, and those that the destination has are kept. `None` if it has all.
fn joined(there: &Document, ours: &Document) -> Result<Option<Document>> {
    let parse =
        |document: &Document| serde_json::from_slice::<Value>(&document.bytes).unwrap_or_default();
    let layers = |manifest: &Value| manifest["layers"].as_array().cloned().unwrap_or_default();
    let (mut whole, own) = (parse(there), layers(&parse(ours)));
    let theirs = layers(&whole);
    if own.iter().all(|layer| theirs.contains(layer)) {
        return Ok(None);
    }
    if theirs.iter().all(|layer| own.contains(layer)) {
        return Ok(Some(ours.clone()));
    }
    whole["layers"] = theirs
        .iter()
        .chain(own.iter().filter(|layer| !theirs.contains(layer)))
        .cloned()
        .collect();
    let bytes = Bytes::from(whole.to_string());
    Document::parse(Digest::of(&bytes), bytes)
        .map(Some)
        .map_err(Fault::unknown)
}
