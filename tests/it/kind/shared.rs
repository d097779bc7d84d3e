//! One cluster for many proofs, since making one takes longest.

use std::time::Duration;

use super::{NAME, assert_gone};
use crate::support::*;

/// A cluster that a sound run left up, for planted defects to share.
pub struct Shared {
    pub sandbox: Sandbox,
    pub cluster: String,
    pub kubeconfig: String,
    pub command: String,
}

impl Shared {
    pub fn start(scenario: &str, images: &[Image]) -> (Self, Ran) {
        let sandbox = sandbox();
        release(images).write(&sandbox.path("image"));
        let command = format!(
            "prove oci:image:{VERSION} --as {NAME}:{VERSION} --previous none --chart {}",
            project("tests/stand-in/chart")
        );
        let ran = sandbox.run(&format!(
            "{command} --keep --scenario {}",
            project(scenario)
        ));
        let field = |name: &str| {
            ran.report["proofs"][0]["cluster"][name]
                .as_str()
                .unwrap_or_else(|| panic!("{}", ran.summary()))
                .to_owned()
        };
        (
            Self {
                cluster: field("name"),
                kubeconfig: field("kubeconfig"),
                sandbox,
                command,
            },
            ran,
        )
    }

    pub fn tool(&self, line: &str) -> String {
        self.sandbox
            .tool(&format!("{line} --kubeconfig {}", self.kubeconfig))
    }

    /// helm 4's own wait fails now and then.
    pub fn uninstall(&self, release: &str) {
        self.tool(&format!("helm uninstall {release}"));
        let pods = "kubectl get pods --selector app=stand-in --all-namespaces --output name";
        for _ in 0..300 {
            if self.tool(pods).is_empty() {
                return;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        panic!("the pods of {release} are still there");
    }

    pub fn prove(&self, options: &str) -> Ran {
        self.sandbox.run(&format!(
            "{} --kubeconfig {} {options}",
            self.command, self.kubeconfig
        ))
    }

    pub fn install(&self, scenario: &str, values: &str) -> Ran {
        self.sandbox.write("values.yaml", values);
        self.prove(&format!(
            "--install --scenario {scenario} --values values.yaml --output html=proof.html"
        ))
    }

    /// Each defect, and the check and the words of the one failure that it must cause.
    pub fn catches(&self, scenario: &str, defects: &[(&str, &str, &[&str])]) {
        for (defect, check, words) in defects {
            self.catches_one(scenario, defect, check, words);
        }
    }

    pub fn catches_one(&self, scenario: &str, defect: &str, check: &str, words: &[&str]) -> Ran {
        // What the last controller made is not relproof's to remove, and garbage collection may
        // lag.
        self.tool(
            "kubectl delete gateways,dnsrecordsets,endpointrecordsets --all --all-namespaces",
        );
        let ran = self.install(&project(scenario), &format!("defect: {defect}"));
        eprintln!(
            "{defect}: {:#}",
            ran.report["proofs"][0]["diagnostics"]["timeline"]
        );
        ran.fails(check, words).has("passed", "proof.cleanup", &[]);
        assert_eq!(
            ran.notable()
                .iter()
                .filter(|result| result["check"].as_str().unwrap().starts_with("proof."))
                .count(),
            1,
            "{}",
            ran.summary()
        );
        ran
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let cleaned = self.sandbox.attempt("relproof clean");
        if !std::thread::panicking() {
            assert!(
                cleaned
                    .stdout
                    .contains(&format!("removed {}", self.cluster)),
                "{}{}",
                cleaned.stdout,
                cleaned.stderr
            );
            assert_gone(&self.sandbox, &self.cluster);
        }
    }
}
