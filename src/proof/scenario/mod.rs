//! A scenario, validated and hashed before any cluster is made.

pub mod format;
mod step;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};

use self::format::{Definition, Time};
pub use self::step::Act;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::{Digest, Hasher, Source};
use crate::policy::format::Values;
use crate::yaml::{self, File};

#[derive(Debug, Clone)]
pub struct Scenario {
    pub definition: Definition,
    pub folder: PathBuf,
    /// Its own file, and every file or folder that it or the overrides name.
    #[allow(dead_code)]
    pub files: Vec<PathBuf>,
    /// Over the file and all the files that it names.
    pub digest: Digest,
    /// The policy's, the scenario's and the command line's, merged as Helm merges them.
    pub values: Values,
}

/// What a command line adds to every installation.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub values: Vec<PathBuf>,
    pub manifests: Vec<PathBuf>,
    pub namespace: Option<String>,
}

pub fn time(stated: Option<&Time>, default: Duration) -> Duration {
    stated.map_or(default, |time| {
        Duration::from(time.0).min(Duration::from_secs(86_400))
    })
}

impl Scenario {
    /// With no file, the scenario is only that the release becomes ready and stays up.
    pub fn load(
        path: Option<&Path>,
        policy_values: &Values,
        overrides: &Overrides,
        limits: &Limits,
    ) -> Result<Self> {
        let file = path.map(|path| File::read(path, limits)).transpose()?;
        let mut definition = match &file {
            Some(file) => file
                .parse(format::SCHEMA)
                .and_then(|definition| validate(definition, file))?,
            None => Definition {
                name: "ready and stable".into(),
                ..Definition::default()
            },
        };
        let folder = file.as_ref().map_or(Path::new(""), File::folder).to_owned();
        let mut named = anchor_paths(&mut definition, &folder);
        definition
            .install
            .manifests
            .extend(overrides.manifests.iter().cloned());
        definition.install.namespace = overrides.namespace.clone().or(definition.install.namespace);
        named.extend(overrides.manifests.iter().map(|path| (path.clone(), true)));

        let mut files: Vec<PathBuf> = path.map(Path::to_owned).into_iter().collect();
        files.extend(named.iter().map(|(path, _)| path.clone()));
        files.extend(overrides.values.iter().cloned());

        let mut hasher = Hasher::default();
        hasher.update(
            format!(
                "{:?} {:?}",
                file.map(|file| file.digest.to_string()),
                overrides.namespace
            )
            .as_bytes(),
        );
        for (path, holds_manifests) in named {
            if holds_manifests {
                manifests(&path)?;
            }
            hash_path(&mut hasher, &path, 0).map_err(|error| {
                Fault::unknown(format!("cannot read {}: {error}", path.display()))
            })?;
        }
        let from_options = Values {
            files: overrides.values.clone(),
            ..Values::default()
        };
        let values = merge([policy_values, &definition.install.values, &from_options])?;
        Ok(Self {
            definition,
            folder,
            files,
            digest: hasher.finish(),
            values,
        })
    }

    pub fn values_digest(&self) -> Digest {
        let mut values = Value::from(self.values.inline.clone());
        values.sort_all_objects();
        Digest::of(values.to_string().as_bytes())
    }

    pub fn release_namespace(&self) -> &str {
        self.definition
            .install
            .namespace
            .as_deref()
            .unwrap_or("default")
    }

    pub fn namespace(&self) -> &str {
        self.definition.namespace.as_deref().unwrap_or("default")
    }
}

fn validate(definition: Definition, file: &File) -> Result<Definition> {
    let require = |holds: bool, word: &str, message: &str| {
        if holds {
            Ok(())
        } else {
            Err(file.error_on(word, message))
        }
    };
    require(
        !definition.name.trim().is_empty(),
        "schema",
        "a scenario needs a `name`",
    )?;
    let install = &definition.install;
    require(
        install.manifests.is_empty() || install.overlay.is_none(),
        "overlay",
        "give `manifests` or `overlay`, not both",
    )?;
    for step in &definition.setup {
        let keys = [
            step.file.is_some(),
            step.download.is_some(),
            step.chart.is_some(),
            step.image.is_some(),
            step.tls_secret.is_some(),
            step.namespace.is_some(),
        ];
        require(
            keys.iter().filter(|given| **given).count() == 1,
            "setup",
            "each set-up step has exactly one key",
        )?;
        if let Some(download) = &step.download {
            require(
                format!("sha256:{}", download.sha256)
                    .parse::<Digest>()
                    .is_ok(),
                "sha256",
                "give 64 hex digits, as `sha256sum` prints",
            )?;
        }
        if let Some(image) = &step.image {
            require(
                image.name.is_some() || image.reference.0.name().is_some(),
                "image",
                "an image from disk needs its name in `as`",
            )?;
        }
    }
    step::validate(&definition.steps, &definition, file, &mut Vec::new()).map(|()| definition)
}

/// Gives every path that the scenario names, and whether it holds manifests.
fn anchor_paths(definition: &mut Definition, folder: &Path) -> Vec<(PathBuf, bool)> {
    let mut named = Vec::new();
    let mut anchor = |path: &mut PathBuf, holds_manifests: bool| {
        *path = folder.join(&*path);
        named.push((path.clone(), holds_manifests));
    };
    for step in &mut definition.setup {
        step.file.iter_mut().for_each(|path| anchor(path, true));
        if let Some(chart) = &mut step.chart {
            chart
                .values
                .files
                .iter_mut()
                .for_each(|path| anchor(path, false));
            if !chart.reference.contains("://") {
                let mut path = PathBuf::from(&chart.reference);
                anchor(&mut path, false);
                chart.reference = path.display().to_string();
            }
        }
        if let Some(
            Source::Layout { path, .. }
            | Source::OciArchive { path, .. }
            | Source::DockerArchive { path, .. },
        ) = step.image.as_mut().map(|image| &mut image.reference.0)
        {
            anchor(path, false);
        }
    }
    definition
        .install
        .manifests
        .iter_mut()
        .for_each(|path| anchor(path, true));
    definition
        .install
        .values
        .files
        .iter_mut()
        .for_each(|path| anchor(path, false));
    let mut pending: Vec<&mut format::Step> = definition.steps.iter_mut().collect();
    while let Some(step) = pending.pop() {
        step.apply
            .iter_mut()
            .flat_map(|apply| &mut apply.file)
            .for_each(|path| anchor(path, true));
        step.run
            .iter_mut()
            .flat_map(|run| &mut run.files)
            .for_each(|path| anchor(path, false));
        let expectations = [&mut step.always, &mut step.never, &mut step.exactly]
            .into_iter()
            .flatten();
        pending.extend(expectations.flat_map(|expectation| &mut expectation.during));
        pending.extend(
            step.unchanged
                .iter_mut()
                .flat_map(|stillness| &mut stillness.during),
        );
    }
    named
}

/// By content and by the names inside a folder, so that where the scenario is checked out makes no difference.
fn hash_path(hasher: &mut Hasher, path: &Path, depth: usize) -> std::io::Result<()> {
    if depth > 32 {
        return Err(std::io::Error::other("its folders nest without end"));
    }
    if !path.is_dir() {
        hasher.update(Digest::of(&std::fs::read(path)?).hex().as_bytes());
        return Ok(());
    }
    let mut names = std::fs::read_dir(path)?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<std::io::Result<Vec<_>>>()?;
    names.sort();
    names.iter().try_for_each(|name| {
        hasher.update(format!("/{depth} {}\0", name.display()).as_bytes());
        hash_path(hasher, &path.join(name), depth + 1)
    })
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path)
        .map_err(|error| Fault::unknown(format!("cannot read {}: {error}", path.display())))?;
    yaml::decode(&bytes).ok_or_else(|| Fault::unknown(format!("{} is not UTF-8", path.display())))
}

pub fn manifests(path: &Path) -> Result<Vec<Value>> {
    parse_manifests(&read_text(path)?).map_err(|fault| fault.about(path.display()))
}

pub fn parse_manifests(text: &str) -> Result<Vec<Value>> {
    let objects = yaml::objects(text).map_err(Fault::unknown)?;
    if objects.is_empty() || !objects.iter().all(is_named) {
        return Err(Fault::unknown(
            "it must hold objects, each with apiVersion, kind and metadata.name",
        ));
    }
    Ok(objects)
}

fn is_named(object: &Value) -> bool {
    [
        &object["apiVersion"],
        &object["kind"],
        &object["metadata"]["name"],
    ]
    .iter()
    .all(|field| field.is_string())
}

fn merge<'a>(sets: impl IntoIterator<Item = &'a Values>) -> Result<Values> {
    let mut inline = Map::new();
    for set in sets {
        for file in &set.files {
            let documents = yaml::documents::<Option<Map<String, Value>>>(&read_text(file)?)
                .map_err(|why| Fault::unknown(why).about(file.display()))?;
            documents
                .into_iter()
                .flatten()
                .for_each(|document| overlay(&mut inline, document));
        }
        overlay(&mut inline, set.inline.clone());
    }
    Ok(Values {
        files: Vec::new(),
        inline,
    })
}

pub fn overlay(base: &mut Map<String, Value>, top: Map<String, Value>) {
    for (key, value) in top {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(top)) => overlay(base, top),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
