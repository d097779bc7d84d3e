//! Images on this machine: an OCI layout in a folder or an archive, and what `docker save` writes.

mod docker;
mod files;

use std::collections::HashMap;

use bytes::Bytes;

use self::files::Files;
pub use self::files::Slice;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{self, Descriptor, Digest, Document, Source};
use crate::stop::blocking;
use crate::text::list;

pub struct Local {
    files: Files,
    /// What the source lists at its top.
    entries: Vec<Descriptor>,
    /// Blobs that are not at `blobs/ALGORITHM/HEX`.
    paths: HashMap<Digest, String>,
    /// A manifest that is not a file among the blobs.
    made: Option<(Digest, Bytes)>,
}

impl Local {
    /// Also gives the entry that the source names.
    pub async fn open(source: &Source, context: &Context) -> Result<(Self, Descriptor)> {
        let saved = match source {
            Source::Daemon(name) => Some(docker::save(name, context).await?),
            _ => None,
        };
        let (source, limits) = (source.clone(), context.limits);
        let open = move || match (&source, saved) {
            (Source::Layout { path, tag }, _) => {
                Self::layout(Files::folder(path)?, tag.as_deref(), &limits)
            }
            (Source::OciArchive { path, tag }, _) => {
                Self::layout(Files::archive_at(path, &limits)?, tag.as_deref(), &limits)
            }
            (Source::DockerArchive { path, tag }, _) => {
                docker::read(Files::archive_at(path, &limits)?, tag.as_deref(), &limits)
            }
            (_, Some(saved)) => docker::read(Files::archive(saved, &limits)?, None, &limits),
            _ => Err(Fault::unknown("it is not on this machine")),
        };
        context
            .stop
            .guard(blocking(open))
            .await
            .map_err(Fault::blameless)
    }

    pub fn holding(blobs: &[Bytes]) -> Result<Self> {
        let paths: HashMap<Digest, String> = blobs
            .iter()
            .map(|blob| Digest::of(blob))
            .map(|digest| (digest.clone(), digest.hex().to_owned()))
            .collect();
        let files = Files::of(
            blobs
                .iter()
                .map(|blob| (Digest::of(blob).hex().to_owned(), blob)),
        )?;
        Ok(Self {
            files,
            entries: Vec::new(),
            paths,
            made: None,
        })
    }

    fn layout(files: Files, tag: Option<&str>, limits: &Limits) -> Result<(Self, Descriptor)> {
        let bytes = files
            .read("index.json", Limit::ManifestSize, limits)
            .map_err(|fault| {
                fault.about("index.json").remedy(
                    "An OCI layout has one. For the output of `docker save`, use docker-archive:.",
                )
            })?;
        let index = Document::parse(Digest::of(&bytes), bytes.clone())
            .map_err(|why| Fault::unknown(why).about("index.json"))?;
        let made = Some((index.digest.clone(), bytes));
        let local = Self {
            files,
            entries: index.children().to_vec(),
            paths: HashMap::new(),
            made,
        };
        let mut images = local.entries.iter().filter(|entry| !is_attachment(entry));
        let root = match (tag, images.next()) {
            (Some(tag), _) => local.tagged(tag)?.clone(),
            (None, Some(first)) if images.all(|other| other.digest == first.digest) => {
                first.clone()
            }
            // Some builders write the platforms straight into index.json.
            (None, Some(_)) if local.tags().is_empty() => index.descriptor(),
            (None, Some(_)) => {
                return Err(Fault::unknown("it holds several images").remedy(local.tag_advice()));
            }
            (None, None) => return Err(Fault::unknown("it holds no image")),
        };
        Ok((local, root))
    }

    pub fn entries(&self) -> &[Descriptor] {
        &self.entries
    }

    pub fn tags(&self) -> Vec<String> {
        self.entries
            .iter()
            .filter_map(|entry| entry.annotations.get(oci::REF_NAME).cloned())
            .collect()
    }

    fn tag_advice(&self) -> String {
        match &self.tags()[..] {
            [] => "It has no tags, so name it without one.".into(),
            tags => format!(
                "Add one of its tags after a colon: {}.",
                list(tags.iter().take(20))
            ),
        }
    }

    pub fn tagged(&self, tag: &str) -> Result<&Descriptor> {
        let names = [oci::REF_NAME, "io.containerd.image.name"];
        let mut named = self.entries.iter().filter(|entry| {
            let mut names = names.iter().filter_map(|name| entry.annotations.get(*name));
            names.any(|name| {
                name == tag || name.rsplit_once(':').is_some_and(|(_, last)| last == tag)
            })
        });
        let first = named.next().ok_or_else(|| {
            Fault::missing(format!("it has no tag {tag}")).remedy(self.tag_advice())
        })?;
        if named.any(|other| other.digest != first.digest) {
            return Err(Fault::unknown(format!(
                "several of its images have the tag {tag}"
            )));
        }
        Ok(first)
    }

    pub fn manifest(&self, digest: &Digest, limits: &Limits) -> Result<Bytes> {
        match &self.made {
            Some((made, bytes)) if made == digest => Ok(bytes.clone()),
            _ => self
                .files
                .read(&self.path(digest), Limit::ManifestSize, limits),
        }
    }

    pub fn blob(&self, digest: &Digest) -> Result<Slice> {
        self.files.slice(&self.path(digest))
    }

    fn path(&self, digest: &Digest) -> String {
        self.paths
            .get(digest)
            .cloned()
            .unwrap_or_else(|| format!("blobs/{}/{}", digest.algorithm(), digest.hex()))
    }
}

/// A signature or other artifact kept beside the image.
fn is_attachment(entry: &Descriptor) -> bool {
    let is_image_type =
        |kind: &String| [oci::media::CONFIG, oci::media::DOCKER_CONFIG].contains(&kind.as_str());
    entry
        .artifact_type
        .as_ref()
        .is_some_and(|kind| !is_image_type(kind))
        || entry
            .annotations
            .get(oci::REF_NAME)
            .is_some_and(|tag| tag.starts_with("sha256-"))
}
