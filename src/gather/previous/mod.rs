//! Finding the previous release, and reading as much of it as is compared.

mod images;
mod packages;

use futures::future::join_all;

pub use self::images::ImagePairs;
use super::image::OpenImage;
use super::names::if_in_time;
use super::shared::Shared;
use crate::context::Context;
use crate::fault::{Blame, Fault, Result, present};
use crate::oci::{Name, Source};
use crate::policy::LocationTemplate;
use crate::release::{Previous, Unread};
use crate::spec::{Demand, Earlier, ImageSpec, PreviousSearch, Role, Spec, Target};
use crate::version::{Commit, TagShape, Version, VersionName, predecessor, releases_among};

const PREVIOUS: &str = "the previous release";

pub struct PreviousReader<'a> {
    pub spec: &'a Spec,
    pub target: &'a Target,
    /// The merge commit, where this release's packages are found by it.
    pub commit: Option<&'a Commit>,
    pub shared: &'a Shared,
    pub image_pairs: &'a ImagePairs,
    pub context: &'a Context,
}

impl PreviousReader<'_> {
    pub async fn read(
        &self,
        search: PreviousSearch,
        opened: impl AsyncFn(usize) -> Option<OpenImage>,
    ) -> Previous {
        let mut previous = Previous::default();
        let found = self.find(&search).await.unwrap_or_else(|fault| {
            previous.unread.push(Unread {
                what: PREVIOUS.into(),
                fault,
                demand: self.spec.demand_for_previous_images(),
            });
            None
        });
        let are_packages_given = self.spec.demand_for_previous_packages() == Demand::Required;
        let Some(earlier) = found.or(are_packages_given.then(Earlier::default)) else {
            return previous;
        };

        let (images, packages) = tokio::join!(
            self.images(&search, &earlier, opened),
            self.packages(&earlier)
        );
        let name = match &search {
            PreviousSearch::Image(source) => Some(source.to_string()),
            _ => earlier.tag.clone().or(packages.name),
        };
        Previous {
            name,
            version: earlier
                .version
                .as_ref()
                .and_then(VersionName::numbered)
                .cloned(),
            earlier: Some(earlier),
            images: images.images,
            unread: [previous.unread, images.unread, packages.unread].concat(),
            ..packages
        }
    }

    /// `None` for a first release.
    async fn find(&self, search: &PreviousSearch) -> Result<Option<Earlier>> {
        match search {
            PreviousSearch::Image(source) => self.identify(source).await.map(Some),
            PreviousSearch::Tag(tag) => Ok(Some(self.tagged(tag))),
            PreviousSearch::AmongTags { repository, below } => {
                self.among_tags(repository, below).await
            }
            PreviousSearch::AmongCharts(repository) => self.among_charts(repository).await,
            PreviousSearch::Packages => Ok(None),
        }
    }

    /// Where its name spells no version, its label may.
    async fn identify(&self, source: &Source) -> Result<Earlier> {
        let is_release = |tag: &String| matches!(TagShape::of(tag), TagShape::Full(_));
        if let Some(tag) = source.tag().filter(is_release) {
            return Ok(self.tagged(&tag));
        }
        let opened = self.shared.readers.open(source, self.context).await;
        let statements = opened
            .map_err(|fault| fault.about(source))?
            .statements()
            .await;
        let stated = statements.version().map(Version::as_str);
        Ok(Earlier {
            tag: source.tag().or(stated.map(str::to_owned)),
            version: stated.map(VersionName::new),
        })
    }

    /// Where this release's version leaves out the flavour of its tag, so does that one's.
    fn tagged(&self, tag: &str) -> Earlier {
        let spelt = VersionName::new(tag);
        let is_plain = |version: &Version| version.without_flavour().is_none();
        let plainer = spelt.numbered().and_then(Version::without_flavour);
        let plainer = plainer.filter(|_| self.target.numbered_version().is_some_and(is_plain));
        Earlier {
            tag: Some(tag.to_owned()),
            version: Some(plainer.map_or(spelt, VersionName::Numbered)),
        }
    }

    async fn among_tags(&self, repository: &Name, below: &Version) -> Result<Option<Earlier>> {
        let listed = if_in_time(self.shared.names.tags(repository, self.context)).await;
        // A promotion's target may not exist yet.
        let tags =
            present(listed).map_err(|fault| fault.about(format!("the tags of {repository}")))?;
        let tags = tags.unwrap_or_default();
        let releases = releases_among(&tags);
        let found = predecessor(below, self.target.tag.as_deref(), &releases);
        Ok(found.map(|(_, tag)| self.tagged(tag)))
    }

    async fn among_charts(&self, repository: &LocationTemplate) -> Result<Option<Earlier>> {
        let Some(own) = self.own_chart().await else {
            return Ok(None);
        };
        let Some(below) = Version::parse(&own.metadata.version) else {
            return Ok(None);
        };
        let listed = self
            .shared
            .packages
            .finder
            .versions(repository, self.context);
        let versions = present(if_in_time(listed).await)
            .map_err(|fault| fault.about(format!("the versions of {repository}")))?;
        let versions = versions.unwrap_or_default();
        let releases = releases_among(&versions);
        Ok(predecessor(&below, None, &releases).map(|(_, version)| self.tagged(version)))
    }

    /// Fills in only `images` and `unread`.
    async fn images(
        &self,
        search: &PreviousSearch,
        earlier: &Earlier,
        opened: impl AsyncFn(usize) -> Option<OpenImage>,
    ) -> Previous {
        let compare = async |(place, image): (usize, &ImageSpec)| {
            let source = match search {
                PreviousSearch::Image(source) if image.role == Role::Main => source.clone(),
                _ => {
                    let repository = image.repository_of_releases(self.target)?;
                    Source::Registry(repository.tagged(earlier.tag.as_deref()?))
                }
            };
            let readers = &self.shared.readers;
            let pair = self
                .image_pairs
                .get(place, &source, opened(place), readers, self.context);
            Some((image.role, source.clone(), pair.await))
        };
        let compared = join_all(self.spec.images.iter().enumerate().map(compare)).await;

        let mut previous = Previous::default();
        for (role, source, pair) in compared.into_iter().flatten() {
            let unread = |what: &str, fault: Fault| Unread {
                what: format!("{what} {source}"),
                fault,
                demand: self.spec.demand_for_previous_images(),
            };
            match pair {
                Ok(Some(pair)) => {
                    let fault = pair.outlines.as_ref().err().cloned();
                    previous
                        .unread
                        .extend(fault.map(|fault| unread("the files of", fault)));
                    previous.images.push(pair);
                }
                Ok(None) => {}
                // A companion may be new in this release.
                Err(fault) if fault.blame == Blame::Missing && role != Role::Main => {}
                Err(fault) => previous.unread.push(unread("the image", fault)),
            }
        }
        previous
    }
}
