//! Text in which placeholders such as `{version}` are filled in.

use std::fmt;

use strum::VariantArray;

use crate::fault::{Fault, Result};
use crate::text::without_url_secrets;
use crate::version::Version;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Placeholder {
    Version,
    Major,
    Minor,
    Tag,
    Revision,
}

impl Placeholder {
    fn name(self) -> &'static str {
        self.into()
    }

    fn in_braces(self) -> String {
        format!("{{{}}}", self.name())
    }

    pub(super) fn spellings() -> Vec<String> {
        Self::VARIANTS
            .iter()
            .map(|known| known.in_braces())
            .collect()
    }
}

/// The value of each placeholder, as far as it is known.
#[derive(Debug, Clone, Copy, Default)]
pub struct Placeholders<'a> {
    pub version: Option<&'a str>,
    pub tag: Option<&'a str>,
    pub revision: Option<&'a str>,
}

impl Placeholders<'_> {
    fn value_of(&self, placeholder: Placeholder) -> Option<String> {
        let number = |place| {
            Some(
                Version::parse(self.version?)?
                    .spelt_number(place)?
                    .to_owned(),
            )
        };
        match placeholder {
            Placeholder::Version => self.version.map(str::to_owned),
            Placeholder::Major => number(0),
            Placeholder::Minor => number(1),
            Placeholder::Tag => self.tag.map(str::to_owned),
            Placeholder::Revision => self.revision.map(str::to_owned),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Template(String);

impl Template {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn mentions(&self, placeholder: Placeholder) -> bool {
        self.0.contains(&placeholder.in_braces())
    }

    /// Whether it takes the version, or a part of it.
    pub fn depends_on_version(&self) -> bool {
        let parts = [Placeholder::Version, Placeholder::Major, Placeholder::Minor];
        parts.into_iter().any(|part| self.mentions(part))
    }

    pub fn is_literal(&self) -> bool {
        !Placeholder::VARIANTS
            .iter()
            .any(|placeholder| self.mentions(*placeholder))
    }

    /// The first word in braces that is no placeholder.
    pub(super) fn misspelt_placeholder(&self) -> Option<&str> {
        let word_at = |start: usize| {
            let letters = self.0[start + 1..].find(|c: char| !c.is_ascii_alphabetic())?;
            let word = self.0[start..].get(..letters + 2)?;
            (letters > 0 && word.ends_with('}')).then_some(word)
        };
        let known = Placeholder::spellings();
        let mut words = self
            .0
            .match_indices('{')
            .filter_map(|(start, _)| word_at(start));
        words.find(|word| !known.iter().any(|known| known == word))
    }

    pub fn fill(&self, values: Placeholders) -> Result<String> {
        let mut filled = self.0.clone();
        for &placeholder in Placeholder::VARIANTS {
            if !self.mentions(placeholder) {
                continue;
            }
            let value = values.value_of(placeholder);
            let value = value.ok_or_else(|| self.lacks(placeholder))?;
            filled = filled.replace(&placeholder.in_braces(), &value);
        }
        Ok(filled)
    }

    /// With the same text for every placeholder.
    pub fn fill_all_with(&self, text: &str) -> String {
        let spellings = Placeholder::spellings();
        spellings.iter().fold(self.0.clone(), |filled, spelling| {
            filled.replace(spelling, text)
        })
    }

    fn lacks(&self, placeholder: Placeholder) -> Fault {
        let option = match placeholder {
            Placeholder::Revision => "--revision",
            _ => "--as or --expect-version",
        };
        let name = placeholder.name();
        let text = without_url_secrets(&self.0);
        Fault::unknown(format!(
            "this release has no {name}, so `{text}` cannot be filled in"
        ))
        .remedy(format!(
            "Give {option}, or give this tag's channel its own rule under `channels`."
        ))
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_with_no_value_is_a_fault_and_never_left_in() {
        let template = Template::new("{tag}-v{version}");
        let tag_only = Placeholders {
            tag: Some("edge"),
            ..Placeholders::default()
        };
        assert!(
            template
                .fill(tag_only)
                .unwrap_err()
                .message
                .contains("has no version")
        );
        let both = Placeholders {
            version: Some("1.4.0"),
            ..tag_only
        };
        assert_eq!(template.fill(both).unwrap(), "edge-v1.4.0");
    }

    #[test]
    fn major_and_minor_are_spelt_as_the_version_spells_them() {
        let branch = |version| {
            let values = Placeholders {
                version: Some(version),
                ..Placeholders::default()
            };
            Template::new("release-{major}.{minor}").fill(values).ok()
        };
        assert_eq!(branch("1.14.2-rc.1").as_deref(), Some("release-1.14"));
        assert_eq!(branch("2026.01").as_deref(), Some("release-2026.01"));
        assert_eq!(branch("7"), None);
        assert_eq!(branch("edge"), None);
    }

    #[test]
    fn only_a_word_in_braces_can_be_a_misspelt_placeholder() {
        assert_eq!(
            Template::new("v{version}-{vesion}").misspelt_placeholder(),
            Some("{vesion}")
        );
        assert_eq!(
            Template::new(r#"{} {"a": 1} {é} {tag"#).misspelt_placeholder(),
            None
        );
    }
}
