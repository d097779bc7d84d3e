//! Where an image is read from: a registry, a folder, an archive or the Docker daemon.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::reference::{Name, Reference};

/// Spelt as skopeo spells it.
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
        if let Some(reference) = self.local_reference() {
            return reference.tag;
        }
        match self {
            Self::Registry(reference) => reference.tag.clone(),
            Self::Daemon(_) => None,
            Self::Layout { tag, .. }
            | Self::OciArchive { tag, .. }
            | Self::DockerArchive { tag, .. } => tag.clone(),
        }
    }

    /// The whole reference, where a source on this machine spells one.
    fn local_reference(&self) -> Option<Reference> {
        match self {
            Self::Registry(_) => None,
            Self::Daemon(id) if id.starts_with("sha256:") => None,
            Self::Daemon(name) => name.parse().ok(),
            Self::Layout { tag, .. }
            | Self::OciArchive { tag, .. }
            | Self::DockerArchive { tag, .. } => match tag {
                Some(reference) if reference.contains([':', '/']) => reference.parse().ok(),
                _ => None,
            },
        }
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.starts_with("oci://") {
            return Err(
                "`oci://` names a chart, which goes after --chart; name the image as HOST/PATH:TAG"
                    .into(),
            );
        }
        let is_package_file = !text.contains(':')
            && [".yaml", ".yml", ".tgz"]
                .iter()
                .any(|ending| text.ends_with(ending));
        if text.starts_with(['.', '/']) || is_package_file {
            return Err(format!(
                "to read an image from disk, write oci:{text}, oci-archive:{text} or \
                 docker-archive:{text}; a package goes after --chart, --kustomize or --manifests"
            ));
        }
        let (transport, location) = text.split_once(':').unwrap_or_default();
        let (path, tag) = match location.split_once(':') {
            Some((path, tag)) => (PathBuf::from(path), Some(tag.to_owned())),
            None => (PathBuf::from(location), None),
        };
        let source = match transport {
            "oci" => Self::Layout { path, tag },
            "oci-archive" => Self::OciArchive { path, tag },
            "docker-archive" => Self::DockerArchive { path, tag },
            "docker-daemon" => Self::Daemon(location.to_owned()),
            _ => return text.parse().map(Self::Registry),
        };
        if location.is_empty() || location.starts_with('-') {
            return Err(format!("`{transport}:` needs a path or a name after it"));
        }
        Ok(source)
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
        if let Some(tag) = tag {
            write!(f, ":{tag}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
