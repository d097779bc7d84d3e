//! Telling a package that was given to the wrong option from one that is broken.

use std::path::Path;

use crate::fault::{Blame, Fault, Result};
use crate::kubernetes::{Object, Objects};
use crate::limits::Limits;
use crate::policy::WebAddress;
use crate::release::Package;
use crate::tools::has_kustomization;
use crate::{archive, chart, text};

/// What a file or a folder looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Chart,
    Bundle,
    Manifests,
    ChartYaml,
    Kustomization,
    RepositoryIndex,
    WebPage,
    OtherText,
}

impl Kind {
    fn slip(self) -> Fault {
        let (what, remedy) = match self {
            Self::Chart => ("a Helm chart", "Give it with --chart."),
            Self::Bundle => ("a kustomize bundle", "Give it with --kustomize."),
            Self::Manifests => ("a file of plain manifests", "Give it with --manifests."),
            Self::ChartYaml => ("a chart's Chart.yaml", "Give its folder with --chart."),
            Self::Kustomization => ("a kustomization", "Give its folder with --kustomize."),
            Self::RepositoryIndex => (
                "the index of a Helm repository",
                "Give --chart NAME, and the URL before /index.yaml with --chart-repo.",
            ),
            Self::WebPage => (
                "a web page",
                "Give the URL of the file itself, or a Helm repository's with --chart-repo.",
            ),
            Self::OtherText => (
                "text with no Kubernetes object in it",
                "Give Helm values with --values, and plain manifests with --manifests.",
            ),
        };
        Fault::unknown(format!("it is {what}")).remedy(remedy)
    }

    fn of(package: &Package, limits: &Limits) -> Option<Self> {
        match package {
            Package::Folder(folder) => Self::of_folder(folder),
            Package::Archive(bytes) => Self::of_file(bytes, limits),
        }
    }

    fn of_folder(folder: &Path) -> Option<Self> {
        if has_kustomization(folder) {
            return Some(Self::Bundle);
        }
        folder.join("Chart.yaml").is_file().then_some(Self::Chart)
    }

    fn of_file(bytes: &[u8], limits: &Limits) -> Option<Self> {
        match as_text(bytes) {
            Some(text) if text.trim().is_empty() => None,
            Some(text) => Some(Self::of_text(&text)),
            None => {
                let is_telling =
                    |path: &str| chart::is_metadata_path(path) || path.contains("kustomization");
                let files = archive::files(bytes, limits, is_telling).ok()?;
                let is_chart = files.iter().all(|(path, _)| chart::is_metadata_path(path));
                let kind = if is_chart { Self::Chart } else { Self::Bundle };
                (!files.is_empty()).then_some(kind)
            }
        }
    }

    fn of_text(text: &str) -> Self {
        if text.trim_start().starts_with('<') {
            return Self::WebPage;
        }
        Self::of_objects(&Objects::parse(text).unwrap_or_default().list)
    }

    fn of_objects(objects: &[Object]) -> Self {
        let Some(first) = objects.first().map(|object| &object.value) else {
            return Self::OtherText;
        };
        let api = first["apiVersion"].as_str().unwrap_or_default();
        let is_kindless = first["kind"].is_null();
        if api.starts_with("kustomize.config.k8s.io/")
            || (is_kindless && first["resources"].is_array())
        {
            Self::Kustomization
        } else if objects
            .iter()
            .any(|object| !object.kind().is_empty() && !object.api_version().is_empty())
        {
            Self::Manifests
        } else if first["entries"].is_object() {
            Self::RepositoryIndex
        } else if first["name"].is_string() && !first["version"].is_null() {
            Self::ChartYaml
        } else {
            Self::OtherText
        }
    }
}

/// A plain tar file may decode, and has NULs.
fn as_text(bytes: &[u8]) -> Option<String> {
    text::decode(bytes).filter(|text| !text.contains('\0'))
}

pub fn expect_chart(package: &Package, limits: &Limits) -> Result<()> {
    let has_metadata = match package {
        Package::Folder(folder) => folder.join("Chart.yaml").exists(),
        Package::Archive(bytes) => archive::files(bytes, limits, chart::is_metadata_path)
            .is_ok_and(|found| !found.is_empty()),
    };
    if has_metadata {
        return Ok(());
    }
    Kind::of(package, limits).map_or(Ok(()), |other| Err(other.slip()))
}

/// A URL that names no archive and is not found is more likely a repository's.
pub fn about_chart_url(fault: Fault, url: &WebAddress) -> Fault {
    let path = url.url().path();
    if fault.blame != Blame::Missing || path.ends_with(".tgz") || path.ends_with(".tar.gz") {
        return fault;
    }
    fault
        .blameless()
        .remedy("For a Helm repository, give --chart NAME --chart-repo URL.")
}

pub fn holds_kustomization(archive: &[u8], limits: &Limits) -> bool {
    Kind::of_file(archive, limits) == Some(Kind::Bundle)
}

pub fn expect_bundle(package: &Package, limits: &Limits) -> Result<()> {
    match Kind::of(package, limits) {
        None | Some(Kind::Bundle) => Ok(()),
        Some(other) => Err(other.slip()),
    }
}

/// `objects` are those of the file, if it parses.
pub fn expect_manifests(bytes: &[u8], objects: Option<&Objects>, limits: &Limits) -> Result<()> {
    let objects = objects.map(|objects| &objects.list[..]);
    let kind = match objects {
        Some([_, ..]) => objects.map(Kind::of_objects),
        Some([]) => Kind::of_file(bytes, limits),
        // Text that does not parse gets the parser's own message.
        None => Kind::of_file(bytes, limits).filter(|kind| *kind != Kind::OtherText),
    };
    match kind {
        None | Some(Kind::Manifests) => Ok(()),
        Some(other) => Err(other.slip()),
    }
}

pub fn folder_for_manifests(folder: &Path) -> Fault {
    match Kind::of_folder(folder) {
        Some(other) => other.slip(),
        None => Fault::unknown("it is a folder").remedy("Give each file with its own --manifests."),
    }
}
