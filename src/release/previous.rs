//! The previous release, beside as much of this one as it is compared with.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::outline::Outline;
use super::packages::PackageKind;
use crate::chart::Metadata;
use crate::fault::{Fault, Result};
use crate::kubernetes::upgrade::{self, Refusal};
use crate::kubernetes::{Id, Object, Objects};
use crate::oci::{Descriptor, Digest, Platform};
use crate::spec::{Demand, Earlier};
use crate::version::Version;

/// Empty where there is none, or none was looked for.
#[derive(Debug, Clone, Default)]
pub struct Previous {
    /// Its tag, or else what the user called it. `None` until it is found.
    pub name: Option<String>,
    /// `None` until it is found.
    pub earlier: Option<Earlier>,
    pub version: Option<Version>,
    pub chart: Option<Metadata>,
    pub images: Vec<Arc<ImagePair>>,
    pub renderings: Vec<RenderingPair>,
    pub unread: Vec<Unread>,
}

/// A part of the previous release that could not be compared.
#[derive(Debug, Clone)]
pub struct Unread {
    /// Such as "the previous release's chart".
    pub what: String,
    pub fault: Fault,
    pub demand: Demand,
}

#[derive(Debug)]
pub struct ImagePair {
    /// The image's place among the spec's.
    pub place: usize,
    /// Of the earlier image, as are the two fields below.
    pub digest: Digest,
    pub platforms: Vec<Platform>,
    /// Those that were read.
    pub blobs: Vec<Descriptor>,
    /// `None` where the two have no Linux platform in common whose files can be read now.
    pub outlines: Result<Option<Outlines>>,
}

#[derive(Debug)]
pub struct Outlines {
    pub platform: Platform,
    pub before: Outline,
    pub after: Outline,
}

/// A package of both releases, under one set of values.
#[derive(Debug, Clone)]
pub struct RenderingPair {
    /// That of this release's rendering.
    pub name: String,
    pub kind: PackageKind,
    pub before: Arc<Objects>,
    pub after: Arc<Objects>,
    /// Both once more, where a chart seems to change what cannot change.
    pub again: Option<(Arc<Objects>, Arc<Objects>)>,
    /// What helm says against this chart with the earlier one's defaults.
    pub complaint_on_reuse: Option<String>,
}

impl Previous {
    pub fn is_compared(&self) -> bool {
        !self.images.is_empty() || !self.renderings.is_empty()
    }

    pub fn image(&self, place: usize) -> Option<&ImagePair> {
        let pair = self.images.iter().find(|pair| pair.place == place);
        pair.map(Arc::as_ref)
    }
}

impl ImagePair {
    pub fn readable_outlines(&self) -> Option<&Outlines> {
        self.outlines.as_ref().ok()?.as_ref()
    }
}

impl RenderingPair {
    /// Each object that a cluster would not update. What came out otherwise when both were
    /// rendered again was made up at random, and is no change.
    pub fn refused(&self) -> Vec<(&Object, Vec<Refusal>)> {
        let mut refused = all_refused(&self.before, &self.after);
        if let Some((before, after)) = &self.again {
            let again = all_refused(before, after).into_iter();
            let again: BTreeMap<Id, Vec<Refusal>> = again
                .map(|(object, refusals)| (object.id(), refusals))
                .collect();
            for (object, refusals) in &mut refused {
                let same = again.get(&object.id());
                refusals.retain(|refusal| same.is_some_and(|again| again.contains(refusal)));
            }
            refused.retain(|(_, refusals)| !refusals.is_empty());
        }
        refused
    }
}

fn all_refused<'a>(before: &'a Objects, after: &'a Objects) -> Vec<(&'a Object, Vec<Refusal>)> {
    let kept = after.kept_since(before).into_iter();
    kept.filter(|(old, new)| !upgrade::is_made_anew(old) && !upgrade::is_made_anew(new))
        .map(|(old, new)| (new, upgrade::refusals(old, new)))
        .filter(|(_, refusals)| !refusals.is_empty())
        .collect()
}
