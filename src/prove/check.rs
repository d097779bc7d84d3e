//! Requests that cannot be carried out, or that have an option which nothing would act on.

use super::request::{Place, Planned, Request};
use crate::fault::{Fault, Result};
use crate::policy::Route;
use crate::proof::Venue;
use crate::spec::Spec;

pub fn check(request: &Request, proofs: &[Planned], spec: &Spec) -> Result<()> {
    for planned in proofs {
        check_proof(request, planned, spec)?;
    }
    let settings = &request.settings;
    let needs = |option: &str, what: &str| Err(Fault::unknown(format!("{option} needs {what}")));
    let any_in = |place: Place| proofs.iter().any(|planned| planned.place == place);
    if request.baseline.is_some() && !proofs.iter().any(|planned| planned.scenario.has_steps()) {
        return Err(Fault::unknown("--baseline needs a scenario with steps")
            .remedy("Give one with --scenario."));
    }
    if settings.helm_test && !settings.venue.is_installing() {
        return needs("--helm-test", "--install in an existing cluster");
    }
    if settings.helm_test && spec.first_target().chart.rules().is_none() {
        return needs("--helm-test", "--chart, or the same in a policy");
    }
    if matches!(settings.venue, Venue::Kind { keep: true, .. }) && !any_in(Place::Cluster) {
        return needs("--keep", "something to install in a cluster");
    }
    if !settings.args.is_empty() && !any_in(Place::Container) {
        return needs(
            "--arg",
            "an image with nothing to install; for a chart, give --values",
        );
    }
    if !settings.env.is_empty() && !any_in(Place::Container) && request.commands(spec).is_empty() {
        return needs(
            "--env",
            "an image with nothing to install, or `proofs.commands`",
        );
    }
    Ok(())
}

fn check_proof(request: &Request, planned: &Planned, spec: &Spec) -> Result<()> {
    let is_upgrade = planned.route == Route::Upgrade;
    let has_own_manifests = !planned.scenario.definition.install.manifests.is_empty();
    let has_content = has_own_manifests || spec.first_target().has_package();
    if !request.settings.venue.is_installing() {
        if is_upgrade {
            return Err(Fault::unknown(
                "--upgrade needs --install in an existing cluster",
            ));
        }
    } else if planned.place == Place::Cluster && !has_content {
        return Err(Fault::unknown("there is nothing to install")
            .remedy("Give --chart, --kustomize or --manifests, or name a chart in the policy."));
    }
    if is_upgrade && has_own_manifests {
        return Err(
            Fault::unknown("a scenario's `install.manifests` have no previous release").remedy(
                "To prove an upgrade, give them with --manifests and the old ones with --previous.",
            ),
        );
    }
    Ok(())
}
