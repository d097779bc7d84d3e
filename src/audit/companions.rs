//! A project gains images over time, and its earlier releases are not held to have them.

use futures::future::join_all;

use crate::context::Context;
use crate::oci::Name;
use crate::spec::{Role, Spec};
use crate::store::{Access, Store};
use crate::version::{Version, releases_among};

/// The oldest release of each companion whose tags can be listed.
pub struct FirstReleases(Vec<(Name, Version)>);

impl FirstReleases {
    pub async fn read(spec: &Spec, context: &Context) -> Self {
        let companions = spec
            .images
            .iter()
            .filter(|image| image.role == Role::Implied);
        let first_release = async |name: Name| {
            let tags = Store::registry(&name, Access::Pull, context)
                .tags()
                .await
                .ok()?;
            let mut releases = releases_among(&tags)
                .into_iter()
                .map(|(version, _)| version);
            Some((name, releases.find(|version| !version.is_placeholder())?))
        };
        let names = companions.filter_map(|image| image.source.name());
        Self(
            join_all(names.map(first_release))
                .await
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    /// If the release's packages deploy one even so, that is still checked.
    pub fn leave_out_later_companions(&self, spec: &mut Spec, release: &Version) {
        let came_later = |name: Name| {
            self.0
                .iter()
                .any(|(known, first)| *known == name && release.is_older_than(first))
        };
        spec.images
            .retain(|image| !image.source.name().is_some_and(came_later));
    }
}
