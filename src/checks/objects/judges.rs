//! Which flaws each check of the objects reports.

use super::scope::{Scope, each_object};
use crate::checks::case::Whole;
use crate::kubernetes::apis::{self, Cluster};
use crate::kubernetes::{Flaw, Object, Weight, hooks, pods, rbac, schema};
use crate::release::PackageKind;
use crate::report::Judgement;
use crate::yaml::FieldPath;

/// What `judge` says, unless the policy's version of Kubernetes is none.
fn for_cluster(whole: &Whole, judge: impl Fn(&Cluster) -> Vec<Judgement>) -> Vec<Judgement> {
    let assumed = &whole.target.cluster;
    match assumed.kube_version.parse() {
        Ok(version) => judge(&Cluster {
            version,
            more_apis: &assumed.api_versions,
        }),
        Err(_) if !whole.target.has_package() => Vec::new(),
        Err(why) => vec![Judgement::unknown(why).about("chart.kubeVersion")],
    }
}

pub fn api(whole: &Whole) -> Vec<Judgement> {
    let chart = whole.release.packages.readable_chart();
    let is_asked_for = |object: &Object| {
        let made_by = chart.zip(object.template.as_ref());
        made_by.is_some_and(|(chart, template)| {
            chart.source.may_ask_for_api(template, object.api_version())
        })
    };
    for_cluster(whole, |cluster| {
        let passed = format!(
            "Kubernetes {} serves what the objects need",
            cluster.version
        );
        each_object(whole, &passed, |object, scope| {
            let crd = scope.crd_for(object);
            match apis::flaw(object, crd, cluster) {
                Some(flaw) if crd.is_none() && is_asked_for(object) => {
                    vec![flaw.weighing(Weight::Unchecked)]
                }
                flaw => Vec::from_iter(flaw),
            }
        })
    })
}

pub fn schema(whole: &Whole) -> Vec<Judgement> {
    for_cluster(whole, |cluster| {
        each_object(
            whole,
            "each object fits the schema of its kind",
            |object, scope| {
                // The fields of two objects in one document would only add noise.
                if has_run_together(object) {
                    return Vec::new();
                }
                let of_unknown_field = cluster.weight_of_unknown_name();
                schema::flaws(object, scope.crd_for(object), of_unknown_field).unwrap_or_default()
            },
        )
    })
}

fn has_run_together(object: &Object) -> bool {
    let is_repeated = |key: &str| object.repeated_keys.contains(&FieldPath::of(key));
    is_repeated("kind") && is_repeated("metadata")
}

pub fn keys(whole: &Whole) -> Vec<Judgement> {
    each_object(whole, "no key is written twice", |object, _| {
        if has_run_together(object) {
            return vec![Flaw::new(
                FieldPath::of("kind"),
                "is written twice, so the object before this one is lost",
                "Put `---` on a line of its own between the two. In a loop, put it inside.",
            )];
        }
        let flaw = |key: &FieldPath| {
            let complaint = "is written twice, and only the last counts";
            Flaw::new(key.clone(), complaint, "Write it once.").weighing(Weight::Suspected)
        };
        object.repeated_keys.iter().map(flaw).collect()
    })
}

pub fn references(whole: &Whole) -> Vec<Judgement> {
    let passed = "each selector, mount and probe refers to what its workload has";
    each_object(whole, passed, |object, _| pods::flaws(object))
}

pub fn hooks(whole: &Whole) -> Vec<Judgement> {
    let passed = "no pre-install hook waits for what comes after it";
    each_object(whole, passed, |object, scope: &Scope| match scope.kind {
        PackageKind::Chart => hooks::flaws(object, &scope.own),
        PackageKind::Bundle | PackageKind::Manifests => Vec::new(),
    })
}

pub fn roles(whole: &Whole) -> Vec<Judgement> {
    each_object(whole, "each binding has its role", |object, scope| {
        Vec::from_iter(rbac::flaw(object, &scope.roles))
    })
}
