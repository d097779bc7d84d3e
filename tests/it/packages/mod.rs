//! Charts and manifests, wherever they are kept.

mod classic;
mod manifests;
mod registry;
mod slips;
mod uses;

use crate::support::*;

const NO_HELM: &str = "checks: {workload.*: off}";

fn chart_for(version: &str, app_version: &str) -> Chart {
    chart_of("example.com/app")
        .set("version", version)
        .set("appVersion", app_version)
}

/// Verifies a sound 1.4.0 under a policy with these rules, with no need of helm.
fn verify_under(rules: &str, options: &str) -> Ran {
    sandbox()
        .policy("example.com/app", &format!("{NO_HELM}\n{rules}"))
        .verify(
            &release(&[sound("amd64")]),
            &format!("--policy relproof.yaml {options}"),
        )
}

fn chart_version(ran: &Ran) -> &str {
    ran.report["subject"]["chart"]["version"].as_str().unwrap()
}
