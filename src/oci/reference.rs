//! How users and charts name an image.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::Digest;
use crate::text::clip;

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
        self.repository.rsplit('/').next().unwrap_or_default()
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
        !text
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .contains([':', '@'])
    }
}

/// Docker's grammar. oci-client's parser is the reference in tests, and is not used here because compiling its
/// regular expression takes about 90 ms and 20 MB.
impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse =
            |hint: &str| format!("`{}` is not an image reference: {hint}", clip(text, 200));
        let text = text.strip_prefix("docker://").unwrap_or(text);
        if text.contains("://") {
            return Err("an image reference has no scheme: write HOST/PATH:TAG".into());
        }
        let (rest, digest) = text
            .split_once('@')
            .map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = match rest.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (rest, digest.is_none().then_some("latest")),
        };
        let (registry, path) = match name.split_once('/') {
            Some(("index.docker.io" | "registry-1.docker.io", path)) => ("docker.io", path),
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
            _ => ("docker.io", name),
        };
        if !is_host(registry) || !is_path(path) || !tag.is_none_or(is_tag) {
            return Err(refuse(
                "write HOST/PATH:TAG or HOST/PATH@sha256:HEX, with the path in lower case and no `+` in the tag",
            ));
        }
        let library = if registry == "docker.io" && !path.contains('/') {
            "library/"
        } else {
            ""
        };
        Ok(Self {
            name: Name {
                registry: registry.to_lowercase(),
                repository: format!("{library}{path}"),
            },
            tag: tag.map(str::to_owned),
            digest: digest
                .map(str::parse)
                .transpose()
                .map_err(|error: String| refuse(&error))?,
        })
    }
}

fn is_host(text: &str) -> bool {
    let (host, port) = text
        .rsplit_once(':')
        .filter(|_| !text.ends_with(']'))
        .unwrap_or((text, "0"));
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let ipv6 = host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    let is_port = !port.is_empty() && port.bytes().all(|b| b.is_ascii_digit());
    is_port
        && ipv6.map_or_else(
            || host.split('.').all(is_label),
            |address| address.parse::<std::net::Ipv6Addr>().is_ok(),
        )
}

fn is_path(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator =
        |between: &str| matches!(between, "." | "_" | "__") || between.bytes().all(|b| b == b'-');
    let is_part = |part: &str| {
        part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.split(is_plain).all(is_separator)
    };
    text.len() <= 255 && text.split('/').all(is_part)
}

pub fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest
            .iter()
            .try_for_each(|digest| write!(f, "@{digest}"))
    }
}

/// Where an image is read from, spelt as skopeo spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Registry(Reference),
    Layout { path: PathBuf, tag: Option<String> },
    OciArchive { path: PathBuf, tag: Option<String> },
    DockerArchive { path: PathBuf, tag: Option<String> },
    Daemon(String),
}

impl Source {
    /// The name under which a chart could refer to it.
    pub fn name(&self) -> Option<Name> {
        match self {
            Self::Registry(reference) => Some(reference.name.clone()),
            _ => self.local_reference().map(|reference| reference.name),
        }
    }

    pub fn tag(&self) -> Option<String> {
        match self {
            Self::Registry(reference) => reference.tag.clone(),
            Self::Daemon(_) => self.local_reference()?.tag,
            Self::Layout { tag, .. }
            | Self::OciArchive { tag, .. }
            | Self::DockerArchive { tag, .. } => self
                .local_reference()
                .map_or(tag.clone(), |reference| reference.tag),
        }
    }

    fn local_reference(&self) -> Option<Reference> {
        match self {
            Self::Registry(_) => None,
            Self::Daemon(name) => name.parse().ok().filter(|_| !name.starts_with("sha256:")),
            Self::Layout { tag, .. }
            | Self::OciArchive { tag, .. }
            | Self::DockerArchive { tag, .. } => tag
                .as_ref()
                .filter(|tag| tag.contains([':', '/']))?
                .parse()
                .ok(),
        }
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (transport, rest) = text.split_once(':').unwrap_or_default();
        let (path, tag) = rest
            .split_once(':')
            .map_or((rest, None), |(path, tag)| (path, Some(tag.to_owned())));
        let path = PathBuf::from(path);
        match transport {
            "oci" if rest.starts_with("//") => Err(
                "`oci://` names a chart, which goes after --chart; name the image as HOST/PATH:TAG"
                    .into(),
            ),
            "oci" | "oci-archive" | "docker-archive" | "docker-daemon"
                if rest.is_empty() || rest.starts_with('-') =>
            {
                Err(format!("`{transport}:` needs a path or a name after it"))
            }
            "oci" => Ok(Self::Layout { path, tag }),
            "oci-archive" => Ok(Self::OciArchive { path, tag }),
            "docker-archive" => Ok(Self::DockerArchive { path, tag }),
            "docker-daemon" => Ok(Self::Daemon(rest.to_owned())),
            _ if text.starts_with(['.', '/']) => Err(format!(
                "to read from disk, write oci:{text}, oci-archive:{text} or docker-archive:{text}"
            )),
            _ => text.parse().map(Self::Registry),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (transport, path, tag) = match self {
            Self::Registry(reference) => return reference.fmt(f),
            Self::Daemon(name) => return write!(f, "docker-daemon:{name}"),
            Self::Layout { path, tag } => ("oci", path, tag),
            Self::OciArchive { path, tag } => ("oci-archive", path, tag),
            Self::DockerArchive { path, tag } => ("docker-archive", path, tag),
        };
        write!(f, "{transport}:{}", path.display())?;
        tag.iter().try_for_each(|tag| write!(f, ":{tag}"))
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

    #[test]
    fn a_local_source_has_a_name_only_if_it_spells_one() {
        let parts = |text: &str| {
            let source: Source = text.parse().unwrap();
            (source.name().map(|name| name.to_string()), source.tag())
        };
        assert_eq!(parts("oci:dir:1.4.0"), (None, Some("1.4.0".into())));
        assert_eq!(
            parts("docker-archive:a.tar:example.com/a:1"),
            (Some("example.com/a".into()), Some("1".into()))
        );
        assert_eq!(
            parts("docker-daemon:app"),
            (Some("docker.io/library/app".into()), Some("latest".into()))
        );
    }

    #[test]
    fn common_mistakes_name_their_remedy() {
        for (text, remedy) in [
            ("oci://host/chart:1", "--chart"),
            ("./image.tar", "docker-archive:./image.tar"),
            ("https://me:secret@host/app", "no scheme"),
            ("host.io/App:1", "lower case"),
        ] {
            let error = text.parse::<Source>().unwrap_err();
            assert!(
                error.contains(remedy) && !error.contains("secret"),
                "{error}"
            );
        }
    }
}
