//! The tags that a promotion asks to write, each with its right to move.

use super::order::Order;
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Reference};
use crate::policy::{Address, ChannelName, Location};
use crate::release::Chart;
use crate::spec::{Mobility, Target};
use crate::verify::{Verified, VerifiedImage, VerifiedTarget};
use crate::version::{Version, same_spelling};

pub struct TagRequest<'a> {
    pub reference: Reference,
    /// What the tag is to hold.
    pub digest: Digest,
    pub mobility: Mobility,
    /// The target whose rules it was verified under.
    pub verified: &'a VerifiedTarget,
    pub offered: Offered<'a>,
}

/// What is to get a tag.
#[derive(Clone, Copy)]
pub enum Offered<'a> {
    Image(VerifiedImage<'a>),
    Chart(&'a Chart),
}

impl<'a> TagRequest<'a> {
    pub fn tag(&self) -> &str {
        self.reference.tag.as_deref().unwrap_or_default()
    }

    pub fn image(&self) -> Option<VerifiedImage<'a>> {
        match self.offered {
            Offered::Image(image) => Some(image),
            Offered::Chart(_) => None,
        }
    }

    pub fn is_for_chart(&self) -> bool {
        matches!(self.offered, Offered::Chart(_))
    }
}

/// One for each target of each image that was read. An image with no final name is only verified.
pub fn for_images<'a>(verified: &'a Verified, order: &Order) -> Vec<TagRequest<'a>> {
    let request = |image: VerifiedImage<'a>, of_target: &'a VerifiedTarget| {
        let mobility = match of_target.target.mobility {
            Mobility::Forward if order.allows_rollback => Mobility::Free,
            own => own,
        };
        Some(TagRequest {
            reference: image.spec.final_name_for(&of_target.target)?,
            digest: image.image.digest()?.clone(),
            mobility,
            verified: of_target,
            offered: Offered::Image(image),
        })
    };
    let mut requests = Vec::new();
    for image in verified.images() {
        requests.extend(
            verified
                .targets
                .iter()
                .filter_map(|of_target| request(image, of_target)),
        );
    }
    requests
}

/// One for each destination of this target's chart, whose manifest has this digest.
pub fn for_chart<'a>(
    verified: &'a VerifiedTarget,
    chart: &'a Chart,
    digest: &Digest,
    order: &Order,
) -> Result<Vec<TagRequest<'a>>> {
    let request = |destination: &Location| {
        Ok(TagRequest {
            reference: chart_reference(destination, chart)?,
            digest: digest.clone(),
            mobility: chart_mobility(chart, &verified.target),
            verified,
            offered: Offered::Chart(chart),
        })
    };
    order.chart_destinations.iter().map(request).collect()
}

/// The tag that Helm looks for.
pub fn own_tag(chart: &Chart) -> String {
    chart.metadata.version.replace('+', "_")
}

fn chart_reference(destination: &Location, chart: &Chart) -> Result<Reference> {
    match destination {
        Location::Complete(Address::Registry(reference)) if reference.digest.is_none() => {
            Ok(reference.clone())
        }
        // The version comes from the chart, so it is parsed before it goes into a URL.
        Location::Repository(name) => format!("{name}:{}", own_tag(chart))
            .parse()
            .map_err(Fault::unknown),
        Location::Complete(_) => Err(Fault::unknown(
            "--chart-to takes oci://HOST/PATH, with or without a version",
        )),
    }
}

/// The chart's own version decides, and no channel makes a released one movable.
fn chart_mobility(chart: &Chart, target: &Target) -> Mobility {
    let Some(version) = Version::parse(&chart.metadata.version) else {
        return Mobility::Fixed;
    };
    let channel_moves = target.mobility != Mobility::Fixed;
    let stated = target
        .chart
        .rules()
        .and_then(|rules| rules.version.as_ref());
    let is_spelt = stated.is_some_and(|stated| same_spelling(stated.as_str(), version.as_str()));
    let moves = match (version.is_placeholder(), version.has_unnumbered_suffix()) {
        // `0.0.0-edge` is the newest build, also where a commit's tag is written beside `edge`.
        (true, true) => target.channel != ChannelName::Release,
        // `0.0.0-abc1234` may be one build's own.
        (true, false) => channel_moves,
        // `1.5.0-dev` is the newest build only where the policy says so.
        (false, true) => channel_moves && !target.is_versioned && is_spelt,
        (false, false) => false,
    };
    if moves {
        Mobility::Free
    } else {
        Mobility::Fixed
    }
}
