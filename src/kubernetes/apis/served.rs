//! Whether a cluster would know an object's API version and kind.

use super::removed::{Removal, removal};
use super::version::KubeVersion;
use crate::kubernetes::crd::Crd;
use crate::kubernetes::flaw::{Flaw, Weight};
use crate::kubernetes::object::Object;
use crate::kubernetes::schema::built_in;
use crate::text::{list, nearest};
use crate::yaml::FieldPath;

/// The cluster that objects are judged for.
pub struct Cluster<'a> {
    pub version: KubeVersion,
    /// What the user says that it serves besides, as `GROUP/VERSION` or `GROUP/VERSION/KIND`.
    pub more_apis: &'a [String],
}

impl Cluster<'_> {
    /// A cluster that is newer than the schemas may know what they do not.
    pub fn weight_of_unknown_name(&self) -> Weight {
        let known: Result<KubeVersion, _> = built_in::version().parse();
        if known.is_ok_and(|known| self.version <= known) {
            Weight::Certain
        } else {
            Weight::Suspected
        }
    }

    fn is_said_to_serve(&self, object: &Object) -> bool {
        let with_kind = format!("{}/{}", object.api_version(), object.kind());
        let is_it = |api: &String| api == object.api_version() || *api == with_kind;
        self.more_apis.iter().any(is_it)
    }
}

/// `crd` is the release's own definition of the kind. Any other group is the cluster's to supply.
pub fn flaw(object: &Object, crd: Option<Crd>, cluster: &Cluster) -> Option<Flaw> {
    if object.api_version().is_empty() {
        return Some(missing("apiVersion"));
    }
    if object.kind().is_empty() {
        return Some(missing("kind"));
    }
    if let Some(crd) = crd {
        return unserved_by(crd, object);
    }
    if cluster.is_said_to_serve(object) {
        return None;
    }
    match removal(object.api_version(), object.kind()) {
        Some(removal) if removal.since <= cluster.version => Some(removed(object, &removal)),
        Some(_) => None,
        None => unknown(object, cluster),
    }
}

fn missing(key: &str) -> Flaw {
    let remedy = "Add it. In a template, a `-}}` may have joined it to the comment above.";
    Flaw::new(FieldPath::of(key), "is missing", remedy)
}

fn about_version(object: &Object, why: &str, remedy: impl Into<String>) -> Flaw {
    let complaint = format!("is {}, {why}", object.api_version());
    Flaw::new(FieldPath::of("apiVersion"), complaint, remedy)
}

fn unserved_by(crd: Crd, object: &Object) -> Option<Flaw> {
    if crd.version_of(object).is_some() || crd.versions().next().is_none() {
        return None;
    }
    let served = crd.versions().filter(|version| version.is_served);
    let remedy = format!("Use one of: {}.", list(served.map(|version| version.name)));
    let why = "which the release's own CRD does not serve";
    Some(about_version(object, why, remedy))
}

fn removed(object: &Object, removal: &Removal) -> Flaw {
    let cure = match removal.successor {
        Some(successor) => format!("Use {successor}"),
        None => "Leave the object out".into(),
    };
    let why = format!("which Kubernetes {} removed", removal.since);
    let remedy = format!("{cure}, or state an older cluster with --kube-version.");
    about_version(object, &why, remedy)
}

fn unknown(object: &Object, cluster: &Cluster) -> Option<Flaw> {
    let (api_version, kind) = (object.api_version(), object.kind());
    if !built_in::has_group(object.group()) || built_in::schema(api_version, kind).is_some() {
        return None;
    }
    let of_kind = built_in::kinds().filter(|(_, known)| *known == kind);
    let versions = list(of_kind.map(|(api_version, _)| api_version));
    let remedy = match nearest(kind, built_in::kinds().map(|(_, known)| known)) {
        _ if !versions.is_empty() => format!("Use one of: {versions}."),
        Some(meant) => format!("Did you mean the kind {meant}?"),
        None => "If the cluster serves it, list it under chart.apiVersions.".into(),
    };
    // Alpha and beta versions come and go with each release.
    let is_known_release = cluster.version.to_string() == built_in::version();
    let weight = if is_known_release || built_in::is_stable(api_version) {
        cluster.weight_of_unknown_name()
    } else {
        Weight::Unchecked
    };
    let why = format!("in which Kubernetes {} has no {kind}", built_in::version());
    Some(about_version(object, &why, remedy).weighing(weight))
}
