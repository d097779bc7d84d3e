//! A cluster that is asked what it would take. It starts none of the pods.

use crate::support::*;

pub struct Cluster {
    sandbox: Sandbox,
    name: String,
}

/// The error is what kubectl printed.
pub type Answer = Result<(), String>;

impl Cluster {
    pub fn start() -> Self {
        let cluster = Self {
            sandbox: sandbox(),
            name: format!("relproof-objects-{}", std::process::id()),
        };
        let image = std::env::var("RELPROOF_NODE_IMAGE");
        let image = image.map_or(String::new(), |image| format!("--image {image}"));
        let sandbox = &cluster.sandbox;
        sandbox.tool(&format!(
            "kind create cluster --name {} {image}",
            cluster.name
        ));
        sandbox.tool("kubectl create quota no-pods --hard pods=0");
        cluster
    }

    fn ask(&self, command: &str, object: &Value) -> Answer {
        let ran = self
            .sandbox
            .write("object.json", object.to_string())
            .attempt(&format!("kubectl {command} --filename object.json"));
        if ran.status == 0 {
            Ok(())
        } else {
            Err(ran.stderr)
        }
    }

    pub fn would_create(&self, object: &Value) -> Answer {
        self.ask("create --dry-run=server --validate=strict", object)
    }

    /// By server-side apply, as in Helm 4.
    pub fn would_update(&self, object: &Value) -> Answer {
        self.ask(
            "apply --server-side --force-conflicts --dry-run=server --validate=strict",
            object,
        )
    }

    pub fn create(&self, object: &Value) -> Answer {
        self.ask("apply --server-side --validate=strict", object)?;
        if object["kind"] == "CustomResourceDefinition" {
            self.ask("wait --for condition=Established", object)?;
        }
        Ok(())
    }

    pub fn delete(&self, object: &Value) {
        self.ask("delete --wait=false", object).unwrap();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let command = format!("kind delete cluster --name {}", self.name);
        self.sandbox.attempt(&command);
    }
}
