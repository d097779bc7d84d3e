//! What the clone that `init` is run in says of the project.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::forge::Checkout;
use crate::gather::PackageReader;
use crate::oci::Name;
use crate::policy::{LocationTemplate, Policy, Template};
use crate::spec::{Options, Spec};
use crate::workspace::Workspace;

/// Each is rendered to see whose it is.
const MOST_CHARTS: usize = 32;

pub struct Project {
    pub top: PathBuf,
    pub origin_url: Option<String>,
    pub branch: Option<String>,
    /// From the top.
    pub dockerfile: Option<PathBuf>,
    /// The folder of its chart, where none was given.
    pub chart: Option<PathBuf>,
}

impl Project {
    pub async fn find(spec: &Spec, name: &Name, context: &Context) -> Option<Self> {
        let workspace = Workspace::find()?;
        let checkout = Checkout::at(&workspace.top, &context.stop);
        let mut chart = None;
        if !spec.first_target().has_package() {
            chart = chart_of(spec, name, workspace.charts(), context).await;
        }
        Some(Self {
            origin_url: checkout.origin_url().await,
            branch: checkout.default_branch().await,
            dockerfile: workspace.dockerfile(Some(name)).map(Path::to_owned),
            chart,
            top: workspace.top,
        })
    }

    /// Has the release checked against all that was found.
    pub fn add_to(&self, options: &mut Options) {
        options.git_repository = Some(self.top.display().to_string());
        options.git_branch = self.branch.clone().map(Template::new);
        if let Some(folder) = &self.chart {
            options.chart = Some(location(folder));
        }
    }

    /// `OWNER/NAME`, if its origin is on GitHub.
    pub fn github_name(&self) -> Option<&str> {
        let (_, path) = self.origin_url.as_ref()?.split_once("github.com")?;
        let name = path.strip_prefix([':', '/'])?.trim_end_matches('/');
        Some(name.strip_suffix(".git").unwrap_or(name))
    }
}

fn location(folder: &Path) -> LocationTemplate {
    LocationTemplate::new(Template::new(folder.display().to_string()))
}

/// The first that names the image, or else one with its name, or else the only one.
async fn chart_of(
    spec: &Spec,
    name: &Name,
    mut folders: Vec<PathBuf>,
    context: &Context,
) -> Option<PathBuf> {
    let has_its_name = |folder: &PathBuf| folder.ends_with(name.last_part());
    folders.sort_by_key(|folder| !has_its_name(folder));
    for folder in folders.iter().take(MOST_CHARTS) {
        if names_image(folder, spec, name, context).await {
            return Some(folder.clone());
        }
    }
    let is_only = folders.len() == 1;
    folders
        .into_iter()
        .next()
        .filter(|first| is_only || has_its_name(first))
}

async fn names_image(folder: &Path, spec: &Spec, name: &Name, context: &Context) -> bool {
    let options = Options {
        chart: Some(location(folder)),
        ..spec.options.clone()
    };
    let Ok(spec) = Spec::under(Policy::default(), &spec.images[0].source, options) else {
        return false;
    };
    let reader = PackageReader::default();
    let packages = reader.read(&spec, spec.first_target(), None, context).await;
    packages
        .uses()
        .iter()
        .any(|used| used.reference.name == *name)
}
