//! A tag that must follow the newest release of its series, such as `{major}.{minor}`.

use std::str::FromStr;

use regex_lite::Regex;

use super::template::{Placeholder, Placeholders, Template};
use crate::oci::is_tag;
use crate::version::{Series, TagShape, Version};

#[derive(Debug, Clone)]
pub struct Float {
    template: Template,
    /// Matches each tag that it can be filled in to.
    shape: Regex,
}

impl Float {
    /// `None` for a version with too few numbers.
    pub fn series_of(&self, release: &Version) -> Option<Series> {
        let values = Placeholders {
            version: Some(release.as_str()),
            ..Placeholders::default()
        };
        self.series_named(&self.template.fill(values).ok()?)
    }

    /// `None` for a tag of another shape.
    pub fn series_named(&self, tag: &str) -> Option<Series> {
        let found = self.shape.captures(tag)?;
        if self.template.is_literal() {
            return Some(Series::of_tag(tag));
        }
        let spelt = ["major", "minor"]
            .into_iter()
            .filter_map(|name| found.name(name));
        let numbers: Option<Vec<u64>> = spelt.map(|number| number.as_str().parse().ok()).collect();
        Some(Series::new(tag, numbers?))
    }
}

impl FromStr for Float {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template = Template::new(text);
        let example = text.replace("{major}", "1").replace("{minor}", "4");
        let lacks_major =
            template.mentions(Placeholder::Minor) && !template.mentions(Placeholder::Major);
        let is_series = is_tag(&example)
            && !lacks_major
            && !matches!(TagShape::of(&example), TagShape::Full(_));
        let pattern = regex_lite::escape(text)
            .replace(r"\{major\}", "(?<major>[0-9]+)")
            .replace(r"\{minor\}", "(?<minor>[0-9]+)");
        match Regex::new(&format!("^{pattern}$")) {
            Ok(shape) if is_series => Ok(Self { template, shape }),
            _ => Err("write a tag for many releases, such as latest, \"v{major}\" or \"{major}.{minor}\"".into()),
        }
    }
}
