//! What is kept of a chart's files, to explain what it renders.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::text::regex;

const TEMPLATES: &str = "/templates/";
const CRDS: &str = "/crds/";
const ASKS_FOR_API: &str = "apiversions";
static ASKS_FOR_OBJECT: LazyLock<Regex> = LazyLock::new(|| regex(r#"\blookup\s+["$.(]"#));
static ASKS_FOR_REVISION_OR_TIME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"Release\.Revision|\bnow\s*([|)]|\.[A-Z]|-?\}\})"));
/// Captures the key of a line of YAML.
static KEY: LazyLock<Regex> = LazyLock::new(|| regex(r"^[\s-]*([\w./-]+):"));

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
            let asks = may_vary_a_name(line)
                || looks_up(line)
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
        let quoted = format!("\"{api_version}\"");
        self.may_say(template, |line| line.contains(&quoted))
    }

    /// By the revision or the time, which are the same for two charts that are rendered together.
    pub fn may_name_anew(&self, template: &str) -> bool {
        self.may_say(template, may_vary_a_name)
    }

    /// To `helm template`, a cluster holds nothing. Helpers do not count, as most libraries have one.
    pub fn looks_up(&self, template: &str) -> bool {
        let lines = short_name(template).and_then(|name| self.questions.get(name));
        lines.is_some_and(|lines| lines.iter().any(|line| looks_up(line)))
    }

    /// Whether the template does, or a helper that it may call.
    fn may_say(&self, template: &str, is_meant: impl Fn(&str) -> bool) -> bool {
        let is_helper = |name: &str| name.contains("/_");
        self.questions
            .iter()
            .filter(|(name, _)| is_helper(name) || short_name(template) == Some(name))
            .any(|(_, lines)| lines.iter().any(|line| is_meant(line)))
    }
}

fn looks_up(line: &str) -> bool {
    line.contains("lookup") && ASKS_FOR_OBJECT.is_match(line)
}

/// A line with no key may be a variable's, or a helper's.
fn may_vary_a_name(line: &str) -> bool {
    // Most lines are a CRD's, and a plain search passes over them far faster.
    let may_ask = line.contains("Revision") || line.contains("now");
    may_ask
        && ASKS_FOR_REVISION_OR_TIME.is_match(line)
        && KEY.captures(line).is_none_or(|key| &key[1] == "name")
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
