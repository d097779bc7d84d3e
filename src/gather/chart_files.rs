//! What a chart's own files say, whether it is an archive or a folder.

use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::chart::{self, Metadata, Source};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::release::Package;
use crate::{archive, files, yaml};

/// All that Helm renders from. A folder may hold anything else, such as a whole repository.
const PARTS: [&str; 5] = ["Chart.yaml", "values.yaml", "templates", "crds", "charts"];

/// Each path starts with the chart's own folder.
type Files = Vec<(String, Vec<u8>)>;

pub fn read(package: &Package, limits: &Limits) -> Result<(Metadata, Source)> {
    let mut metadata = None;
    let mut source = Source::default();
    for (path, content) in wanted_files(package, limits)? {
        if chart::is_metadata_path(&path) {
            // As in Helm, the last of several wins.
            metadata = Some(content);
        } else if is_packed_subchart(&path) {
            // If it is damaged, helm says so.
            let inner = archive::files(&content, limits, Source::is_wanted).unwrap_or_default();
            for (inner_path, content) in inner {
                source.add(&format!("{path}/{inner_path}"), content);
            }
        } else {
            source.add(&path, content);
        }
    }
    let metadata = metadata.ok_or_else(|| Fault::broken("it holds no Chart.yaml"))?;
    let metadata =
        Metadata::parse(&metadata).map_err(|why| Fault::broken(why).about("its Chart.yaml"))?;
    Ok((metadata, source))
}

/// What `helm install` takes from `crds/`, in the chart and its subcharts. `helm show crds` is not
/// asked, since helm 3 runs the files together.
pub fn crds(package: &Package, limits: &Limits) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    let mut files = wanted_files(package, limits)?;
    let mut total_size = 0;
    while let Some((path, content)) = files.pop() {
        total_size += content.len() as u64;
        limits.enforce(Limit::ChartSize, total_size, "its size")?;
        if is_packed_subchart(&path) {
            files.extend(archive::files(&content, limits, is_wanted)?);
        } else if is_crd_file(&path) {
            let text = files::decode(Path::new(&path), &content)?;
            objects.extend(yaml::objects(&text).map_err(|why| Fault::unknown(why).about(path))?);
        }
    }
    Ok(objects)
}

fn is_crd_file(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    let mut inside = &parts[1..];
    while let ["charts", _, rest @ ..] = inside {
        inside = rest;
    }
    let is_manifest = yaml::is_yaml(Path::new(path)) || path.ends_with(".json");
    inside.first() == Some(&"crds") && is_manifest
}

fn wanted_files(package: &Package, limits: &Limits) -> Result<Files> {
    match package {
        Package::Folder(folder) => in_folder(folder, limits),
        Package::Archive(bytes) => archive::files(bytes, limits, is_wanted),
    }
}

fn is_wanted(path: &str) -> bool {
    chart::is_metadata_path(path) || is_packed_subchart(path) || Source::is_wanted(path)
}

fn is_packed_subchart(path: &str) -> bool {
    path.contains("/charts/") && path.ends_with(".tgz")
}

fn in_folder(folder: &Path, limits: &Limits) -> Result<Files> {
    // A folder with none is the user's slip, and no broken chart.
    files::read(&folder.join(PARTS[0]), Limit::ChartSize, limits)?;
    let entries = PARTS
        .iter()
        .flat_map(|part| WalkDir::new(folder.join(part)).follow_links(true))
        .flatten();
    let mut found = Files::new();
    let mut total_size = 0;
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let inside = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let path = format!("chart/{}", inside.display());
        if is_wanted(&path) {
            let content = files::read(entry.path(), Limit::ChartSize, limits)?;
            total_size += content.len() as u64;
            limits.enforce(Limit::ChartSize, total_size, "its size")?;
            found.push((path, content));
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_crds_is_read_apart_and_no_template_is() {
        let folder = tempfile::tempdir().unwrap();
        for name in [
            "Chart.yaml",
            "crds/a.yaml",
            "crds/more/b.json",
            "crds/README.md",
            "charts/crds/crds/c.yml",
            "charts/crds/values.yaml",
            "templates/crds/d.yaml",
        ] {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("kind: {name}")).unwrap();
        }
        let found = crds(&Package::Folder(folder.path().into()), &Limits::default()).unwrap();
        let mut kinds: Vec<_> = found
            .iter()
            .map(|crd| crd["kind"].as_str().unwrap())
            .collect();
        kinds.sort();
        assert_eq!(
            kinds,
            ["charts/crds/crds/c.yml", "crds/a.yaml", "crds/more/b.json"]
        );
    }
}
