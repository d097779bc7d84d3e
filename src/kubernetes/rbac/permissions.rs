//! What each service account may do, and may do now that it could not before.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::bindings::{Binding, GROUP, Roles};
use crate::kubernetes::fields::{items, word};
use crate::kubernetes::object::{Object, namespace_or_default};
use crate::kubernetes::selector;

/// A rule grants the product of its lists.
pub const MOST_PERMISSIONS: usize = 100_000;
const ANY: &str = "*";

/// Each part may be `*`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Permission<'a> {
    namespace: &'a str,
    group: &'a str,
    /// Or the path of a URL, or a role whose rules the release does not have.
    resource: &'a str,
    name: &'a str,
    verb: &'a str,
}

/// Those of each account, by its name.
type Grants<'a> = BTreeMap<&'a str, BTreeSet<Permission<'a>>>;

/// Such as "get/list secrets cluster-wide" for each account. `None` if there are too many to tell.
pub fn gained<'a>(
    before: &'a [Object],
    after: &'a [Object],
) -> Option<BTreeMap<&'a str, Vec<String>>> {
    let had = grants(before)?;
    let mut gained = BTreeMap::new();
    for (account, mut permissions) in grants(after)? {
        if let Some(had) = had.get(account) {
            permissions.retain(|permission| !permission.is_among(had));
        }
        if !permissions.is_empty() {
            gained.insert(account, describe(&permissions));
        }
    }
    Some(gained)
}

fn grants(objects: &[Object]) -> Option<Grants<'_>> {
    let mut grants = Grants::new();
    let mut room = MOST_PERMISSIONS;
    let roles = Roles::among(objects);
    let installed = objects.iter().filter(|object| !object.is_test());
    for binding in installed.filter_map(Binding::of) {
        let subjects = items(&binding.object.value["subjects"]).iter();
        for account in subjects.filter(|subject| subject["kind"] == "ServiceAccount") {
            let held = grants.entry(word(&account["name"])).or_default();
            for permission in granted_by(&binding, roles.named_by(&binding), objects) {
                room = room.checked_sub(1)?;
                held.insert(permission);
            }
        }
    }
    Some(grants)
}

fn granted_by<'a>(
    binding: &Binding<'a>,
    role: Option<&'a Object>,
    objects: &'a [Object],
) -> impl Iterator<Item = Permission<'a>> + use<'a> {
    let namespace = match binding.object.kind() {
        "ClusterRoleBinding" => ANY,
        _ => namespace_or_default(&binding.object.value["metadata"]["namespace"]),
    };
    let unknown_role = role.is_none().then_some(Permission {
        namespace,
        group: "",
        resource: binding.role_name,
        name: ANY,
        verb: "the role",
    });
    let rules = role.into_iter().flat_map(|role| rules_of(role, objects));
    rules
        .flat_map(move |rule| Permission::all_of(rule, namespace))
        .chain(unknown_role)
}

/// Its own, and those of the release's roles that it aggregates.
fn rules_of<'a>(role: &'a Object, objects: &'a [Object]) -> impl Iterator<Item = &'a Value> {
    let selectors = items(&role.value["aggregationRule"]["clusterRoleSelectors"]);
    let is_aggregated = move |other: &&Object| {
        let labels = &other.value["metadata"]["labels"];
        let selects_it = |selector| selector::unmet(selector, labels).is_none();
        other.is(GROUP, "ClusterRole") && selectors.iter().any(selects_it)
    };
    let others = if selectors.is_empty() { &[] } else { objects };
    let roles = others.iter().filter(is_aggregated).chain([role]);
    roles.flat_map(|role| items(&role.value["rules"]))
}

impl<'a> Permission<'a> {
    fn all_of(rule: &'a Value, namespace: &'a str) -> impl Iterator<Item = Self> {
        let words = |key: &str, otherwise: &'a str| {
            let listed = items(&rule[key]);
            let unlisted = listed.is_empty().then_some(otherwise);
            listed.iter().map(word).chain(unlisted)
        };
        let resources = match items(&rule["resources"]) {
            [] => items(&rule["nonResourceURLs"]),
            listed => listed,
        };
        let targets = itertools::iproduct!(words("apiGroups", ""), resources.iter().map(word));
        itertools::iproduct!(targets, words("resourceNames", ANY), words("verbs", "")).map(
            move |((group, resource), name, verb)| Self {
                namespace,
                group,
                resource,
                name,
                verb,
            },
        )
    }

    fn is_among(&self, others: &BTreeSet<Self>) -> bool {
        let mut as_wide_or_wider = itertools::iproduct!(
            [self.namespace, ANY],
            [self.group, ANY],
            [self.resource, ANY],
            [self.name, ANY],
            [self.verb, ANY]
        );
        as_wide_or_wider.any(|(namespace, group, resource, name, verb)| {
            others.contains(&Self {
                namespace,
                group,
                resource,
                name,
                verb,
            })
        })
    }

    /// Such as "leases.coordination.k8s.io named lock in kube-system".
    fn target(&self) -> String {
        let mut target = self.resource.to_owned();
        if !self.group.is_empty() {
            target += &format!(".{}", self.group);
        }
        if self.name != ANY {
            target += &format!(" named {}", self.name);
        }
        match self.namespace {
            ANY => target + " cluster-wide",
            own if own == namespace_or_default(&Value::Null) => target,
            other => format!("{target} in {other}"),
        }
    }
}

fn describe(permissions: &BTreeSet<Permission>) -> Vec<String> {
    let mut verbs: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for permission in permissions {
        let of_target = verbs.entry(permission.target()).or_default();
        of_target.push(permission.verb);
    }
    let line = |(target, verbs): (String, Vec<&str>)| format!("{} {target}", verbs.join("/"));
    verbs.into_iter().map(line).collect()
}
