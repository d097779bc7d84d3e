//! The role that a binding names.

use std::collections::BTreeMap;

use crate::kubernetes::fields::word;
use crate::kubernetes::flaw::{Flaw, Weight};
use crate::kubernetes::object::Object;
use crate::text::nearest;
use crate::yaml::FieldPath;

pub(super) const GROUP: &str = "rbac.authorization.k8s.io";
/// Besides all those whose names start with `system:`.
const BUILT_IN_ROLES: [(&str, &str); 5] = [
    ("ClusterRole", "cluster-admin"),
    ("ClusterRole", "admin"),
    ("ClusterRole", "edit"),
    ("ClusterRole", "view"),
    ("Role", "extension-apiserver-authentication-reader"),
];

/// Among more roles than this, a misspelt name is compared only with the first.
const MOST_COMPARED: usize = 500;

/// The kind and the namespace of the roles that one binding could name.
type Shelf<'a> = (&'a str, &'a str);

fn shelf<'a>(role_kind: &'a str, object: &'a Object) -> Shelf<'a> {
    match role_kind {
        "ClusterRole" => (role_kind, ""),
        _ => (role_kind, object.namespace()),
    }
}

/// Of two with one name, the first.
pub struct Roles<'a>(BTreeMap<Shelf<'a>, BTreeMap<&'a str, &'a Object>>);

impl<'a> Roles<'a> {
    pub fn among(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let mut shelves: BTreeMap<Shelf, BTreeMap<&str, &Object>> = BTreeMap::new();
        for role in objects.into_iter().filter(|object| object.group() == GROUP) {
            let by_name = shelves.entry(shelf(role.kind(), role)).or_default();
            by_name.entry(role.name()).or_insert(role);
        }
        Self(shelves)
    }

    pub(super) fn named_by(&self, binding: &Binding<'a>) -> Option<&'a Object> {
        let by_name = self.0.get(&binding.shelf())?;
        by_name.get(binding.role_name).copied()
    }

    fn nearest_to(&self, binding: &Binding<'a>) -> Option<&'a str> {
        let names = self.0.get(&binding.shelf())?.keys().copied();
        nearest(binding.role_name, names.take(MOST_COMPARED))
    }
}

pub(super) struct Binding<'a> {
    pub object: &'a Object,
    pub role_kind: &'a str,
    pub role_name: &'a str,
}

impl<'a> Binding<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let is_binding = object.is(GROUP, "RoleBinding") || object.is(GROUP, "ClusterRoleBinding");
        let role = &object.value["roleRef"];
        is_binding.then(|| Self {
            object,
            role_kind: word(&role["kind"]),
            role_name: word(&role["name"]),
        })
    }

    fn shelf(&self) -> Shelf<'a> {
        shelf(self.role_kind, self.object)
    }

    fn names_built_in_role(&self) -> bool {
        self.role_name.starts_with("system:")
            || BUILT_IN_ROLES.contains(&(self.role_kind, self.role_name))
    }
}

/// A cluster takes a binding to a role that it lacks, and grants nothing by it.
pub fn flaw(object: &Object, roles: &Roles) -> Option<Flaw> {
    let binding = Binding::of(object)?;
    if binding.names_built_in_role() || roles.named_by(&binding).is_some() {
        return None;
    }
    let Binding {
        role_kind,
        role_name,
        ..
    } = binding;
    let remedy = match roles.nearest_to(&binding) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => "Add the role, or waive this if the cluster supplies it.".into(),
    };
    let complaint =
        format!("names the {role_kind} {role_name}, which is neither in the release nor built in");
    Some(Flaw::new(FieldPath::of("roleRef"), complaint, remedy).weighing(Weight::Suspected))
}
