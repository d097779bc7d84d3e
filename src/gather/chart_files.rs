//! What a chart's own files say, whether it is an archive or a folder.

use std::path::Path;

use walkdir::WalkDir;

use crate::chart::{self, Metadata, Source};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::release::Package;
use crate::{archive, files};

/// All that Helm renders from. A folder may hold anything else, such as a whole repository.
const PARTS: [&str; 5] = ["Chart.yaml", "values.yaml", "templates", "crds", "charts"];

/// Each path starts with the chart's own folder.
type Files = Vec<(String, Vec<u8>)>;

pub fn read(package: &Package, limits: &Limits) -> Result<(Metadata, Source)> {
    let files = match package {
        Package::Folder(folder) => in_folder(folder, limits)?,
        Package::Archive(bytes) => archive::files(bytes, limits, is_wanted)?,
    };
    let mut metadata = None;
    let mut source = Source::default();
    for (path, content) in files {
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
