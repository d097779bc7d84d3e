//! A project gains images over time, and its earlier releases are not held to have them.

use futures::future::join_all;

use crate::context::Context;
use crate::fault::Result;
use crate::gather::{OpenImage, Shared};
use crate::oci::Name;
use crate::spec::{Role, Spec};
use crate::version::{Fit, Version, fit, releases_among};

/// The oldest release of each companion whose tags can be listed.
pub struct FirstReleases(Vec<(Name, Version)>);

impl FirstReleases {
    pub async fn read(spec: &Spec, shared: &Shared, context: &Context) -> Self {
        let companions = spec
            .images
            .iter()
            .filter(|image| image.role == Role::Implied);
        let first_release = async |name: Name| {
            let tags = shared.names.tags(&name, context).await.ok()?;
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
    pub async fn leave_out_later_companions(
        &self,
        spec: &mut Spec,
        tag: &str,
        main: &Result<OpenImage>,
    ) {
        let spelt = Version::parse(tag);
        let stated = match main {
            Ok(main) if !self.0.is_empty() => main.statements().await.version().cloned(),
            _ => None,
        };
        let is_before = |first: &Version| match (&spelt, &stated) {
            (Some(spelt), _) if fit(tag, first) != Fit::Series => spelt.is_older_than(first),
            (_, stated) => stated
                .as_ref()
                .is_some_and(|stated| stated.is_older_than(first)),
        };
        let came_later = |name: Name| {
            self.0
                .iter()
                .any(|(known, first)| *known == name && is_before(first))
        };
        spec.images
            .retain(|image| !image.source.name().is_some_and(came_later));
    }
}
