//! What is kept of a chart's files, to explain what it renders.

use std::collections::{BTreeMap, BTreeSet};

const TEMPLATES: &str = "/templates/";
const CRDS: &str = "/crds/";
const ASKS_FOR_API: &str = "apiversions";
const ASKS_FOR_REVISION: &str = "Release.Revision";
const ASKS_FOR_OBJECT: &str = "lookup ";

#[derive(Debug, Default)]
pub struct Source {
    /// Its own `values.yaml`.
    pub values: Vec<u8>,
    /// Its templates and CRD files, and its subcharts', by their short names.
    files: BTreeSet<String>,
    /// The lines of those templates that ask what `helm template` cannot answer truly.
    questions: BTreeMap<String, Vec<String>>,
}

impl Source {
    /// `path` starts with the chart's own folder.
    pub fn is_wanted(path: &str) -> bool {
        is_values_path(path) || short_name(path).is_some()
    }

    pub fn add(&mut self, path: &str, content: Vec<u8>) {
        let Some(name) = short_name(path) else {
            if is_values_path(path) {
                self.values = content;
            }
            return;
        };
        self.files.insert(name.to_owned());
        if !name.starts_with(TEMPLATES) {
            return;
        }
        for line in String::from_utf8_lossy(&content).lines() {
            let asks = line.contains(ASKS_FOR_REVISION)
                || line.contains(ASKS_FOR_OBJECT)
                || line.to_lowercase().contains(ASKS_FOR_API);
            if asks {
                let lines = self.questions.entry(name.to_owned()).or_default();
                lines.push(line.to_owned());
            }
        }
    }

    /// For a path as Helm prints it.
    pub fn has_file(&self, path: &str) -> bool {
        short_name(path).is_some_and(|name| self.files.contains(name))
    }

    /// `helm template` says yes to every API that its client knows, removed or not.
    pub fn may_ask_for_api(&self, template: &str, api_version: &str) -> bool {
        self.may_say(template, &format!("\"{api_version}\""))
    }

    /// To `helm template`, every release is the first.
    pub fn may_ask_for_revision(&self, template: &str) -> bool {
        self.may_say(template, ASKS_FOR_REVISION)
    }

    /// To `helm template`, a cluster holds nothing. Helpers do not count, as most libraries have one.
    pub fn looks_up(&self, template: &str) -> bool {
        let lines = short_name(template).and_then(|name| self.questions.get(name));
        lines.is_some_and(|lines| lines.iter().any(|line| line.contains(ASKS_FOR_OBJECT)))
    }

    /// Whether the template does, or a helper that it may call.
    fn may_say(&self, template: &str, words: &str) -> bool {
        let is_helper = |name: &str| name.contains("/_");
        self.questions
            .iter()
            .filter(|(name, _)| is_helper(name) || short_name(template) == Some(name))
            .any(|(_, lines)| lines.iter().any(|line| line.contains(words)))
    }
}

fn is_values_path(path: &str) -> bool {
    path.split_once('/')
        .is_some_and(|(_, rest)| rest == "values.yaml")
}

/// From `/templates/` or `/crds/` on, since Helm may print a subchart under an alias.
fn short_name(path: &str) -> Option<&str> {
    let start = path.rfind(TEMPLATES).or_else(|| path.rfind(CRDS))?;
    Some(&path[start..])
}
