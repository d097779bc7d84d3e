//! The gate, on a release in memory and tags that stand as each test says.

mod cases;
mod properties;

use std::collections::BTreeMap;

use super::decide::{Decision, decide};
use crate::chart::Metadata;
use crate::check_id::CheckId;
use crate::fault::Fault;
use crate::oci::{Digest, VERSION};
use crate::policy::Policy;
use crate::promote::order::Order;
use crate::promote::request;
use crate::promote::standing::{Holder, Rebuilds, Standing};
use crate::release::{Bundle, Chart, Package, Release, fixtures};
use crate::report::{Outcome, Verdict};
use crate::spec::{Options, Spec};
use crate::verify::Verified;
use crate::version::Version;

/// A promotion of one image to example.com/app.
#[derive(Debug, Clone, Default)]
struct Attempt {
    policy: Policy,
    /// The image's version label. Empty for none.
    label: &'static str,
    tags: Vec<&'static str>,
    /// The version of a chart that goes to example.com/charts/app.
    chart: Option<&'static str>,
    /// Tags that hold something else, and its version. Empty for none, and `?` for a failed
    /// look-up.
    held: BTreeMap<&'static str, &'static str>,
    /// A version tag that holds the image already.
    tagged: &'static str,
    allows_rollback: bool,
}

fn promoting(label: &'static str, tags: &[&'static str]) -> Attempt {
    Attempt {
        label,
        tags: tags.to_vec(),
        ..Attempt::default()
    }
}

impl Attempt {
    fn under(self, rules: &str) -> Self {
        Self {
            policy: Policy::with_rules(rules),
            ..self
        }
    }

    fn over(mut self, tag: &'static str, version: &'static str) -> Self {
        self.held.insert(tag, version);
        self
    }

    fn with_chart(self, version: &'static str) -> Self {
        Self {
            chart: Some(version),
            ..self
        }
    }

    fn release(&self) -> Release {
        let mut release = fixtures::release(fixtures::image(&[(VERSION, self.label)]));
        release.packages.chart = self.chart.map(|version| Ok(chart(version, self.label)));
        release
    }

    fn verified(&self) -> Verified {
        let names = self
            .tags
            .iter()
            .map(|tag| format!("example.com/app:{tag}").parse().unwrap());
        let options = Options {
            final_names: names.collect(),
            chart: self.chart.map(|_| "app.tgz".parse().unwrap()),
            ..Options::default()
        };
        let release = self.release();
        let spec =
            Spec::under(self.policy.clone(), &"oci:image".parse().unwrap(), options).unwrap();
        let spec = spec.with_stated_version(release.images[0].statements.version());
        let releases = vec![release; spec.targets.len()];
        Verified::judge(spec, releases, jiff::civil::date(2026, 1, 1))
    }

    fn decide(&self) -> Decision {
        let verified = self.verified();
        let order = Order {
            chart_destinations: vec!["oci://example.com/charts/app".parse().unwrap()],
            allows_rollback: self.allows_rollback,
            ..Order::default()
        };
        let mut requests = request::for_images(&verified, &order);
        for target in &verified.targets {
            if let Some(chart) = target.release.packages.readable_chart() {
                requests.extend(
                    request::for_chart(target, chart, &Digest::of(b"chart"), &order).unwrap(),
                );
            }
        }
        let standing_of = |request: &request::TagRequest| match self.held.get(request.tag()) {
            None => Ok(None),
            Some(&"?") => Err(Fault::unknown("it answered 503")),
            Some(version) => Ok(Some(Holder {
                digest: Digest::of(b"other"),
                is_chart: request.is_for_chart(),
                version: Ok(Version::parse(version)),
                rebuilds: Ok(Rebuilds::default()),
            })),
        };
        let standing = Standing {
            tags: requests
                .iter()
                .map(|request| (request.reference.clone(), standing_of(request)))
                .collect(),
            tagged_versions: [("example.com/app".into(), Ok(Version::parse(self.tagged)))].into(),
        };
        decide(&verified, Vec::new(), &requests, &standing)
    }

    fn verdict(&self) -> Verdict {
        Verdict::of(&self.decide().results)
    }

    /// Each tag of the plan, less the registry, in order.
    #[track_caller]
    fn writes(&self) -> Vec<String> {
        let decision = self.decide();
        let plan = decision
            .plan
            .unwrap_or_else(|| panic!("{:#?}", decision.results));
        plan.iter()
            .map(|planned| planned.reference.to_string().replace("example.com/", ""))
            .collect()
    }

    #[track_caller]
    fn is_told(&self, outcome: Outcome, words: &str) {
        let Decision { results, plan } = self.decide();
        let of_gate: Vec<_> = results
            .iter()
            .filter(|finding| finding.check == CheckId::PromoteTarget)
            .collect();
        assert!(
            of_gate
                .iter()
                .any(|finding| finding.outcome == outcome && finding.message.contains(words)),
            "{of_gate:#?}"
        );
        assert_eq!(plan.is_some(), outcome < Outcome::Unknown);
    }
}

fn chart(version: &str, app_version: &str) -> Chart {
    Chart {
        bundle: Bundle {
            path: None,
            location: "app.tgz".into(),
            published: None,
            package: Package::Archive("".into()),
        },
        metadata: Metadata {
            name: "app".into(),
            version: version.into(),
            app_version: Some(app_version.into()),
            kind: None,
        },
        source: Default::default(),
        listed: None,
    }
}

const LABELS_OFF: &str = "checks: {labels.*: off}";
