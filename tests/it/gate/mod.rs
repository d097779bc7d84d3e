//! A tag is written only if its own rules hold, and a run that is not accepted writes none.

mod charts;
mod rollback;
mod targets;
mod versions;

use std::collections::BTreeMap;

use crate::support::*;

/// A registry, and a folder from which its `staging:candidate` is promoted to its `app`.
struct Gate {
    registry: WritableRegistry,
    sandbox: Sandbox,
    candidate: String,
}

fn gate(candidate: &Repository) -> Gate {
    gate_at(writable(), candidate)
}

fn gate_at(registry: WritableRegistry, candidate: &Repository) -> Gate {
    let candidate = registry.storage.push("staging", "candidate", candidate);
    Gate {
        registry,
        sandbox: sandbox(),
        candidate,
    }
}

/// An empty version is no label. `build` tells two builds of one version apart.
fn built(version: &str, build: &str) -> Repository {
    release(&[sound("amd64")
        .label(VERSION_LABEL, version)
        .label("build", build)])
}

fn annotated(version: &str) -> Repository {
    let mut repository = Repository::default();
    let manifest = repository.manifest(&sound("amd64").label(VERSION_LABEL, ""));
    let index = repository.document(
        INDEX,
        json!({"manifests": [manifest], "annotations": {VERSION_LABEL: version}}),
    );
    repository.tags.insert(VERSION.into(), index);
    repository
}

impl Gate {
    fn fill(&self, text: &str) -> String {
        text.replace("HOST", &self.registry.host)
            .replace("DIGEST", &self.candidate)
    }

    fn policy(&self, rules: &str) -> &Self {
        self.sandbox
            .policy(&self.fill("HOST/app"), &self.fill(rules));
        self
    }

    fn holds(&self, tag: &str, repository: &Repository) -> &Self {
        self.registry.storage.push("app", tag, repository);
        self
    }

    fn chart(&self, file: &str, chart: &Chart) -> &Self {
        self.sandbox.write(file, chart.archive());
        self
    }

    /// Also sees that either every tag holds the candidate afterwards, or none has changed.
    #[track_caller]
    fn promote(&self, tags: &str, options: &str) -> Ran {
        let before = self.tags();
        let targets: String = tags
            .split(' ')
            .map(|tag| format!(" HOST/app:{tag}"))
            .collect();
        let ran = self.sandbox.run(&self.fill(&format!(
            "promote HOST/staging:candidate --to{targets} {options}"
        )));
        let after = self.tags();
        if ran.status == 0 && !options.contains("--dry-run") {
            assert!(
                tags.split(' ')
                    .all(|tag| after[&format!("app:{tag}")] == self.candidate)
            );
        } else {
            assert_eq!(after, before);
        }
        ran
    }

    /// Promotes to both tags in each order, and checks both runs.
    #[track_caller]
    fn either_way(&self, a: &str, b: &str, options: &str, check: impl Fn(&Ran)) {
        check(&self.promote(&format!("{a} {b}"), options));
        check(&self.promote(&format!("{b} {a}"), options));
    }

    fn tags(&self) -> BTreeMap<String, String> {
        self.registry.storage.tags()
    }

    /// A git repository in which v1.4.0 is on a branch that was never merged. Gives that commit.
    fn unmerged_history(sandbox: &Sandbox) -> String {
        let steps = "git init -qb main repo; cd repo; git commit -qm one --allow-empty
            git checkout -qb work; git commit -qm two --allow-empty; git tag v1.4.0; git rev-parse HEAD";
        sandbox.write("steps", steps).tool("sh -e steps")
    }
}

const NO_HELM: &str = "checks: {workload.*: off}";
const CHART_TO: &str = "--chart-to oci://HOST/charts/app";
