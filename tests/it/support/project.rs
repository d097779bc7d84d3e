//! A project of several images in one registry, and a folder from which relproof is run on it.

use std::collections::BTreeMap;

use super::*;

pub struct Project {
    pub registry: WritableRegistry,
    pub sandbox: Sandbox,
}

pub fn new_project() -> Project {
    project_at(writable())
}

pub fn project_at(registry: WritableRegistry) -> Project {
    Project {
        registry,
        sandbox: sandbox(),
    }
}

/// A sound image on two platforms, which `name` tells from any other.
pub fn part(name: &str) -> Vec<Image> {
    ["amd64", "arm64"]
        .map(|architecture| sound(architecture).label("part", name))
        .into()
}

/// The same, with an x86-64 program in its arm64 image.
pub fn broken_part(name: &str) -> Vec<Image> {
    vec![
        sound("amd64").label("part", name),
        holding("arm64", elf("amd64")).label("part", name),
    ]
}

pub fn labelled(images: Vec<Image>, name: &str, value: &str) -> Vec<Image> {
    images
        .into_iter()
        .map(|image| image.label(name, value))
        .collect()
}

pub fn part_of(name: &str, version: &str) -> Vec<Image> {
    labelled(part(name), VERSION_LABEL, version)
}

impl Project {
    /// `HOST` stands for the registry, in every text that a test gives.
    pub fn fill(&self, text: &str) -> String {
        text.replace("HOST", &self.registry.host)
    }

    /// `references` are one or more `PATH:TAG`.
    pub fn push(&self, references: &str, images: &[Image]) -> &Self {
        for reference in references.split(' ') {
            let (name, tag) = reference.split_once(':').unwrap();
            self.registry.storage.push(name, tag, &release(images));
        }
        self
    }

    pub fn policy(&self, rules: &str) -> &Self {
        self.sandbox
            .policy(&self.fill("HOST/app"), &self.fill(rules));
        self
    }

    /// Writes `install.yaml` with these pods.
    pub fn manifests(&self, pods: &[String]) -> &Self {
        self.sandbox
            .write("install.yaml", self.fill(&pods.concat()));
        self
    }

    /// Also sees that a run which is not accepted writes no tag.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Ran {
        let before = self.tags();
        let ran = self.sandbox.run(&self.fill(arguments));
        if ran.status != 0 {
            assert_eq!(self.tags(), before, "{}", ran.summary());
        }
        ran
    }

    pub fn tags(&self) -> BTreeMap<String, String> {
        self.registry.storage.tags()
    }

    /// Each `PATH:TAG` that was written, in order.
    pub fn written(&self) -> Vec<String> {
        let requests = self.registry.server.requests();
        let puts = requests.iter().filter(|request| request.method == "PUT");
        let manifests = puts.filter_map(|request| request.path[4..].split_once("/manifests/"));
        let tags = manifests.filter(|(_, tag)| !tag.starts_with("sha256"));
        tags.map(|(name, tag)| format!("{name}:{tag}")).collect()
    }
}
