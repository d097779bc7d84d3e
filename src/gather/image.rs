//! One image: first its manifests, and then all that they list.

use std::sync::Arc;

use futures::future::join_all;

use super::platform::{attachment, config, platform_image};
use super::reader::Reader;
use super::tree::{Leaf, Tree};
use crate::context::Context;
use crate::fault::Result;
use crate::oci::{Digest, Document, Reference, Source};
use crate::release::{Image, Statements};
use crate::spec::ImageSpec;
use crate::store::{Access, Store};

/// An image whose manifests have been read, and none of its blobs.
#[derive(Clone)]
pub struct OpenImage {
    pub reader: Arc<Reader>,
    pub root: Arc<Document>,
    pub tree: Tree,
}

impl OpenImage {
    pub async fn open(source: &Source, context: &Context) -> Result<Self> {
        let (store, root) = Store::open(source, context).await?;
        Ok(Self::under(Reader::new(store, context), root).await)
    }

    pub async fn under(reader: Arc<Reader>, root: Document) -> Self {
        let root = Arc::new(root);
        let tree = Tree::read(&reader, &root).await;
        Self { reader, root, tree }
    }

    /// Reads only the configs.
    pub async fn statements(&self) -> Statements {
        let leaves = self.tree.leaves.iter();
        let leaves: Vec<&Leaf> = leaves.filter(|leaf| leaf.may_be_image()).collect();
        let configs = join_all(leaves.iter().map(|leaf| config(&self.reader, leaf))).await;
        let manifests = leaves.iter().flat_map(|leaf| &leaf.manifest);
        let of_documents = self
            .tree
            .indexes
            .iter()
            .chain(manifests)
            .map(|document| &document.annotations);
        let of_entries = leaves.iter().map(|leaf| &leaf.entry.annotations);
        Statements::of(
            &configs,
            &of_documents.chain(of_entries).collect::<Vec<_>>(),
        )
    }

    async fn read(&self, executables: &[String]) -> Image {
        let (platforms, others): (Vec<&Leaf>, Vec<&Leaf>) =
            self.tree.leaves.iter().partition(|leaf| leaf.is_image());
        let (platforms, attachments) = tokio::join!(
            join_all(platforms.into_iter().map(|leaf| platform_image(
                &self.reader,
                leaf,
                executables
            ))),
            join_all(
                others
                    .into_iter()
                    .map(|leaf| attachment(&self.reader, leaf))
            ),
        );
        Image {
            root: Ok(self.root.clone()),
            pinned_tag: None,
            indexes: self.tree.indexes.clone(),
            platforms,
            attachments,
            statements: self.statements().await,
        }
    }
}

pub async fn image(spec: &ImageSpec, opened: &Result<OpenImage>, context: &Context) -> Image {
    let read = async {
        match opened {
            Ok(opened) => opened.read(&spec.executables).await,
            Err(fault) => Image::unread(fault.clone()),
        }
    };
    let (image, pinned_tag) = tokio::join!(read, pinned_tag(&spec.source, context));
    Image {
        pinned_tag,
        ..image
    }
}

/// What the tag of `NAME:TAG@DIGEST` points to now, hashed as the digest is.
async fn pinned_tag(source: &Source, context: &Context) -> Option<Result<Digest>> {
    let Source::Registry(Reference {
        name,
        tag: Some(tag),
        digest: Some(pinned),
    }) = source
    else {
        return None;
    };
    let document = Store::registry(name, Access::Pull, context)
        .tagged(tag)
        .await;
    Some(document.map(|document| pinned.hasher().digest(&document.bytes)))
}
