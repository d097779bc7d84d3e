//! Fields that cannot change, and that hold a version, which does.

use serde_json::Value;

use crate::kubernetes::fields::{entries, word};
use crate::kubernetes::object::Object;
use crate::kubernetes::pods::listed;
use crate::version::Version;
use crate::yaml::FieldPath;

pub struct Versioned<'a> {
    pub field: FieldPath,
    pub text: &'a str,
}

/// None in an object whose name has the version too, since each release makes its own.
pub fn versioned_fields<'a>(object: &'a Object, versions: &[Version]) -> Vec<Versioned<'a>> {
    let is_named_for = |version: &Version| {
        let name = object.name().replace('-', ".");
        spells(&name, &version.as_str().replace(['-', '+'], "."))
    };
    if object.group() != "apps" || versions.iter().any(is_named_for) {
        return Vec::new();
    }
    let mut maps = vec![FieldPath::of("spec.selector.matchLabels")];
    let spec = FieldPath::of("spec");
    for (claim, _) in listed(&object.value["spec"], &spec, "volumeClaimTemplates") {
        let metadata = claim.key("metadata");
        maps.extend([metadata.key("labels"), metadata.key("annotations")]);
    }
    let holds_version = |value: &Value| {
        // A label cannot hold `+`.
        let text = word(value).replace('_', "+");
        let mut spellings = versions.iter().map(Version::as_str);
        spellings.any(|version| version.contains('.') && spells(&text, version))
    };
    let mut found = Vec::new();
    for map in maps {
        let holders = entries(map.read(&object.value)).filter(|(_, value)| holds_version(value));
        found.extend(holders.map(|(key, value)| Versioned {
            field: map.key(key),
            text: word(value),
        }));
    }
    found
}

/// Whether the text has the version, and not as a part of a longer number.
fn spells(text: &str, version: &str) -> bool {
    let goes_on = |mut beside: Vec<char>| {
        beside.retain(|c| *c != '.');
        beside.first().is_some_and(char::is_ascii_digit)
    };
    text.match_indices(version).any(|(start, _)| {
        let before = text[..start].chars().rev().take(2);
        let after = text[start + version.len()..].chars().take(2);
        !goes_on(before.collect()) && !goes_on(after.collect())
    })
}

#[cfg(test)]
mod tests {
    use super::spells;

    #[test]
    fn a_version_is_not_found_in_a_longer_number() {
        for text in ["1.4", "v1.4", "app-1.4", "1.4-alpine", "app.1.4.x"] {
            assert!(spells(text, "1.4"), "{text}");
        }
        for text in ["11.4", "1.40", "1.4.2", "0.1.4", "1-4"] {
            assert!(!spells(text, "1.4"), "{text}");
        }
    }
}
