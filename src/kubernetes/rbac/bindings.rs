//! The role that a binding names.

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

    pub fn names(&self, role: &Object) -> bool {
        self.could_name(role) && role.name() == self.role_name
    }

    fn could_name(&self, role: &Object) -> bool {
        let is_in_reach =
            self.role_kind == "ClusterRole" || role.namespace() == self.object.namespace();
        role.is(GROUP, self.role_kind) && is_in_reach
    }

    fn names_built_in_role(&self) -> bool {
        self.role_name.starts_with("system:")
            || BUILT_IN_ROLES.contains(&(self.role_kind, self.role_name))
    }
}

/// A cluster takes a binding to a role that it lacks, and grants nothing by it.
pub fn flaw(object: &Object, release: &[&Object]) -> Option<Flaw> {
    let binding = Binding::of(object)?;
    if binding.names_built_in_role() || release.iter().any(|role| binding.names(role)) {
        return None;
    }
    let Binding {
        role_kind,
        role_name,
        ..
    } = binding;
    let candidates = release.iter().filter(|role| binding.could_name(role));
    let remedy = match nearest(role_name, candidates.map(|role| role.name())) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => "Add the role, or waive this if the cluster supplies it.".into(),
    };
    let complaint =
        format!("names the {role_kind} {role_name}, which is neither in the release nor built in");
    Some(Flaw::new(FieldPath::of("roleRef"), complaint, remedy).weighing(Weight::Suspected))
}
