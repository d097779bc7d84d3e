//! A scenario, validated and hashed before any cluster is made.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::format::{self, Definition, Selector, Step, Time, duration};
use super::manifests;
use super::paths::{self, Content, NamedPath};
use super::step::Operation;
use super::validate::validate;
use super::values::InstallValues;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::{Digest, Hasher};
use crate::policy::format::Values;
use crate::yaml::File;

const DEFAULT_NAMESPACE: &str = "default";
const DEFAULT_READY_WITHIN: Duration = Duration::from_secs(180);
const DEFAULT_STEP_WITHIN: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct Scenario {
    /// With the overrides applied, and with paths that lead from the working folder.
    pub definition: Definition,
    pub folder: PathBuf,
    /// Its own file, and every file or folder that it or the overrides name.
    pub files: Vec<PathBuf>,
    /// Over the file and all the files that it names.
    pub digest: Digest,
    /// The policy's, the scenario's and the command line's.
    pub values: InstallValues,
}

/// What a command line adds to every installation.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub values: Vec<PathBuf>,

    pub namespace: Option<String>,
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
            Some(file) => parse(file)?,
            None => Definition {
                name: "ready and stable".into(),
                ..Definition::default()
            },
        };
        let folder = file.as_ref().map_or(Path::new(""), File::folder).to_owned();
        let named = paths::resolve(&mut definition, &folder);

        if let Some(namespace) = &overrides.namespace {
            definition.install.namespace = Some(namespace.clone());
        }
        let digest = check_and_hash(file.as_ref(), overrides, &named, limits)?;

        let option_values = Values {
            files: overrides.values.clone(),
            ..Values::default()
        };
        let value_sets = [policy_values, &definition.install.values, &option_values];
        let values = InstallValues::read(value_sets, limits)?;

        let mut files = Vec::from_iter(path.map(Path::to_owned));
        files.extend(named.into_iter().map(|named| named.path));
        files.extend(option_values.files);
        Ok(Self {
            definition,
            folder,
            files,
            digest,
            values,
        })
    }

    pub fn values_digest(&self) -> Digest {
        let mut values = Value::from(self.values.merged.clone());
        values.sort_all_objects();
        Digest::of(values.to_string().as_bytes())
    }

    /// Where the release is installed.
    pub fn release_namespace(&self) -> &str {
        let stated = self.definition.install.namespace.as_deref();
        stated.unwrap_or(DEFAULT_NAMESPACE)
    }

    /// Where the steps' objects are, unless they name another.
    pub fn namespace(&self) -> &str {
        let stated = self.definition.namespace.as_deref();
        stated.unwrap_or(DEFAULT_NAMESPACE)
    }

    pub fn has_steps(&self) -> bool {
        !self.every_step().is_empty()
    }

    /// With those that are inside others.
    pub fn step_count(&self) -> usize {
        self.every_step().len()
    }

    /// Whether a step runs a program on this machine.
    pub fn runs_commands(&self) -> bool {
        self.every_step().iter().any(|step| step.run.is_some())
    }

    pub fn needs_cluster(&self) -> bool {
        let Definition { setup, install, .. } = &self.definition;
        self.has_steps()
            || !setup.is_empty()
            || !install.manifests.is_empty()
            || install.overlay.is_some()
    }

    pub fn rolls_back(&self) -> bool {
        self.definition.install.rollback != Some(false)
    }

    /// With those that are inside others.
    pub(super) fn every_step(&self) -> Vec<&Step> {
        let mut all = Vec::from_iter(&self.definition.before_upgrade);
        all.extend(&self.definition.steps);
        let mut next = 0;
        while let Some(step) = all.get(next) {
            let span = step.operation().and_then(Operation::span);
            all.extend(span.into_iter().flat_map(|span| span.steps));
            next += 1;
        }
        all
    }

    pub(super) fn selector(&self, name: &str) -> Result<&Selector> {
        let selector = self.definition.objects.get(name);
        selector.ok_or_else(|| Fault::unknown(format!("there is no object {name}")))
    }

    pub fn ready_within(&self) -> Duration {
        let stated = self.definition.install.ready_within.as_ref();
        stated.map_or(DEFAULT_READY_WITHIN, duration)
    }

    /// How long the workloads must stay up, if the scenario says.
    pub fn settle_time(&self) -> Option<Duration> {
        self.definition.install.settle.as_ref().map(duration)
    }

    /// How long a step waits, given what it says itself.
    pub fn step_within(&self, own: Option<&Time>) -> Duration {
        let stated = own.or(self.definition.within.as_ref());
        stated.map_or(DEFAULT_STEP_WITHIN, duration)
    }
}

pub(super) fn parse(file: &File) -> Result<Definition> {
    let definition = file.parse(format::SCHEMA)?;
    validate(&definition, file)?;
    Ok(definition)
}

/// Evidence counts only while this digest stays the same, so what is hashed must never change.
fn check_and_hash(
    file: Option<&File>,
    overrides: &Overrides,
    named: &[NamedPath],
    limits: &Limits,
) -> Result<Digest> {
    let file_digest = file.map(|file| file.digest.to_string());
    let mut hasher = Hasher::default();
    hasher.update(format!("{file_digest:?} {:?}", overrides.namespace).as_bytes());
    for NamedPath { path, content } in named {
        if *content == Content::Manifests {
            manifests::read(path, limits)?;
        }
        paths::hash(&mut hasher, path)?;
    }
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Names a path in every place where one can stand.
    const SCENARIO: &str = "\
schema: relproof.scenario/v1
name: paths
setup:
  - file: a.yaml
  - chart: {reference: chart, values: {files: [b.yaml]}}
  - image: {reference: 'oci:image', as: 'example.com/other:1'}
install: {manifests: [c.yaml], values: {files: [d.yaml], inline: {metadata: {z: 1, a: 2}}}}
objects: {map: {apiVersion: v1, kind: ConfigMap}}
steps:
  - apply: {file: e.yaml}
  - always: {object: map, during: [apply: {file: f.yaml}, apply: {file: g.yaml}]}
  - unchanged: {objects: [map], during: [run: {command: [sh], files: [h.yaml]}]}
";
    const FILES: [&str; 9] = [
        "a.yaml", "b.yaml", "c.yaml", "d.yaml", "e.yaml", "f.yaml", "g.yaml", "h.yaml", "j.yaml",
    ];

    fn load_in(folder: &Path) -> Scenario {
        for name in FILES.into_iter().chain(["chart/a/b", "chart/c", "image/d"]) {
            let path = folder.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let manifest = format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}}}");
            std::fs::write(path, manifest).unwrap();
        }
        let path = folder.join("scenario.yaml");
        std::fs::write(&path, SCENARIO).unwrap();
        let overrides = Overrides {
            values: vec![folder.join("j.yaml")],
            namespace: Some("other".into()),
        };
        Scenario::load(
            Some(&path),
            &Values::default(),
            &overrides,
            &Limits::default(),
        )
        .unwrap()
    }

    #[test]
    fn the_digests_are_those_that_released_evidence_holds() {
        let scenario = load_in(tempfile::tempdir().unwrap().path());
        assert_eq!(
            scenario.digest.hex(),
            "9c4c127a21a8ba13cae439d2c8a39111e13628f9e5ef2fd796bd9d062c9c5eb2"
        );
        assert_eq!(
            scenario.values_digest().hex(),
            "ec793053fcf8af3f33d51e8ff5a4ed56d46be6b23c9e28dda557c9a92ad2fdc9"
        );
    }

    #[test]
    fn values_mean_what_they_mean_to_helm_and_a_steps_fields_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scenario.yaml");
        let scenario = "{schema: relproof.scenario/v1, name: on,
            install: {values: {files: [a.yaml], inline: {mode: 0755, tls: off, commit: 12e4567}}},
            objects: {a: {apiVersion: v1, kind: A}},
            steps: [patch: {object: a, with: {values: {inline: {tls: off}}}}]}";
        std::fs::write(&path, scenario).unwrap();
        std::fs::write(folder.path().join("a.yaml"), "on: 08").unwrap();
        let (values, overrides) = Default::default();
        let loaded = Scenario::load(Some(&path), &values, &overrides, &Limits::default()).unwrap();

        assert_eq!(loaded.values.layers[1], "on: 08");
        assert_eq!(
            Value::from(loaded.values.merged),
            serde_json::json!({"true": 8.0, "mode": 493, "tls": false, "commit": "12e4567"})
        );
        let patch = loaded.definition.steps[0].patch.as_ref().unwrap();
        assert_eq!(patch.with["values"]["inline"]["tls"], "off");
    }

    #[test]
    fn every_path_that_is_read_is_listed() {
        let folder = tempfile::tempdir().unwrap();
        let mut listed = load_in(folder.path()).files;
        listed.sort();
        let names = FILES.into_iter().chain(["scenario.yaml", "chart", "image"]);
        let mut expected: Vec<PathBuf> = names.map(|name| folder.path().join(name)).collect();
        expected.sort();
        assert_eq!(listed, expected);
    }
}
