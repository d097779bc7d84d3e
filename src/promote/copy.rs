//! Copies everything under one digest, with its signatures and referrers, in such an order that
//! nothing ever points to what is not there.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use serde_json::Value;

use super::content::Content;
use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::gather::{Reader, Tree};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document};
use crate::store::{BlobOutcome, Store};

const BLOBS_AT_ONCE: usize = 6;
/// cosign before version 3 keeps these under tags that are named for the digest.
const SIGNATURE_SUFFIXES: [&str; 3] = ["sig", "att", "sbom"];
/// Room for each entry of the widest index to have a signature, an attestation and an SBOM.
const DOCUMENTS_PER_ENTRY: u64 = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BlobCounts {
    pub sent: usize,
    /// Mounted from another repository, or there already.
    pub reused: usize,
}

/// All that has to reach one repository before a tag there may point to the content.
pub struct Transfer {
    from: Store,
    blobs: BTreeMap<Digest, Descriptor>,
    /// Each comes after the documents that it lists.
    documents: Vec<Arc<Document>>,
    attachments: Vec<Attachments>,
}

/// What the source has attached to one document.
struct Attachments {
    subject: Digest,
    signature_tags: Vec<SignatureTag>,
    referrers: Vec<Descriptor>,
}

/// One of cosign's tags, and the manifest that it holds at the source.
struct SignatureTag {
    tag: String,
    manifest: Arc<Document>,
}

impl Transfer {
    /// Reads all that has to go along, before anything is written.
    pub async fn prepare(content: &Content, to: &Store, context: &Context) -> Result<Self> {
        let mut transfer = Self {
            from: content.from.clone(),
            blobs: BTreeMap::new(),
            documents: Vec::new(),
            attachments: Vec::new(),
        };
        if content.from.name() == to.name() {
            return Ok(transfer);
        }
        let reader = Reader::new(content.from.clone(), context);
        let mut pending = vec![content.root.clone()];
        let mut seen = HashSet::new();
        while let Some(top) = pending.pop() {
            let tree = Tree::read(&reader, &top).await;
            transfer.add_blobs(&tree);
            let mut documents = children_first(tree)?;
            documents.retain(|document| seen.insert(document.digest.clone()));
            context.limits.enforce(
                Limit::IndexWidth,
                seen.len() as u64 / DOCUMENTS_PER_ENTRY,
                "the list of referrers",
            )?;

            let lookups = documents
                .iter()
                .map(|document| Attachments::read(&content.from, &document.digest));
            for mut attachments in try_join_all(lookups).await? {
                pending.extend(attachments.read_documents(&reader).await?);
                transfer.attachments.push(attachments);
            }
            pending.retain(|document| !seen.contains(&document.digest));
            transfer.documents.extend(documents);
        }
        Ok(transfer)
    }

    fn add_blobs(&mut self, tree: &Tree) {
        for blob in tree.blobs().filter(|blob| !blob.is_foreign()) {
            self.blobs.insert(blob.digest.clone(), blob.clone());
        }
    }

    /// Writes everything but the tags that the user asked for.
    pub async fn send(&self, to: &Store, context: &Context) -> Result<BlobCounts> {
        let counts = self.send_blobs(to).await?;
        for document in &self.documents {
            context.stop.check()?;
            to.write_document(document).await?;
        }
        for attachments in &self.attachments {
            to.add_referrers(&attachments.subject, &attachments.referrers)
                .await?;
        }
        for attachments in &self.attachments {
            for signature_tag in &attachments.signature_tags {
                signature_tag.send(to).await?;
            }
        }
        Ok(counts)
    }

    async fn send_blobs(&self, to: &Store) -> Result<BlobCounts> {
        let mut copies = futures::stream::iter(self.blobs.values())
            .map(|blob| to.copy_blob(blob, &self.from))
            .buffer_unordered(BLOBS_AT_ONCE);
        let mut counts = BlobCounts::default();
        while let Some(outcome) = copies.try_next().await? {
            match outcome {
                BlobOutcome::Sent => counts.sent += 1,
                BlobOutcome::Reused => counts.reused += 1,
            }
        }
        Ok(counts)
    }
}

/// The tree's documents, each after those that it lists.
fn children_first(tree: Tree) -> Result<Vec<Arc<Document>>> {
    let manifests = tree.leaves.into_iter().map(|leaf| leaf.manifest);
    let mut documents = manifests.collect::<Result<Vec<_>>>()?;
    documents.extend(tree.indexes.into_iter().rev());
    Ok(documents)
}

impl Attachments {
    async fn read(from: &Store, subject: &Digest) -> Result<Self> {
        let lookups = SIGNATURE_SUFFIXES.map(|suffix| SignatureTag::read(from, subject, suffix));
        let (signature_tags, referrers) =
            tokio::try_join!(try_join_all(lookups), from.referrers(subject))?;
        Ok(Self {
            subject: subject.clone(),
            signature_tags: signature_tags.into_iter().flatten().collect(),
            referrers: referrers.entries,
        })
    }

    /// The attached documents themselves, which may have attachments of their own. A referrer that
    /// has been deleted stays listed under a tag, and is left out here.
    async fn read_documents(&mut self, reader: &Reader) -> Result<Vec<Arc<Document>>> {
        let read = async |entry| present(reader.document(entry).await);
        let referrers = try_join_all(self.referrers.iter().map(read)).await?;
        let referrers: Vec<Arc<Document>> = referrers.into_iter().flatten().collect();
        self.referrers
            .retain(|entry| referrers.iter().any(|found| found.digest == entry.digest));
        let signatures = self.signature_tags.iter().map(|tag| tag.manifest.clone());
        Ok(signatures.chain(referrers).collect())
    }
}

impl SignatureTag {
    async fn read(from: &Store, subject: &Digest, suffix: &str) -> Result<Option<Self>> {
        let tag = format!("{}.{suffix}", subject.as_tag());
        let manifest = from.look_up(&tag).await?.map(Arc::new);
        Ok(manifest.map(|manifest| Self { tag, manifest }))
    }

    /// Signatures that the destination already has under the tag are kept.
    async fn send(&self, to: &Store) -> Result<()> {
        let Some(existing) = to.look_up(&self.tag).await? else {
            return to.write_tag(&self.tag, &self.manifest, None).await;
        };
        let Some(merged) = merge_signatures(&existing, &self.manifest)? else {
            return Ok(());
        };
        to.write_tag(&self.tag, &merged, Some(&existing.digest))
            .await
    }
}

/// A manifest with the layers of both, each of which is one signature. `None` if `existing` has
/// them all. It is edited as plain JSON, so that fields which no manifest type knows are kept.
fn merge_signatures(existing: &Document, ours: &Document) -> Result<Option<Document>> {
    let mut merged = as_json(existing);
    let mut layers = layers_of(&merged);
    let our_layers = layers_of(&as_json(ours));

    let new_layers: Vec<Value> = our_layers
        .iter()
        .filter(|layer| !layers.contains(layer))
        .cloned()
        .collect();
    if new_layers.is_empty() {
        return Ok(None);
    }
    if layers.iter().all(|layer| our_layers.contains(layer)) {
        return Ok(Some(ours.clone()));
    }
    layers.extend(new_layers);
    merged["layers"] = layers.into();
    Document::of_json(&merged).map(Some).map_err(Fault::unknown)
}

fn as_json(document: &Document) -> Value {
    serde_json::from_slice(&document.bytes).unwrap_or_default()
}

fn layers_of(manifest: &Value) -> Vec<Value> {
    manifest["layers"].as_array().cloned().unwrap_or_default()
}
