//! A cluster will take the objects.

mod charts;
mod plain;

use crate::support::*;

/// Leaves the images out of it, so that objects can be judged alone.
pub const ONLY_OBJECTS: &str = "checks: {workload.image: off, workload.other-images: off}";

/// Verifies a sound image on disk with the packages that the options name.
pub fn verify_in(sandbox: &Sandbox, options: &str) -> Ran {
    sandbox.policy("example.com/app", ONLY_OBJECTS).verify(
        &release(&[sound("amd64")]),
        &format!("--policy relproof.yaml {options}"),
    )
}

pub fn judge_text(manifests: &str, options: &str) -> Ran {
    let options = format!("--manifests install.yaml {options}");
    verify_in(sandbox().write("install.yaml", manifests), &options)
}

pub fn judge(objects: &[Value]) -> Ran {
    judge_text(&stream(objects), "")
}

/// With these files in place of its Deployment.
pub fn chart_with(files: &[(&'static str, &str)]) -> Chart {
    Chart {
        files: Vec::from_iter(files.iter().map(|(name, text)| (*name, text.to_string()))),
        ..chart_of("example.com/app")
    }
}
