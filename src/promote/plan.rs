//! Which tags are to be written, and whether each may be.

use std::sync::Arc;

use futures::future::join_all;
use semver::Version;

use super::Order;
use super::content::Content;
use crate::chart::Metadata;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::gather::{self, Reader, Tree};
use crate::limits::Limit;
use crate::oci::{self, Digest, Document, Name};
use crate::policy::format::VersionSource;
use crate::policy::{Channel, Location, Rules};
use crate::release::{Chart, Release};
use crate::report::{Finding, Judgement, TagRecord};
use crate::store::{Access, Store};
use crate::text::list;
use crate::version;

pub struct Target {
    pub name: Name,
    tag: String,
    pub store: Store,
    pub content: Arc<Content>,
    moves: bool,
    previous: Option<Digest>,
    objection: Option<Judgement>,
}

/// In the order of writing: a fixed tag before a floating one, and within each an image before the chart that names it.
pub struct Plan {
    pub targets: Vec<Target>,
}

impl Plan {
    pub async fn new(
        release: &Release,
        store: &Store,
        rules: &Rules,
        order: &Order,
        context: &Context,
    ) -> Result<Self> {
        let target = |name: &Name, tag: &str, content: &Arc<Content>, moves: bool| {
            let store = Store::registry(
                name,
                if order.is_dry_run {
                    Access::Pull
                } else {
                    Access::Push
                },
                context,
            );
            Target {
                name: name.clone(),
                tag: tag.to_owned(),
                store,
                content: content.clone(),
                moves,
                previous: None,
                objection: None,
            }
        };
        let image = Arc::new(Content {
            root: release.root.clone()?,
            from: store.clone(),
        });
        let labelled = release.images.iter().find_map(|image| {
            image
                .label(oci::VERSION)
                .filter(|label| version::parse(label).is_some())
        });
        let spelt = labelled
            .map(str::to_owned)
            .or_else(|| Some(release.version.as_ref()?.value.clone()))
            .or_else(|| release.source.tag());
        let stated = spelt.and_then(|text| version::parse(&text));
        let mut targets = Vec::new();
        for (name, tag) in rules
            .asserted
            .final_names
            .iter()
            .filter_map(|reference| Some((&reference.name, reference.tag.as_deref()?)))
        {
            let channel = Channel::of(Some(tag), &rules.policy);
            let known = labelled
                .iter()
                .map(ToString::to_string)
                .chain(rules.asserted.version.clone());
            let objection = known
                .filter(|_| channel.version != VersionSource::None)
                .find_map(|known| misnamed(tag, &known));
            let from_source = release
                .source
                .tag()
                .filter(|_| labelled.is_none())
                .and_then(|own| version::parse(&own));
            let objection = objection.or_else(|| {
                from_source
                    .filter(|_| channel.version != VersionSource::None)
                    .and_then(|own| misnamed_candidate(tag, &own))
            });
            let objection = objection.or_else(|| {
                (channel.name == "floating").then(|| unfit_to_float(tag, stated.as_ref()))?
            });
            targets.push((
                Target {
                    objection,
                    ..target(name, tag, &image, channel.moves)
                },
                stated.clone(),
            ));
        }
        if !order.charts.is_empty() {
            let chart = release
                .chart()
                .ok_or_else(|| Fault::unknown("there is no chart to promote"))?;
            let (content, own) = (
                Arc::new(Content::of_chart(chart, context)?),
                version::parse(&chart.metadata.version),
            );
            // `0.0.0-edge` stands for no version at all, and moves with its channel.
            let floats = own
                .as_ref()
                .is_some_and(|own| (own.major, own.minor, own.patch) == (0, 0, 0))
                || rules.channel.version == VersionSource::None
                    && rules.channel.chart.version.is_some();
            for location in &order.charts {
                let (name, tag, objection) = chart_target(location, chart)?;
                targets.push((
                    Target {
                        objection,
                        ..target(&name, &tag, &content, floats && rules.channel.moves)
                    },
                    own.clone(),
                ));
            }
        }
        let mut targets = join_all(
            targets
                .into_iter()
                .map(|(target, version)| target.look_up(version, order.allows_rollback, context)),
        )
        .await;
        targets.sort_by_key(|target| target.moves);
        Ok(Self { targets })
    }

    pub fn findings(&self) -> Vec<Finding> {
        let allowed = |target: &Target| Judgement::passed(format!("{target} may be written"));
        self.targets
            .iter()
            .map(|target| {
                target
                    .objection
                    .clone()
                    .unwrap_or_else(|| allowed(target))
                    .by(CheckId::PromoteTarget)
            })
            .collect()
    }
}

fn wrong_version(tag: &str, version: impl std::fmt::Display) -> Judgement {
    Judgement::failed(format!(
        "the image is version {version}, and is never given the tag {tag}"
    ))
    .remedy("Promote it to a tag of its own version.")
}

/// Holds whatever the policy makes of the labels' checks.
fn misnamed(tag: &str, known: &str) -> Option<Judgement> {
    let fits = match (
        version::parse(tag),
        version::series(tag),
        version::parse(known)?,
    ) {
        (Some(_), ..) => version::same(tag, known) || version::is_flavour_of(tag, known),
        (None, series, known) => version::is_in_series(&known, &series?),
    };
    (!fits).then(|| wrong_version(tag, known))
}

fn unfit_to_float(tag: &str, version: Option<&Version>) -> Option<Judgement> {
    match version {
        None => version::series(tag).map(|_| {
            Judgement::unknown(format!(
                "the image states no version, so it cannot be told to belong under the tag {tag}"
            ))
            .remedy("Give --expect-version.")
        }),
        Some(version) => (!version.pre.is_empty()
            && !version::is_flavour_of(
                &version.to_string(),
                &format!("{}.{}.{}", version.major, version.minor, version.patch),
            ))
        .then(|| {
            Judgement::warned(format!(
                "the tag {tag} is given to the pre-release {version}"
            ))
            .remedy("Leave floating tags to final releases.")
        }),
    }
}

/// With no label, the candidate's own tag is all that says which version it is. Its suffix does not count.
fn misnamed_candidate(tag: &str, own: &Version) -> Option<Judgement> {
    let numbers = version::parse(tag)
        .map(|to| vec![to.major, to.minor, to.patch])
        .or_else(|| version::series(tag))?;
    (![own.major, own.minor, own.patch].starts_with(&numbers)).then(|| wrong_version(tag, own))
}

fn chart_target(location: &Location, chart: &Chart) -> Result<(Name, String, Option<Judgement>)> {
    let (own_name, own_tag) = (
        &chart.metadata.name,
        chart.metadata.version.replace('+', "_"),
    );
    let (name, tag) = match location {
        Location::Unversioned(name) => (name.clone(), None),
        Location::Registry(reference) if reference.digest.is_none() => {
            (reference.name.clone(), reference.tag.clone())
        }
        _ => {
            return Err(Fault::unknown(
                "--chart-to takes oci://HOST/PATH, with or without a version",
            ));
        }
    };
    // The version comes from the chart, so it is parsed before it goes into a URL.
    let tag = format!("{name}:{}", tag.unwrap_or(own_tag.clone()))
        .parse::<oci::Reference>()
        .map_err(Fault::unknown)?
        .tag
        .unwrap_or_default();
    let objection = (name.last_part() != own_name || tag != own_tag).then(|| {
        Judgement::unknown(format!(
            "the chart is {own_name} {own_tag}, and helm would not find it as {name}:{tag}"
        ))
        .remedy(format!(
            "Give a path that ends in /{own_name}, and no version."
        ))
    });
    Ok((name, tag, objection))
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name.tagged(&self.tag).fmt(f)
    }
}

impl Target {
    async fn look_up(
        mut self,
        version: Option<Version>,
        allows_rollback: bool,
        context: &Context,
    ) -> Self {
        let judged = async {
            let Some(current) = self.store.look_up(&self.tag).await? else {
                return Ok((None, None));
            };
            let (digest, own) = (current.digest.clone(), &self.content.root.digest);
            let objection = match () {
                () if digest == *own => None,
                () if !self.moves => Some(
                    Judgement::failed(format!("{self} already holds another digest, and does not move"))
                        .contrast(own, &digest)
                        .remedy("Publish a new version. If this tag is meant to move, give its channel `moves: true`."),
                ),
                () if allows_rollback => None,
                () => self.rollback(version.as_ref(), self.version_of(current, context).await?),
            };
            Ok::<_, Fault>((Some(digest), objection))
        };
        let (previous, objection) = judged
            .await
            .unwrap_or_else(|fault| (None, Some(Judgement::unread(&fault))));
        self.previous = previous;
        self.objection = objection
            .into_iter()
            .chain(self.objection)
            .max_by_key(|finding| finding.outcome);
        self
    }

    fn rollback(&self, own: Option<&Version>, current: Option<Version>) -> Option<Judgement> {
        let remedy = "If that is meant, give --allow-rollback.";
        let Some(current) = current else {
            return own.map(|own| {
                Judgement::warned(format!(
                    "what {self} holds states no version, so {own} cannot be told to be newer"
                ))
            });
        };
        match (own, current) {
            (Some(own), current) => own.cmp_precedence(&current).is_lt().then(|| {
                Judgement::failed(format!("{self} would move back from {current} to {own}"))
                    .remedy(remedy)
            }),
            (None, current) => Some(
                Judgement::unknown(format!(
                    "{self} holds {current}, and this release states no version to compare"
                ))
                .remedy(remedy),
            ),
        }
    }

    /// What cannot be read is a fault, never "no version".
    async fn version_of(&self, document: Document, context: &Context) -> Result<Option<Version>> {
        if let Some(manifest) = document
            .image()
            .filter(|manifest| !manifest.is_container_image())
        {
            let config = self
                .store
                .bytes(&manifest.config, Limit::ConfigSize)
                .await?;
            return Ok(Metadata::parse(&config)
                .ok()
                .and_then(|metadata| version::parse(&metadata.version)));
        }
        let reader = Reader::new(self.store.clone(), context);
        let tree = Tree::read(&reader, &document.into()).await;
        for leaf in tree
            .leaves
            .iter()
            .filter(|leaf| leaf.is_image() || leaf.manifest.is_err())
        {
            present(gather::config(&reader, leaf).await)?;
        }
        Ok(gather::label(&reader, &tree, oci::VERSION)
            .await
            .and_then(|label| version::parse(&label)))
    }

    pub async fn confirm_unmoved(&self) -> Result<()> {
        match self.store.digest_of(&self.tag).await? {
            now if now == self.previous || now.as_ref() == Some(&self.content.root.digest) => {
                Ok(())
            }
            now => Err(Fault::unknown(format!(
                "{self} changed during the copy, and now holds {}",
                list(now)
            ))),
        }
    }

    pub async fn write(&self) -> Result<()> {
        self.store
            .write_tag(&self.tag, &self.content.root, self.previous.as_ref())
            .await
    }

    pub fn record(&self) -> TagRecord {
        let previous = self.previous.as_ref().map(ToString::to_string);
        TagRecord {
            reference: self.to_string(),
            digest: self.content.root.digest.to_string(),
            previous,
            done: false,
        }
    }
}
