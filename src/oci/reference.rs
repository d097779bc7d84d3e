//! How users and charts name an image.

use std::fmt;
use std::str::FromStr;

use super::digest::Digest;
use crate::paths::file_name;
use crate::text::clip;

const DOCKER_HUB: &str = "docker.io";
const LONGEST_PATH: usize = 255;
const LONGEST_TAG: usize = 128;
/// Of the text that a message repeats.
const LONGEST_QUOTE: usize = 200;

/// A repository, with Docker's defaults filled in.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    pub registry: String,
    pub repository: String,
}

impl Name {
    pub fn tagged(&self, tag: &str) -> Reference {
        Reference {
            name: self.clone(),
            tag: Some(tag.to_owned()),
            digest: None,
        }
    }

    pub fn at(&self, digest: &Digest) -> Reference {
        Reference {
            name: self.clone(),
            tag: None,
            digest: Some(digest.clone()),
        }
    }

    pub fn last_part(&self) -> &str {
        file_name(&self.repository)
    }

    /// The first part of its path, if there is more than one.
    pub fn owner(&self) -> Option<&str> {
        self.repository.split_once('/').map(|(owner, _)| owner)
    }

    /// One of Docker Hub's own, such as `busybox`.
    pub fn is_official(&self) -> bool {
        self.registry == DOCKER_HUB && self.owner() == Some("library")
    }

    /// All but the last part, such as `ghcr.io/appthrust`.
    pub fn namespace(&self) -> String {
        match self.repository.rsplit_once('/') {
            Some((above, _)) => format!("{}/{above}", self.registry),
            None => self.registry.clone(),
        }
    }

    /// Fills in Docker's defaults. `None` unless the text is a name with no tag or digest.
    fn parse(text: &str) -> Option<Self> {
        let (registry, path) = match text.split_once('/') {
            Some(("index.docker.io" | "registry-1.docker.io", path)) => (DOCKER_HUB, path),
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
            _ => (DOCKER_HUB, text),
        };
        if !is_host(registry) || !is_path(path) {
            return None;
        }
        let is_official_image = registry == DOCKER_HUB && !path.contains('/');
        let repository = if is_official_image {
            format!("library/{path}")
        } else {
            path.to_owned()
        };
        Some(Self {
            registry: registry.to_lowercase(),
            repository,
        })
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.parse::<Reference>()?.name;
        if Reference::is_bare(text) {
            Ok(name)
        } else {
            Err(format!("name the repository alone, as in {name}"))
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.registry, self.repository)
    }
}

/// Has a tag, a digest or both.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference {
    pub name: Name,
    pub tag: Option<String>,
    pub digest: Option<Digest>,
}

impl Reference {
    /// Whether the text gives neither a tag nor a digest.
    pub fn is_bare(text: &str) -> bool {
        !file_name(text).contains([':', '@'])
    }
}

/// Docker's grammar. oci-client's parser is the reference in tests, and is not used here because
/// compiling its regular expression takes about 90 ms and 20 MB.
impl FromStr for Reference {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let text = given.strip_prefix("docker://").unwrap_or(given);
        // A URL is not repeated in the message, since it may hold a password.
        if text.contains("://") {
            return Err("an image reference has no scheme: write HOST/PATH:TAG".into());
        }
        Self::parse(text).map_err(|hint| {
            let shown = clip(given, LONGEST_QUOTE);
            format!("`{shown}` is not an image reference: {hint}")
        })
    }
}

impl Reference {
    fn parse(text: &str) -> Result<Self, String> {
        let (name_and_tag, digest) = match text.split_once('@') {
            Some((name_and_tag, digest)) => (name_and_tag, Some(digest)),
            None => (text, None),
        };
        let (name, tag) = match name_and_tag.rsplit_once(':') {
            // A colon before a slash is a port's.
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ if digest.is_some() => (name_and_tag, None),
            _ => (name_and_tag, Some("latest")),
        };
        match Name::parse(name) {
            Some(name) if tag.is_none_or(is_tag) => Ok(Self {
                name,
                tag: tag.map(str::to_owned),
                digest: digest.map(str::parse).transpose()?,
            }),
            _ => Err("write HOST/PATH:TAG or HOST/PATH@sha256:HEX, \
                 with the path in lower case and no `+` in the tag"
                .into()),
        }
    }
}

/// A domain name or an IP address, with or without a port.
fn is_host(text: &str) -> bool {
    let is_ipv6_alone = text.ends_with(']');
    match text.rsplit_once(':') {
        Some((address, port)) if !is_ipv6_alone => is_address(address) && is_port(port),
        _ => is_address(text),
    }
}

fn is_address(text: &str) -> bool {
    let in_brackets = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    match in_brackets {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => text.split('.').all(is_domain_label),
    }
}

fn is_domain_label(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let has_dash_at_an_end = text.starts_with('-') || text.ends_with('-');
    !text.is_empty() && !has_dash_at_an_end && text.chars().all(is_allowed)
}

fn is_port(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit())
}

fn is_path(text: &str) -> bool {
    text.len() <= LONGEST_PATH && text.split('/').all(is_path_part)
}

/// Runs of lower-case letters and digits, with one separator between each two.
fn is_path_part(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator =
        |between: &str| matches!(between, "." | "_" | "__") || between.bytes().all(|b| b == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_separator)
}

pub fn is_tag(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    (1..=LONGEST_TAG).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.chars().all(is_allowed)
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = &self.digest {
            write!(f, "@{digest}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_take_dockers_defaults() {
        for (spelt, whole) in [
            ("alpine", "docker.io/library/alpine:latest"),
            ("index.docker.io/a/b:1", "docker.io/a/b:1"),
            ("docker://GHCR.io/a/b:V1", "ghcr.io/a/b:V1"),
            ("[::1]:5000/app:1", "[::1]:5000/app:1"),
        ] {
            assert_eq!(spelt.parse::<Reference>().unwrap().to_string(), whole);
        }
    }
}
