//! What a check is given, and the ways of going through it that checks share.

use crate::oci::{ImageConfig, REVISION};
use crate::policy::Placeholders;
use crate::release::{Contents, Image, PlatformImage, Release};
use crate::report::Judgement;
use crate::spec::{Claim, ImageSpec, Origin, Role, Spec, Target};
use crate::version::Commit;

/// A release under the rules of one target.
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    /// What was read.
    pub release: &'a Release,
    /// What is asked of the whole release, and under this tag.
    pub spec: &'a Spec,
    pub target: &'a Target,
}

/// The same, for one of its images.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub release: &'a Release,
    pub spec: &'a Spec,
    pub target: &'a Target,
    pub image: &'a Image,
    pub image_spec: &'a ImageSpec,
}

impl<'a> Whole<'a> {
    pub fn images(self) -> impl Iterator<Item = Case<'a>> {
        let images = self.release.images.iter().zip(&self.spec.images);
        images.map(move |(image, image_spec)| Case {
            release: self.release,
            spec: self.spec,
            target: self.target,
            image,
            image_spec,
        })
    }

    /// `None` where only packages are verified.
    pub fn main(self) -> Option<Case<'a>> {
        self.images()
            .find(|case| case.image_spec.role == Role::Main)
    }

    pub fn placeholders(&self) -> Placeholders<'a> {
        self.target
            .placeholders(self.release.history.merge_commit())
    }
}

impl<'a> Case<'a> {
    pub fn whole(&self) -> Whole<'a> {
        Whole {
            release: self.release,
            spec: self.spec,
            target: self.target,
        }
    }

    /// Judges each platform, and marks each judgement with it.
    pub fn each_platform(
        &self,
        judge: impl Fn(&PlatformImage) -> Vec<Judgement>,
    ) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        for image in &self.image.platforms {
            let mark = |judgement: Judgement| {
                judgement
                    .on(&image.platform)
                    .in_manifest(&image.entry.digest)
            };
            judgements.extend(judge(image).into_iter().map(mark));
        }
        judgements
    }

    /// As `each_platform`, for a check that needs the config. One that was not read is unknown.
    pub fn each_config(
        &self,
        judge: impl Fn(&PlatformImage, &ImageConfig) -> Vec<Judgement>,
    ) -> Vec<Judgement> {
        self.each_platform(|image| match &image.config {
            Ok(config) => judge(image, config),
            Err(fault) => vec![Judgement::unread(fault)],
        })
    }

    /// As `each_platform`, for a check that needs the files. Those that were not read are unknown.
    pub fn each_contents(
        &self,
        judge: impl Fn(&PlatformImage, &Contents) -> Vec<Judgement>,
    ) -> Vec<Judgement> {
        self.each_platform(|image| match &image.contents {
            Some(Ok(contents)) => judge(image, contents),
            Some(Err(fault)) => vec![Judgement::unread(fault)],
            None => vec![Judgement::skipped(format!(
                "{} images are not inspected",
                image.platform.os
            ))],
        })
    }

    /// The merge commit, or else what the platform's own label claims.
    pub fn expected_commit(&self, image: &PlatformImage) -> Option<Claim<Commit>> {
        if let Some(merge_commit) = &self.release.history.merge_commit {
            return Some(merge_commit.clone());
        }
        let labelled = image.label(REVISION)?.parse().ok()?;
        Some(Claim::inferred(labelled, Origin::RevisionLabel))
    }
}

/// The judgements, or `otherwise` if there are none.
pub fn unless_any(
    judgements: impl IntoIterator<Item = Judgement>,
    otherwise: Judgement,
) -> Vec<Judgement> {
    let judgements: Vec<Judgement> = judgements.into_iter().collect();
    if judgements.is_empty() {
        vec![otherwise]
    } else {
        judgements
    }
}
