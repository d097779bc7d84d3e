//! Two releases in a registry, and the cluster that their first proof has left up.

use super::charts::packed;
use crate::support::*;

pub const EARLIER: &str = "1.3.0";
pub const PROVE: &str = "prove HOST/app:1.4.0 --chart new.tgz --scenario scenario.yaml";
pub const UPGRADE: &str =
    "prove HOST/app:1.4.0 --chart new.tgz --scenario scenario.yaml --upgrade --previous old.tgz";

pub struct Lab {
    pub project: Project,
    pub kubeconfig: String,
}

impl Lab {
    pub fn new() -> Self {
        let project = new_project();
        project
            .push("app:1.3.0", &[servant(EARLIER)])
            .push("app:1.4.0", &[servant(VERSION)]);
        Self {
            project,
            kubeconfig: String::new(),
        }
    }

    pub fn charts(&self, old: &[Value], new: &[Value]) -> &Self {
        let project = &self.project;
        project
            .sandbox
            .write("old.tgz", packed(EARLIER, old, project))
            .write("new.tgz", packed(VERSION, new, project));
        self
    }

    /// `keys` may also be more lines of `install`.
    pub fn scenario(&self, keys: &str) -> &Self {
        let head = "schema: relproof.scenario/v1
name: life
objects:
  front: {apiVersion: v1, kind: Service, name: app}
  pods: {apiVersion: v1, kind: Pod, labels: {app: app}}
  widget: {apiVersion: example.com/v1, kind: Widget, name: made-before}
install:
  settle: 0s";
        self.project
            .sandbox
            .write("scenario.yaml", format!("{head}\n{keys}"));
        self
    }

    pub fn tool(&self, line: &str) -> String {
        self.project
            .sandbox
            .tool(&format!("{line} --kubeconfig {}", self.kubeconfig))
    }

    #[track_caller]
    pub fn in_cluster(&self, arguments: &str) -> Ran {
        let ran = self.project.run(&format!(
            "{arguments} --kubeconfig {} --install",
            self.kubeconfig
        ));
        ran.has("passed", "proof.cleanup", &[]);
        ran
    }

    pub fn install(&self, objects: &[Value], options: &str) -> Ran {
        self.charts(&[], objects)
            .in_cluster(&format!("{PROVE} --previous none {options}"))
    }

    pub fn upgrade(&self, old: &[Value], new: &[Value]) -> Ran {
        self.charts(old, new).in_cluster(UPGRADE)
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.project.sandbox.attempt("relproof clean");
    }
}
