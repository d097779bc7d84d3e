//! Going through every rendered object, with what is installed beside it.

use std::collections::HashMap;

use itertools::Itertools;

use super::placed::{Origin, Placed};
use crate::checks::case::Whole;
use crate::checks::workload::with_manifests;
use crate::kubernetes::crd::Crd;
use crate::kubernetes::rbac::Roles;
use crate::kubernetes::{Flaw, Id, Object, Objects, Weight};
use crate::release::{Bundle, PackageKind, Packages, Rendering};
use crate::report::Judgement;
use crate::yaml::FieldPath;

/// What one rendering's objects may rely on.
pub struct Scope<'a> {
    pub kind: PackageKind,
    /// Its own objects. Several may have one id.
    pub own: HashMap<Id<'a>, Vec<&'a Object>>,
    /// These two also have those of the release's other packages and files, after its own.
    pub roles: Roles<'a>,
    crds: HashMap<(&'a str, &'a str), Crd<'a>>,
}

impl<'a> Scope<'a> {
    fn of(rendering: &Rendering, own: &'a Objects, packages: &'a Packages) -> Self {
        // Another set of values is another installation, while overlays and files may add up.
        let is_beside = |other: &Rendering| {
            other.name != rendering.name
                && (other.kind != PackageKind::Chart || rendering.kind != PackageKind::Chart)
        };
        let beside = packages.rendered().filter(|(other, _)| is_beside(other));
        let others = beside.flat_map(|(_, objects)| &objects.list);
        let installed: Vec<&Object> = own.list.iter().chain(others).collect();
        let mut crds = HashMap::new();
        for crd in installed.iter().filter_map(|object| Crd::of(object)) {
            crds.entry((crd.group(), crd.kind())).or_insert(crd);
        }
        Self {
            kind: rendering.kind,
            own: own.list.iter().into_group_map_by(|object| object.id()),
            roles: Roles::among(installed),
            crds,
        }
    }

    pub fn crd_for(&self, object: &'a Object) -> Option<Crd<'a>> {
        self.crds.get(&(object.group(), object.kind())).copied()
    }
}

/// A judgement for each flaw that `find` sees in any object, or else `passed`.
pub fn each_object(
    whole: &Whole,
    passed: &str,
    find: impl Fn(&Object, &Scope) -> Vec<Flaw>,
) -> Vec<Judgement> {
    with_manifests(whole, || {
        let packages = &whole.release.packages;
        let mut placed = Placed::default();
        for (rendering, objects) in packages.rendered() {
            let scope = Scope::of(rendering, objects, packages);
            let origin = Origin {
                kind: rendering.kind,
                name: &rendering.name,
            };
            let is_for_flux = rendering.kind == PackageKind::Bundle
                && packages.readable_bundle().is_some_and(Bundle::is_for_flux);
            for object in &objects.list {
                for mut flaw in find(object, &scope) {
                    if is_for_flux && is_filled_in_by_flux(&flaw, object) {
                        flaw.weight = Weight::Unchecked;
                    }
                    placed.add(object, origin, judgement(&flaw, object));
                }
            }
        }
        placed.or_passed(passed)
    })
}

/// Flux decrypts what SOPS has encrypted, and substitutes variables, before it applies an object.
fn is_filled_in_by_flux(flaw: &Flaw, object: &Object) -> bool {
    let is_encrypted = object.value["sops"]["mac"].is_string();
    if flaw.is_in_name {
        return is_encrypted && flaw.field == FieldPath::of("sops");
    }
    let value = flaw.field.read(&object.value).as_str().unwrap_or_default();
    (is_encrypted && value.starts_with("ENC[")) || value.contains("${")
}

fn judgement(flaw: &Flaw, object: &Object) -> Judgement {
    let message = format!("{} {}", flaw.field, flaw.complaint);
    match flaw.weight {
        Weight::Certain => Judgement::failed(message).remedy(&flaw.remedy),
        Weight::Suspected => Judgement::warned(message).remedy(&flaw.remedy),
        Weight::Unchecked => {
            let gap = format!("each {} of {}", object.kind(), object.api_version());
            Judgement::unverified(gap, message).remedy(&flaw.remedy)
        }
    }
}
