//! Which channel a tag is in.

use crate::policy::{ChannelName, Policy, Sections, VersionSource};
use crate::text::{glob, specificity};
use crate::version::{TagShape, Version, is_edge_word, is_floating_word};

/// Whether `promote` may repoint a tag. From the strictest to the freest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mobility {
    Fixed,
    /// To the same version or a newer one.
    Forward,
    /// To any build.
    Free,
}

#[derive(Debug, Clone)]
pub struct Channel {
    pub name: ChannelName,
    /// The built-in one that the tag is in for floats and mirrors, whichever pattern takes it.
    pub kind: ChannelName,
    pub version_source: VersionSource,
    pub mobility: Mobility,
    /// What the policy says about this channel in particular.
    pub own: Sections,
    /// The same, laid over what the policy says about every channel.
    pub sections: Sections,
}

impl Channel {
    /// `version` is the image's, as far as it is known. It tells a short tag's release from a
    /// series.
    pub fn of(tag: Option<&str>, version: Option<&Version>, policy: &Policy) -> Self {
        let by_shape = tag.map_or(ChannelName::Other, |tag| by_shape(tag, version, policy));
        let by_pattern = tag.and_then(|tag| by_pattern(tag, policy));
        let name = by_pattern.unwrap_or(&by_shape).clone();
        let configured = policy.channels.get(&name).cloned().unwrap_or_default();

        // A policy's own channel starts out as the built-in one that the tag would be in.
        let model = match name {
            ChannelName::Custom(_) | ChannelName::Other => &by_shape,
            _ => &name,
        };
        let version_source = configured.version.unwrap_or(match model {
            ChannelName::Release => VersionSource::Tag,
            ChannelName::Edge => VersionSource::None,
            _ => VersionSource::Label,
        });
        // A pattern that happens to take in a release's tag does not make it movable.
        let usually_moves = matches!(model, ChannelName::Floating | ChannelName::Edge)
            && by_shape != ChannelName::Release;
        // Nor does it free `latest` to move back.
        let is_named = configured
            .tags
            .iter()
            .any(|pattern| Some(pattern.as_str()) == tag);
        let happens_to_float =
            by_shape == ChannelName::Floating && by_pattern.is_some() && !is_named;
        let mobility = if !configured.moves.unwrap_or(usually_moves) {
            Mobility::Fixed
        } else if version_source == VersionSource::None && !happens_to_float {
            Mobility::Free
        } else {
            Mobility::Forward
        };
        // A channel for dates, or one that does not believe its tags, is for builds such as nightlies.
        let is_dated = tag
            .and_then(Version::parse)
            .is_some_and(|version| version.is_by_calendar());
        let is_for_builds = name != by_shape
            && by_shape == ChannelName::Release
            && (is_dated || version_source != VersionSource::Tag);
        Self {
            kind: if is_for_builds {
                ChannelName::Other
            } else {
                by_shape
            },
            sections: configured.sections.over(&policy.sections),
            own: configured.sections,
            name,
            version_source,
            mobility,
        }
    }

    /// A floating tag stands for a release. Any other build may have no version.
    pub fn follows_releases(&self) -> bool {
        self.name == ChannelName::Floating && self.version_source != VersionSource::None
    }
}

fn by_shape(tag: &str, version: Option<&Version>, policy: &Policy) -> ChannelName {
    let shape = TagShape::of(tag);
    let is_listed = policy
        .floats
        .iter()
        .any(|float| float.series_named(tag).is_some());
    if shape.release(version).is_some() {
        ChannelName::Release
    } else if is_listed || is_floating_word(tag) || matches!(shape, TagShape::Short(_)) {
        ChannelName::Floating
    } else if is_edge_word(tag) {
        ChannelName::Edge
    } else {
        ChannelName::Other
    }
}

/// The longest pattern that matches wins.
fn by_pattern<'a>(tag: &str, policy: &'a Policy) -> Option<&'a ChannelName> {
    let mut matches = Vec::new();
    for (name, channel) in &policy.channels {
        for pattern in channel.tags.iter().filter(|pattern| glob(pattern, tag)) {
            matches.push((specificity(pattern), name));
        }
    }
    let longest = matches
        .into_iter()
        .max_by_key(|(length, name)| (*length, name.as_str()));
    longest.map(|(_, name)| name)
}
