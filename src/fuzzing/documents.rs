//! All that is written in YAML.

use std::hint::black_box;
use std::path::Path;

use itertools::Itertools;

use crate::chart::{Choice, Description, Index, Metadata};
use crate::kubernetes::apis::{self, Cluster};
use crate::kubernetes::crd::Crd;
use crate::kubernetes::upgrade::{self, crd_schemas};
use crate::kubernetes::{Object, Objects, Weight, hooks, pods, rbac, schema};
use crate::limits::Limits;
use crate::oci::Source;
use crate::policy::Policy;
use crate::proof::scenario;
use crate::spec::{Options, Spec};
use crate::version::Version;
use crate::yaml;

pub fn yaml(bytes: &[u8]) {
    as_policy_or_scenario(bytes);
    as_part_of_chart(bytes);
}

fn as_policy_or_scenario(bytes: &[u8]) {
    let Ok(file) = yaml::File::new(Path::new("file.yaml"), bytes, &Limits::default()) else {
        return;
    };
    black_box(scenario::try_without_cluster(&file)).ok();
    if let Ok(policy) = Policy::parse(&file) {
        let source = Source::Daemon("app:1.0.0".into());
        black_box(Spec::under(policy, &source, Options::default())).ok();
    }
}

fn as_part_of_chart(bytes: &[u8]) {
    black_box(Metadata::parse(bytes)).ok();
    if let Ok(description) = Description::parse(bytes) {
        black_box(description.manifest_annotations(None));
    }
    if let Ok(index) = Index::parse(bytes) {
        for name in index.names() {
            black_box(index.choose(name, &Choice::Newest));
        }
    }
    let text = String::from_utf8_lossy(bytes);
    black_box(yaml::helm_values(&text)).ok();
    if let Ok(objects) = Objects::parse_templated(&text, |_| true) {
        judge_each(&objects.list);
        judge_as_upgrades(&objects.list);
    }
}

fn judge_each(objects: &[Object]) {
    let cluster = Cluster {
        version: "1.30.0".parse().expect("it is a version"),
        more_apis: &[],
    };
    let by_id = objects.iter().into_group_map_by(|object| object.id());
    let roles = rbac::Roles::among(objects);
    let versions = Vec::from_iter(Version::parse("1.0.0"));
    let crds: Vec<Crd> = objects.iter().filter_map(Crd::of).collect();
    for object in objects {
        let crd = crds.iter().copied().find(|crd| crd.kind() == object.kind());
        black_box(apis::flaw(object, crd, &cluster));
        black_box(schema::flaws(object, crd, Weight::Certain));
        black_box(pods::flaws(object));
        black_box(hooks::flaws(object, &by_id));
        black_box(rbac::flaw(object, &roles));
        black_box(upgrade::versioned_fields(object, &versions));
    }
}

/// Each object stands for the earlier release of the next.
fn judge_as_upgrades(objects: &[Object]) {
    for (before, after) in objects.iter().tuple_windows() {
        black_box(upgrade::refusals(before, after));
        if let Some((before, after)) = Crd::of(before).zip(Crd::of(after)) {
            black_box(crd_schemas::breaks(before, after));
        }
    }
    let first_half = &objects[..objects.len() / 2];
    black_box(rbac::permissions::gained(first_half, objects));
}
