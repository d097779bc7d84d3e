//! One audit from start to end.

use std::collections::HashMap;
use std::sync::Arc;

use futures::StreamExt;

use super::blobs::{BlobUses, RELEASES_REMEMBERED};
use super::companions::FirstReleases;
use super::judged::Judged;
use super::select::{Resolved, Selection};
use super::since::failures;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::Shared;
use crate::oci::{Descriptor, Digest, Name, Source};
use crate::policy::Policies;
use crate::report::{AuditReport, Judgement, PolicyRecord};
use crate::spec::{Options, Spec};
use crate::stop::Stop;
use crate::verify::{Verified, check_files, policy_record, verify_sharing};
use crate::version::{predecessor, releases_among};

/// Each holds its platforms' file systems while it is judged.
const RELEASES_AT_ONCE: usize = 4;

pub struct Audit {
    pub name: Name,
    pub selection: Selection,
    pub policies: Policies,
    pub options: Options,
}

impl Audit {
    /// What is in `report` by the time of a fault stays there.
    pub async fn run(&self, report: &mut AuditReport, context: &Context) -> Result<()> {
        let any_spec = self.spec_for("latest")?;
        report.policy = PolicyRecord {
            channel: String::new(),
            ..policy_record(&any_spec, any_spec.first_target())
        };

        let shared = Shared::default();
        let tags = self.tags(&shared, context).await?;
        let resolved = self
            .selection
            .resolve(&tags, &self.name, &shared.readers, context)
            .await;
        for resolved in &resolved {
            if let Some(digest) = digest(resolved) {
                shared
                    .names
                    .remember(self.name.tagged(&resolved.tag), digest)
                    .await;
            }
        }
        let judged = self.verify_all(resolved, &any_spec, &shared, context).await;
        let Some(worst) = judged.iter().map(|judged| judged.record.verdict).max() else {
            return Err(
                Fault::unknown(format!("{} has no tag that matches", self.name))
                    .remedy("Widen --versions or --tags."),
            );
        };
        report.verdict = worst;
        report.failures = failures(&judged);
        report.tags = judged.into_iter().map(|judged| judged.record).collect();
        Ok(())
    }

    fn spec_for(&self, tag: &str) -> Result<Spec> {
        let source = Source::Registry(self.name.tagged(tag));
        let spec = Spec::resolve(&source, &self.policies, self.options.clone())?;
        check_files(&spec)?;
        Ok(spec)
    }

    async fn tags(&self, shared: &Shared, context: &Context) -> Result<Arc<[String]>> {
        shared
            .names
            .tags(&self.name, context)
            .await
            .map_err(|mut fault| {
                fault
                    .remedy
                    .get_or_insert_with(|| "Check the repository's name.".into());
                fault.about(format!("the tags of {}", self.name))
            })
    }

    /// In the order given.
    async fn verify_all(
        &self,
        resolved: Vec<Resolved>,
        any_spec: &Spec,
        shared: &Shared,
        context: &Context,
    ) -> Vec<Judged> {
        let needed = needed_blobs(&resolved, &context.stop);
        let uses = BlobUses::count(needed.iter().flatten().cloned());
        let first_releases = FirstReleases::read(any_spec, shared, context).await;
        let main_image = any_spec.images[0].title();
        let bar = context.progress.items("verifying tags", resolved.len());
        let verify = async |(place, resolved): (usize, Resolved)| {
            let digest = digest(&resolved).cloned();
            let Resolved {
                tag,
                version,
                image,
            } = resolved;
            let (results, other_blobs) = match self.spec_for(&tag) {
                Ok(mut spec) => {
                    first_releases
                        .leave_out_later_companions(&mut spec, &tag, &image)
                        .await;
                    let verified = verify_sharing(&spec, Some(image), shared, context).await;
                    (verified.results(), blobs_of_other_images(&verified))
                }
                Err(fault) => (
                    vec![Judgement::unread(&fault).by(CheckId::CommandInput)],
                    Vec::new(),
                ),
            };
            uses.release(&needed[place], other_blobs, &shared.readers);
            shared.packages.age(RELEASES_REMEMBERED);
            let judged = Judged::new(
                tag,
                version.is_some(),
                digest.as_ref(),
                &main_image,
                results,
            );
            context.progress.tick(
                &bar,
                &format!("{} is {}", judged.record.tag, judged.record.verdict),
            );
            (place, judged)
        };
        let queue = futures::stream::iter(same_digests_together(resolved));
        let mut all: Vec<(usize, Judged)> = queue
            .map(verify)
            .buffer_unordered(RELEASES_AT_ONCE)
            .collect()
            .await;
        all.sort_by_key(|(place, _)| *place);
        all.into_iter().map(|(_, judged)| judged).collect()
    }
}

fn digest(resolved: &Resolved) -> Option<&Digest> {
    resolved.image.as_ref().ok().map(|image| &image.root.digest)
}

/// For each tag, those of its own image and of the release before it.
fn needed_blobs(all: &[Resolved], stop: &Stop) -> Vec<Vec<Descriptor>> {
    let tags: Vec<String> = all.iter().map(|resolved| resolved.tag.clone()).collect();
    let releases = releases_among(&tags);
    let by_tag: HashMap<&str, &Resolved> = all.iter().map(|it| (it.tag.as_str(), it)).collect();
    let before = |own: &Resolved| {
        // Each search goes through every release, and nothing will be read once the run has stopped.
        stop.check().ok()?;
        let (_, tag) = predecessor(own.version.as_ref()?, Some(&own.tag), &releases)?;
        by_tag.get(tag).copied()
    };
    let needed_by = |own| {
        let images = [own]
            .into_iter()
            .chain(before(own))
            .flat_map(|it| &it.image);
        images
            .flat_map(|image| image.tree.blobs())
            .cloned()
            .collect()
    };
    all.iter().map(needed_by).collect()
}

/// Each with its place in the order given. Tags of one digest go side by side, so that `latest`
/// does not keep a version's layers alive to the end.
fn same_digests_together(resolved: Vec<Resolved>) -> Vec<(usize, Resolved)> {
    let mut first_places: HashMap<Option<Digest>, usize> = HashMap::new();
    for (place, resolved) in resolved.iter().enumerate() {
        first_places
            .entry(digest(resolved).cloned())
            .or_insert(place);
    }
    let mut placed: Vec<(usize, Resolved)> = resolved.into_iter().enumerate().collect();
    placed.sort_by_cached_key(|(_, resolved)| first_places[&digest(resolved).cloned()]);
    placed
}

fn blobs_of_other_images(verified: &Verified) -> Vec<Descriptor> {
    let platforms = verified
        .images()
        .skip(1)
        .flat_map(|other| &other.image.platforms);
    let manifests = platforms.filter_map(|platform| platform.manifest.as_ref().ok()?.image());
    let earlier = &verified.first_target().release.previous.images;
    manifests
        .flat_map(|manifest| manifest.blobs())
        .chain(earlier.iter().flat_map(|pair| &pair.blobs))
        .cloned()
        .collect()
}
