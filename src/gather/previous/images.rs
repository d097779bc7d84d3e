//! An earlier image beside this one: all its platforms by name, and the files of one.

use std::sync::Arc;

use futures::future::try_join_all;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::image::OpenImage;
use crate::gather::platform::{config, platform};
use crate::gather::reader::Reader;
use crate::gather::readers::Readers;
use crate::gather::tree::{Leaf, Tree};
use crate::memo::Memo;
use crate::oci::{Descriptor, Platform, Source};
use crate::release::{ImagePair, Outline, Outlines};
use crate::rootfs::Layer;

/// Each is read once, however many targets it is the previous of.
#[derive(Default)]
pub struct ImagePairs(Memo<(usize, String), Result<Option<Arc<ImagePair>>>>);

impl ImagePairs {
    /// `None` if this release's own image cannot be read.
    pub async fn get(
        &self,
        place: usize,
        earlier: &Source,
        own: impl Future<Output = Option<OpenImage>>,
        readers: &Readers,
        context: &Context,
    ) -> Result<Option<Arc<ImagePair>>> {
        let read = async {
            let (listed, own) = tokio::join!(listed(earlier, readers, context), own);
            match own {
                Some(own) => Ok(Some(Arc::new(pair(place, listed?, own).await?))),
                None => Ok(None),
            }
        };
        self.0.get((place, earlier.to_string()), read).await
    }
}

async fn listed(source: &Source, readers: &Readers, context: &Context) -> Result<OpenImage> {
    let (reader, root) = readers.root(source, context).await?;
    let root = Arc::new(root);
    let tree = Tree::list(&reader, &root).await;
    Ok(OpenImage { reader, root, tree })
}

async fn pair(place: usize, earlier: OpenImage, own: OpenImage) -> Result<ImagePair> {
    let (before, after) = tokio::join!(platforms(&earlier), platforms(&own));
    let (before, after) = (before?, after.unwrap_or_default());
    if before.is_empty() {
        return Err(Fault::broken("it holds no image"));
    }
    let mut pair = ImagePair {
        place,
        digest: earlier.root.digest.clone(),
        platforms: before
            .iter()
            .map(|(platform, _)| platform.clone())
            .collect(),
        blobs: Vec::new(),
        outlines: Ok(None),
    };
    let common = before.iter().filter_map(|(platform, old)| {
        let (_, new) = after.iter().find(|(other, _)| other == platform)?;
        platform.is_linux().then_some((platform, *old, *new))
    });
    let Some((platform, old, new)) = common.min_by_key(|(it, ..)| it.architecture != "amd64")
    else {
        return Ok(pair);
    };
    match old.read(&earlier.reader).await {
        Ok(old) => {
            let manifest = old.readable_manifest().into_iter();
            pair.blobs = manifest.flat_map(|it| it.blobs()).cloned().collect();
            let before = Side::new(&earlier, &old, platform);
            pair.outlines = outlines(before, Side::new(&own, new, platform)).await;
        }
        Err(fault) => pair.outlines = Err(fault.about("its manifest")),
    }
    Ok(pair)
}

async fn platforms(image: &OpenImage) -> Result<Vec<(Platform, &Leaf)>> {
    let leaves = image.tree.leaves.iter().filter(|leaf| leaf.is_image());
    let named = async |leaf| Ok((platform(&image.reader, leaf).await?, leaf));
    try_join_all(leaves.map(named)).await
}

/// What is wrong with this release's own files is for other checks to say.
async fn outlines(before: Side<'_>, after: Side<'_>) -> Result<Option<Outlines>> {
    let (old, new) = tokio::join!(before.outline(after), after.outline(after));
    let Ok(new) = new else {
        return Ok(None);
    };
    Ok(Some(Outlines {
        platform: after.platform.clone(),
        before: old?,
        after: new,
    }))
}

/// One platform's image in one of the two releases.
#[derive(Clone, Copy)]
struct Side<'a> {
    reader: &'a Reader,
    leaf: &'a Leaf,
    platform: &'a Platform,
}

impl<'a> Side<'a> {
    fn new(image: &'a OpenImage, leaf: &'a Leaf, platform: &'a Platform) -> Self {
        Self {
            reader: &image.reader,
            leaf,
            platform,
        }
    }

    fn blobs(self) -> &'a [Descriptor] {
        let manifest = self.leaf.readable_manifest();
        manifest.map_or(&[], |manifest| &manifest.layers)
    }

    /// `own` is this release, whose layers are read in any case.
    async fn outline(self, own: Self) -> Result<Outline> {
        let layers = (0..self.blobs().len()).map(|place| self.layer(place, own));
        let (config, layers) =
            tokio::try_join!(config(self.reader, self.leaf), try_join_all(layers))?;
        let (platform, limits) = (self.platform.clone(), self.reader.context.limits);
        let outline = move || Outline::of(config, &layers, &platform, &limits);
        self.reader.context.stop.guard_blocking(outline).await
    }

    async fn layer(self, place: usize, own: Self) -> Result<Arc<Layer>> {
        let blob = &self.blobs()[place];
        let read = match self.twin(place, own).await {
            Some(twin) => own.reader.layer(twin).await,
            None => self.reader.layer(blob).await,
        };
        read.map_err(|fault| fault.about(format!("layer {}", blob.digest.short())))
    }

    /// The layer of `own` that has the same files, wherever that release is kept.
    async fn twin(self, place: usize, own: Self) -> Option<&'a Descriptor> {
        let digest = &self.blobs()[place].digest;
        let same_blob = own.blobs().iter().find(|blob| blob.digest == *digest);
        // Only an image on this machine is likely to be packed otherwise than it is published.
        if same_blob.is_some() || own.reader.store.name().is_some() {
            return same_blob;
        }
        let configs =
            tokio::try_join!(config(self.reader, self.leaf), config(own.reader, own.leaf));
        let (theirs, ours) = configs.ok()?;
        let unpacked = theirs.diff_ids.get(place)?;
        own.blobs()
            .get(ours.diff_ids.iter().position(|id| id == unpacked)?)
    }
}
