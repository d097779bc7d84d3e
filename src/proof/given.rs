//! The ways in which a credential could reach what a proof runs. No I/O.
//!
//! A cluster or a container of relproof's own gets no mount, no kubeconfig and no registry login of
//! the user's, and of their variables only a node gets any: the proxy settings. So what is listed
//! here is all that relproof hands over, besides the release.

use std::collections::BTreeSet;

use super::scenario::Scenario;
use crate::policy::{Launch, Variable};
use crate::report::Given;

/// kind sets these in its node.
pub const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

/// `secrets` are the names of those that the set-up and the steps applied, and `proxies` the values
/// of [`PROXY_VARIABLES`].
pub fn to_cluster(scenario: &Scenario, secrets: &BTreeSet<String>, proxies: &[String]) -> Given {
    let mut given = Given::default();
    if scenario.needs_cluster() {
        given.settings.push("the scenario".into());
    }
    if !scenario.values.merged.is_empty() {
        given.settings.push("the Helm values".into());
    }
    // A certificate that relproof has just made opens nothing.
    let setup = scenario.definition.setup.iter();
    let certificates = setup.filter_map(|step| Some(step.tls_secret.as_ref()?.name.clone()));
    for name in secrets.difference(&certificates.collect()) {
        given.sensitive.push(format!("the Secret {name}"));
    }
    if scenario.runs_commands() {
        given.sensitive.push("the scenario's commands".into());
    }
    if proxies.iter().any(|url| url.contains('@')) {
        given.sensitive.push("the proxy's login".into());
    }
    given
}

/// Each container also gets the `variables` of the command line.
pub fn to_containers<'a>(
    launches: impl IntoIterator<Item = &'a Launch>,
    variables: &'a [Variable],
) -> Given {
    let mut has_arguments = false;
    let mut names: BTreeSet<&str> = variables.iter().map(|it| it.name.as_str()).collect();
    for launch in launches {
        has_arguments |= !launch.args.is_empty();
        names.extend(launch.env.iter().map(|it| it.name.as_str()));
    }
    let describe = |name| format!("the variable {name}");
    Given {
        settings: Vec::from_iter(has_arguments.then(|| "the arguments".into())),
        sensitive: names.into_iter().map(describe).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::fixtures::scenario;

    #[test]
    fn a_plain_proof_is_given_nothing() {
        let proxies = ["http://proxy:3128".to_owned()];
        let given = to_cluster(&scenario("{}"), &BTreeSet::new(), &proxies);
        assert_eq!(given, Given::default());
        assert_eq!(to_containers([&Launch::default()], &[]), Given::default());
    }

    #[test]
    fn all_that_the_user_brings_to_a_cluster_is_listed_but_a_new_certificate() {
        let mut scenario = scenario(
            "setup: [tlsSecret: {name: serving, hosts: [a]}]\n\
             steps: [always: {object: a, during: [run: {command: [sh]}]}]",
        );
        scenario.values.merged.insert("token".into(), "a".into());
        let secrets = ["serving".into(), "key".into()].into();
        let given = to_cluster(&scenario, &secrets, &["http://me:pw@proxy".into()]);
        assert_eq!(given.settings, ["the scenario", "the Helm values"]);
        assert_eq!(
            given.sensitive,
            [
                "the Secret key",
                "the scenario's commands",
                "the proxy's login"
            ]
        );
    }

    #[test]
    fn a_containers_variables_are_named_without_their_values() {
        let launch = Launch {
            args: vec!["serve".into()],
            env: vec!["MODE=offline".parse().unwrap()],
            ..Launch::default()
        };
        let given = to_containers([&launch], &["TOKEN=hunter2".parse().unwrap()]);
        assert_eq!(given.settings, ["the arguments"]);
        assert_eq!(given.sensitive, ["the variable MODE", "the variable TOKEN"]);
    }
}
