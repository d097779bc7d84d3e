//! An image that is built here, and has no published name.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::PackageReader;
use crate::oci::{Name, Reference, Source};
use crate::release::PackageKind;
use crate::spec::{ImageSpec, RenderDepth, Spec};
use crate::tools::{DOCKER, scratch_folder};

const LONGEST_BUILD: Duration = Duration::from_secs(3600);

/// Stands for the image until it has been built.
pub fn unbuilt() -> Source {
    Source::Daemon("sha256:".into())
}

pub async fn build(folder: &Path, dockerfile: Option<&Path>, context: &Context) -> Result<Source> {
    let _shown = context
        .progress
        .step(&format!("building {}", folder.display()));
    let scratch = scratch_folder()?;
    let id_file = scratch.path().join("id");
    let run = DOCKER
        .run(["build", "--iidfile"])
        .arg(&id_file)
        .args(dockerfile.map(|file| format!("--file={}", file.display())))
        .arg("--")
        .arg(folder);
    run.timeout(LONGEST_BUILD).output(&context.stop).await?;
    let id = std::fs::read_to_string(id_file)
        .map_err(|error| Fault::unknown(format!("docker build gave no image ID: {error}")))?;
    Ok(Source::Daemon(id.trim().to_owned()))
}

/// What the package that is installed calls the images: its references to their repositories, or to
/// the only other one that it uses.
pub async fn names_in_manifests(spec: &Spec, context: &Context) -> Vec<Reference> {
    // The names are needed even where the policy has no check of the manifests.
    let mut spec = spec.clone();
    spec.render_depth = RenderDepth::OwnImages;
    let reader = PackageReader::default();
    let packages = reader.read(&spec, spec.first_target(), None, context).await;

    let kind = if !spec.options.manifests.is_empty() {
        PackageKind::Manifests
    } else if packages.chart.is_some() {
        PackageKind::Chart
    } else if packages.bundle.is_some() {
        PackageKind::Bundle
    } else {
        PackageKind::Manifests
    };
    let of_kind = packages
        .rendered()
        .filter(|(rendering, _)| rendering.kind == kind);
    let containers = of_kind.flat_map(|(_, objects)| &objects.workloads.containers);
    let mut references: BTreeSet<Reference> = containers
        .filter_map(|container| container.image.parse().ok())
        .collect();
    let is_of = |images: &[ImageSpec], name: &Name| images.iter().any(|image| image.is_own(name));
    let names = references.iter().map(|reference| &reference.name);
    let may_be_main: BTreeSet<&Name> = names
        .filter(|name| !is_of(&spec.images[1..], name))
        .collect();
    if may_be_main.len() > 1 {
        references.retain(|reference| is_of(&spec.images, &reference.name));
    }
    // A published companion goes by the names that resolve to it, and is lent no others.
    let is_published = |image: &&ImageSpec| matches!(image.source, Source::Registry(_));
    for companion in spec.images[1..].iter().filter(is_published) {
        references.retain(|reference| !companion.is_own(&reference.name));
    }
    references.into_iter().collect()
}
