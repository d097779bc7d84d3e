//! Many tags of one repository, verified with all that they share read once.

mod since;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use futures::StreamExt;

pub use self::since::failures;
use crate::check_id::CheckId;
use crate::checks;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::{self, Reader, Repositories, Tree};
use crate::oci::{Descriptor, Digest, Document, Name, Source};
use crate::policy::Rules;
use crate::report::{AuditedTag, Finding, Judgement, Outcome, Verdict};
use crate::store::{Access, Store};
use crate::{text, version};

const LOOKUPS_AT_ONCE: usize = 16;
/// Each holds its platforms' file systems while it is judged.
const RELEASES_AT_ONCE: usize = 4;

pub struct Selection {
    pub versions: Option<semver::VersionReq>,
    pub patterns: Vec<String>,
}

impl Selection {
    /// Versions in order, then other tags by name.
    fn of(&self, mut tags: Vec<String>) -> Vec<String> {
        let is_attachment = |tag: &str| {
            tag.split_once('-').is_some_and(|(algorithm, rest)| {
                ["sha256", "sha512"].contains(&algorithm)
                    && rest.split('.').next().is_some_and(|hex| hex.len() >= 64)
            })
        };
        tags.retain(|tag| {
            !is_attachment(tag)
                && self.versions.as_ref().is_none_or(|range| {
                    version::parse(tag).is_some_and(|version| range.matches(&version))
                })
                && (self.patterns.is_empty()
                    || self.patterns.iter().any(|pattern| text::glob(pattern, tag)))
        });
        tags.sort_by_cached_key(|tag| {
            (
                version::parse(tag).is_none(),
                version::parse(tag),
                tag.clone(),
            )
        });
        tags
    }
}

/// One tag's result, and the worst outcome of each check on each platform.
pub struct Judged {
    pub tag: AuditedTag,
    outcomes: HashMap<(CheckId, Option<String>), Outcome>,
}

pub async fn audit(
    name: &Name,
    selection: &Selection,
    rules_for: impl Fn(&Source) -> Result<Rules>,
    context: &Context,
) -> Result<Vec<Judged>> {
    let reader = Reader::new(Store::registry(name, Access::Pull, context), context);
    let tags = selection.of(reader.store.tags().await.map_err(|fault| Fault {
        remedy: fault
            .remedy
            .clone()
            .or(Some("Check the repository's name.".into())),
        ..fault.about(format!("the tags of {name}"))
    })?);

    // Manifests come first, and tell when each layer has been needed for the last time.
    let bar = context.progress.items("resolving tags", tags.len());
    let resolve = async |tag: String| {
        let root = reader.store.tagged(&tag).await.map(Arc::new);
        let blobs = futures::future::OptionFuture::from(
            root.as_ref().ok().map(|root| Tree::read(&reader, root)),
        )
        .await;
        bar.inc(1);
        (
            tag,
            root,
            blobs.iter().flat_map(Tree::blobs).cloned().collect(),
        )
    };
    let resolved: Vec<(String, Result<Arc<Document>>, Vec<Descriptor>)> =
        futures::stream::iter(tags)
            .map(resolve)
            .buffered(LOOKUPS_AT_ONCE)
            .collect()
            .await;
    drop(bar);
    let users: RefCell<HashMap<Digest, usize>> = RefCell::default();
    resolved
        .iter()
        .flat_map(|(.., blobs)| blobs)
        .for_each(|blob| *users.borrow_mut().entry(blob.digest.clone()).or_default() += 1);

    // Tags of one digest go side by side, so that `latest` does not keep a version's layers alive to the end.
    let mut order: Vec<usize> = (0..resolved.len()).collect();
    let digest = |place: usize| resolved[place].1.as_ref().ok().map(|root| &root.digest);
    let first_place: HashMap<Option<&Digest>, usize> = order
        .iter()
        .rev()
        .map(|place| (digest(*place), *place))
        .collect();
    order.sort_by_key(|place| first_place[&digest(*place)]);

    let (bar, repositories) = (
        context.progress.items("verifying tags", resolved.len()),
        Repositories::default(),
    );
    let verify = async |place: usize| {
        let (tag, root, blobs) = &resolved[place];
        let source = Source::Registry(name.tagged(tag));
        let results = match rules_for(&source) {
            Ok(rules) => {
                let opened = async { Ok((reader.clone(), root.clone()?)) };
                let release =
                    gather::release_from(&source, opened, &repositories, &rules, context).await;
                checks::report(
                    "audit",
                    &release,
                    &rules,
                    checks::run(&release, &rules),
                    Vec::new(),
                )
                .results
            }
            Err(fault) => vec![Judgement::unread(&fault).by(CheckId::CommandInput)],
        };
        for blob in blobs {
            if *users
                .borrow_mut()
                .entry(blob.digest.clone())
                .and_modify(|left| *left -= 1)
                .or_default()
                == 0
            {
                reader.forget(blob);
            }
        }
        context
            .progress
            .tick(&bar, &format!("{tag} is {}", Verdict::of(&results)));
        (place, judged(tag, digest(place), results))
    };
    let mut all: Vec<(usize, Judged)> = futures::stream::iter(order.clone())
        .map(verify)
        .buffer_unordered(RELEASES_AT_ONCE)
        .collect()
        .await;
    all.sort_by_key(|(place, _)| *place);
    Ok(all.into_iter().map(|(_, judged)| judged).collect())
}

fn judged(tag: &str, digest: Option<&Digest>, mut results: Vec<Finding>) -> Judged {
    let mut tag = AuditedTag {
        tag: tag.to_owned(),
        digest: digest.map(ToString::to_string),
        verdict: Verdict::of(&results),
        ..AuditedTag::default()
    };
    let mut outcomes = HashMap::new();
    for finding in results
        .iter()
        .filter(|finding| finding.outcome != Outcome::Skipped)
    {
        let worst = finding
            .platform
            .clone()
            .map(|platform| tag.platforms.entry(platform).or_insert(finding.outcome));
        for worst in worst.into_iter().chain([outcomes
            .entry((finding.check, finding.platform.clone()))
            .or_insert(finding.outcome)])
        {
            *worst = finding.outcome.max(*worst);
        }
    }
    results.retain(Finding::is_notable);
    results.shrink_to_fit();
    Judged {
        tag: AuditedTag { results, ..tag },
        outcomes,
    }
}
