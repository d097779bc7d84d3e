//! The other names that users pull a release by: floating tags, and mirrors.

use super::image::ImageSpec;
use super::options::{Options, Purpose};
use super::resolve::Spec;
use super::target::Target;
use crate::check_id::CheckId;
use crate::fault::Result;
use crate::oci::{Name, Reference};
use crate::version::{Series, Version, usual_series};

/// Why a floating tag, or the previous release, is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// The policy or an option names it.
    Required,
    /// Projects often have it, and nobody asked.
    Usual,
}

impl Demand {
    pub(super) fn required_if(is_named: bool) -> Self {
        if is_named {
            Self::Required
        } else {
            Self::Usual
        }
    }
}

/// One floating tag in one repository.
#[derive(Debug, Clone)]
pub struct FloatQuery {
    /// The image's place among the spec's.
    pub image: usize,
    pub name: Name,
    /// The image's own repository, where this is a mirror of it.
    pub original: Option<Name>,
    pub series: Series,
    pub demand: Demand,
    /// The release's own name, which holds the image or is about to.
    pub own: Reference,
    /// `None` where the floating tag itself is what is verified.
    pub release: Option<Version>,
}

impl FloatQuery {
    pub fn reference(&self) -> Reference {
        self.name.tagged(&self.series.tag)
    }
}

/// A name that ought to hold one of the images.
#[derive(Debug, Clone)]
pub struct MirrorQuery {
    /// The image's place among the spec's.
    pub image: usize,
    pub reference: Reference,
}

impl Spec {
    /// For a promotion, those that it does not write. A candidate or a pre-release has none.
    pub fn float_queries(&self, target: &Target) -> Vec<FloatQuery> {
        if self.levels().is_off(CheckId::TagsFloating) {
            return Vec::new();
        }
        let mut queries = self.all_float_queries(target);
        if self.options.purpose == Purpose::Promote {
            queries.retain(|query| {
                !self.images[query.image]
                    .final_names
                    .contains(&query.reference())
            });
        }
        queries
    }

    /// The policy's floats of the main image, which a promotion writes if its release leads them.
    pub fn floats_to_lead(&self) -> Vec<FloatQuery> {
        let all = self
            .targets
            .iter()
            .flat_map(|target| self.all_float_queries(target));
        all.filter(|query| {
            query.demand == Demand::Required && query.image == 0 && query.release.is_some()
        })
        .collect()
    }

    /// The same release, judged under these names too.
    pub fn with_more_targets(&self, names: Vec<Reference>) -> Result<Self> {
        let mut final_names = self.options.final_names.clone();
        for name in names {
            if !final_names.contains(&name) {
                final_names.push(name);
            }
        }
        let options = Options {
            final_names,
            ..self.options.clone()
        };
        let mut spec = self.for_other_release(&self.images[0].source, options)?;
        spec.passed_over.clone_from(&self.passed_over);
        Ok(spec)
    }

    pub fn mirror_queries(&self, target: &Target) -> Vec<MirrorQuery> {
        let is_asked =
            !self.levels().is_off(CheckId::TagsMirrors) && self.options.purpose != Purpose::Promote;
        let mut queries = Vec::new();
        if !is_asked || !target.is_release() {
            return queries;
        }
        for (place, image, own) in self.names_in_place(target) {
            for name in image
                .published_names
                .iter()
                .filter(|name| **name != own.name)
            {
                let reference = Reference {
                    name: name.clone(),
                    ..own.clone()
                };
                queries.push(MirrorQuery {
                    image: place,
                    reference,
                });
            }
        }
        queries
    }

    /// Each declared image that is published under the target's tag, or is being promoted to it.
    fn names_in_place(&self, target: &Target) -> Vec<(usize, &ImageSpec, Reference)> {
        let is_published = self
            .main_image()
            .is_some_and(|main| main.published_reference().is_some());
        let own_name = |image: &ImageSpec| match self.options.purpose {
            Purpose::Promote => image.final_name_for(target),
            Purpose::Release | Purpose::Audit if is_published => {
                let reference = image
                    .published_reference()
                    .filter(|own| own.tag == target.tag)?;
                Some(reference.name.tagged(reference.tag.as_deref()?))
            }
            _ => None,
        };
        let declared = self
            .images
            .iter()
            .enumerate()
            .filter(|(_, image)| image.role.is_declared());
        declared
            .filter_map(|(place, image)| Some((place, image, own_name(image)?)))
            .collect()
    }

    fn all_float_queries(&self, target: &Target) -> Vec<FloatQuery> {
        let tag = target.tag.as_deref().unwrap_or_default();
        let is_promoting = self.options.purpose == Purpose::Promote;
        let (release, all_series) = match Version::parse(tag) {
            Some(release) if target.is_release() && release.is_stable() => {
                let all_series = self.series_of(&release);
                (Some(release), all_series)
            }
            _ if target.is_floating() && !is_promoting => {
                (None, Vec::from_iter(self.series_named(tag)))
            }
            _ => return Vec::new(),
        };
        let mut queries = Vec::new();
        for (place, image, own) in self.names_in_place(target) {
            let is_for_all_names =
                release.is_some() && !is_promoting && !image.published_names.is_empty();
            let names = if is_for_all_names {
                image.published_names.clone()
            } else {
                vec![own.name.clone()]
            };
            for name in names {
                let original = image
                    .published_names
                    .first()
                    .filter(|first| **first != name);
                queries.extend(all_series.iter().map(|(series, demand)| FloatQuery {
                    image: place,
                    name: name.clone(),
                    original: original.cloned(),
                    series: series.clone(),
                    demand: *demand,
                    own: own.clone(),
                    release: release.clone(),
                }));
            }
        }
        queries
    }

    fn series_of(&self, release: &Version) -> Vec<(Series, Demand)> {
        let required = self
            .policy
            .floats
            .iter()
            .filter_map(|float| float.series_of(release));
        let usual = usual_series(release)
            .into_iter()
            .map(|series| (series, Demand::Usual));
        let mut all: Vec<(Series, Demand)> = Vec::new();
        for (series, demand) in required
            .map(|series| (series, Demand::Required))
            .chain(usual)
        {
            let is_own_tag = Version::parse(&series.tag).as_ref() == Some(release);
            if !is_own_tag && all.iter().all(|(known, _)| known.tag != series.tag) {
                all.push((series, demand));
            }
        }
        all
    }

    /// A word such as `stable` may lag on purpose, unless the policy names it.
    fn series_named(&self, tag: &str) -> Option<(Series, Demand)> {
        if let Some(series) = self
            .policy
            .floats
            .iter()
            .find_map(|float| float.series_named(tag))
        {
            return Some((series, Demand::Required));
        }
        (tag == "latest" || Version::parse(tag).is_some())
            .then(|| (Series::of_tag(tag), Demand::Usual))
    }
}
