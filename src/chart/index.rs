//! The `index.yaml` of a classic Helm repository.

use std::collections::HashMap;

use serde::Deserialize;

use super::choice::Choice;
use super::metadata::Metadata;
use crate::{text, yaml};

/// Only what is needed is kept, which is a small part of a real index.
#[derive(Debug, Deserialize)]
pub struct Index {
    entries: Option<HashMap<String, Option<Vec<Option<Listing>>>>>,
    #[serde(rename = "apiVersion")]
    api_version: Option<String>,
}

/// One version of one chart.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listing {
    name: Option<String>,
    version: Option<String>,
    app_version: Option<String>,
    digest: Option<String>,
    urls: Option<Vec<Option<String>>>,
}

impl Index {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = text::decode(bytes).ok_or("it is not text")?;
        let index: Option<Self> = yaml::documents(&text)?.into_iter().next();
        index
            .filter(|index| index.api_version.is_some() || index.entries.is_some())
            .ok_or_else(|| "it lists no entries".into())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries
            .iter()
            .flat_map(HashMap::keys)
            .map(String::as_str)
    }

    pub fn listings(&self, name: &str) -> impl Iterator<Item = &Listing> + use<'_> {
        let listed = self
            .entries
            .as_ref()
            .and_then(|entries| entries.get(name)?.as_ref());
        listed.into_iter().flatten().flatten()
    }

    pub fn choose(&self, name: &str, choice: &Choice) -> Option<&Listing> {
        let mut listings: Vec<&Listing> = self.listings(name).collect();
        listings.sort_by_cached_key(|listing| choice.rank(listing.version()));
        let fitting = listings
            .iter()
            .find(|listing| choice.fits(&listing.metadata()));
        let guessed = listings
            .first()
            .filter(|first| choice.is_first_guess(first.version()));
        fitting.or(guessed).copied()
    }
}

impl Listing {
    pub fn version(&self) -> &str {
        self.version.as_deref().unwrap_or_default()
    }

    pub fn metadata(&self) -> Metadata {
        Metadata {
            name: self.name.clone().unwrap_or_default(),
            version: self.version().to_owned(),
            app_version: self
                .app_version
                .clone()
                .filter(|version| !version.is_empty()),
            kind: None,
        }
    }

    /// The archive's SHA-256, in hex. An index may leave it out.
    pub fn sha256(&self) -> Option<&str> {
        let digest = self.digest.as_deref().filter(|digest| !digest.is_empty())?;
        Some(digest.strip_prefix("sha256:").unwrap_or(digest))
    }

    /// Helm uses only the first.
    pub fn url(&self) -> Option<&str> {
        self.urls.as_ref()?.first()?.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX: &str = "
apiVersion: v1
entries:
  empty:
  app:
    - {version: 9.1.0, appVersion: v1.4.0}
    - {version: 9.10.0, appVersion: v1.4.0, annotations: {a: [1, 2]}}
    - {version: 9.11.0-rc.1, appVersion: v1.4.0}
    - {version: 1.4.0, appVersion: 0.9.0}
    - {version: 10.0.0-rc.1, appVersion: 1.10}
    - {version: v2.0.0, appVersion: 2.0.0}
    - {version: 11.0.0, appVersion: 2.0.0}
    - {version: 3.0.0, appVersion: 0.1.0, urls: [null]}
    - null
";

    fn chosen_for(release: &str) -> Option<String> {
        let choice = Choice::Carrying {
            app_version: release.into(),
            usual_version: Some(release.into()),
        };
        let index = Index::parse(INDEX.as_bytes()).unwrap();
        Some(index.choose("app", &choice)?.version().to_owned())
    }

    #[test]
    fn the_chart_of_the_releases_version_comes_first_and_then_the_newest_that_carries_it() {
        for (release, chart) in [
            ("2.0.0", Some("v2.0.0")),
            ("1.4.0", Some("9.10.0")),
            ("1.4.0-debian-12-r0", Some("9.10.0")),
            ("1.10", Some("10.0.0-rc.1")),
            // No chart carries it, so the checks get the one that should have.
            ("3.0.0", Some("3.0.0")),
            ("1.4.0-rc.1", None),
            ("1.1", None),
        ] {
            assert_eq!(chosen_for(release).as_deref(), chart, "{release}");
        }
    }

    #[test]
    fn what_is_no_index_is_not_taken_for_an_empty_one() {
        for text in ["", "<html></html>", "message: not found"] {
            assert!(Index::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
