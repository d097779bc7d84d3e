//! What an image that Cloud Native Buildpacks made says of its processes, in a label.

use serde::Deserialize;

use crate::oci::{self, go_json};

const LABEL: &str = "io.buildpacks.build.metadata";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct BuildMetadata {
    pub processes: Vec<ProcessType>,
    /// In the order in which their layers add to the environment.
    pub buildpacks: Vec<Buildpack>,
}

#[derive(Debug, Deserialize)]
pub struct Buildpack {
    id: String,
}

#[derive(Debug, Deserialize)]
pub struct ProcessType {
    #[serde(rename = "type")]
    pub name: String,
    command: Command,
    #[serde(default)]
    args: Vec<String>,
    /// It is executed as it is, and not through bash.
    #[serde(default)]
    pub direct: bool,
    #[serde(default, rename = "working-dir")]
    pub folder: String,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Command {
    /// A user's arguments replace the process's own.
    Words(Vec<String>),
    /// As before version 0.10 of the platform's API, where a user's arguments are added.
    Text(String),
}

impl BuildMetadata {
    /// `None` where the label is absent or malformed.
    pub fn of(process: &oci::Process) -> Option<Self> {
        go_json::from_slice(process.labels.get(LABEL)?.as_bytes()).ok()
    }

    pub fn process(&self, name: &str) -> Option<&ProcessType> {
        self.processes.iter().find(|process| process.name == name)
    }
}

impl Buildpack {
    /// Of the folder that holds its layers.
    pub fn folder_name(&self) -> String {
        self.id.replace('/', "_")
    }
}

impl ProcessType {
    /// Its words, where the container is given these arguments.
    pub fn argv(&self, given: &[Option<String>]) -> Vec<Option<String>> {
        let (command, own_args) = match &self.command {
            Command::Words(words) if given.is_empty() => (&words[..], &self.args[..]),
            Command::Words(words) => (&words[..], &[][..]),
            Command::Text(text) => (std::slice::from_ref(text), &self.args[..]),
        };
        let own = command.iter().chain(own_args).cloned().map(Some);
        own.chain(given.iter().cloned()).collect()
    }
}
