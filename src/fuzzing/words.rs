//! What is written on one line.

use std::hint::black_box;
use std::str::FromStr;

use futures::FutureExt;
use http::header::{LINK, RETRY_AFTER, WWW_AUTHENTICATE};

use crate::kubernetes::apis::KubeVersion;
use crate::kubernetes::quantity;
use crate::limits::Setting;
use crate::oci::{Digest, Name, Platform, Source};
use crate::policy::{Float, LocationTemplate, Placeholders, Template, Variable};
use crate::registry::Challenge;
use crate::spec::{GivenImage, GivenPrevious};
use crate::version::{self, Commit, Range, Series, TagShape, Version, VersionName};
use crate::{net, text};

/// Each is also tried with each other.
const MOST_LINES: usize = 4;

pub fn lines(bytes: &[u8]) {
    black_box(text::decode(bytes));
    black_box(text::from_name_bytes(bytes));
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<String> = text.lines().take(MOST_LINES).map(str::to_owned).collect();
    for line in &lines {
        alone(line);
        as_header(line);
        as_version_among(line, &lines);
        for other in &lines {
            as_pattern(line, other);
        }
    }
}

fn parse<T: FromStr>(text: &str) -> Option<T> {
    black_box(text.parse()).ok()
}

fn alone(line: &str) {
    black_box(parse::<Source>(line).map(|source| (source.name(), source.tag())));
    black_box(parse::<Name>(line).map(|name| name.namespace()));
    black_box(parse::<Digest>(line).map(|digest| digest.short().len()));
    black_box(parse::<Commit>(line).map(|commit| commit.short().len()));
    black_box(parse::<Platform>(line).map(|platform| platform.level()));
    parse::<GivenImage>(line);
    parse::<GivenPrevious>(line);
    parse::<KubeVersion>(line);
    parse::<Setting>(line);
    parse::<Variable>(line);
    black_box(quantity::amount(&line.into()));
    black_box(TagShape::of(line));
    black_box(text::without_url_secrets(line));
    black_box(text::inert_line(line));
}

fn as_header(line: &str) {
    let response = http::Response::builder()
        .header(LINK, line)
        .header(RETRY_AFTER, line)
        .header(WWW_AUTHENTICATE, line)
        .body("");
    let Ok(response) = response.map(reqwest::Response::from) else {
        return;
    };
    black_box(net::next_page(&response));
    black_box(Challenge::of(&response));
    black_box(net::reject_transient(response).now_or_never());
}

fn as_version_among(line: &str, tags: &[String]) {
    let Some(version) = Version::parse(line) else {
        return;
    };
    let releases = version::releases_among(tags);
    black_box(version::usual_series(&version));
    black_box(version.described_commit());
    for tag in tags {
        black_box(version::fit(tag, &version));
        black_box(version::predecessor(&version, Some(tag), &releases));
        black_box(Series::of_tag(tag).members(&releases, &version));
        black_box(parse::<Range>(tag).map(|range| range.contains(&version)));
        black_box(parse::<Float>(tag).map(|float| float.series_of(&version)));
    }
}

fn as_pattern(pattern: &str, value: &str) {
    let values = Placeholders {
        version: Some(value),
        tag: Some(value),
        revision: None,
    };
    black_box(text::glob(pattern, value));
    black_box(VersionName::new(pattern).is_carried_as(value));
    black_box(Template::new(pattern).fill(values)).ok();
    black_box(parse::<Float>(pattern).map(|float| float.series_named(value)));
    if let Some(location) = parse::<LocationTemplate>(pattern) {
        black_box(location.address(values)).ok();
        black_box(location.with_placeholder_for(value));
        black_box(location.without_version());
        black_box(location.chart_name());
    }
}
