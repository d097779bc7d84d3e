//! Where two objects differ to an API server, which fills in defaults before it compares.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::kubernetes::fields::{entries, items, text, word};
use crate::kubernetes::quantity::amount;
use crate::paths::file_name;
use crate::yaml::FieldPath;

/// Keys, and what each is where it is left out, as JSON. Within the fields that cannot change, a
/// key has one default wherever it is.
#[rustfmt::skip]
const DEFAULTS: &[(&str, &str)] = &[
    ("apiGroup", r#""rbac.authorization.k8s.io""#),
    ("apiVersion", r#""v1""#),
    ("attachRequired", "true"),
    ("completionMode", r#""NonIndexed""#),
    ("defaultMode", "420"),
    ("dnsPolicy", r#""ClusterFirst""#),
    ("failureThreshold", "3"),
    ("hostIPC hostNetwork hostPID readOnly stdin stdinOnce tty", "false"),
    ("hostPort initialDelaySeconds value", "0"),
    ("path", r#""/""#),
    ("periodSeconds", "10"),
    ("phase", r#""Pending""#),
    ("podManagementPolicy", r#""OrderedReady""#),
    ("preemptionPolicy", r#""PreemptLowerPriority""#),
    ("protocol", r#""TCP""#),
    ("reclaimPolicy", r#""Delete""#),
    ("schedulerName", r#""default-scheduler""#),
    ("scheme", r#""HTTP""#),
    ("status", r#""True""#),
    ("successThreshold timeoutSeconds", "1"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", r#""/dev/termination-log""#),
    ("terminationMessagePolicy", r#""File""#),
    ("type", r#""Opaque""#),
    ("volumeBindingMode", r#""Immediate""#),
    ("volumeLifecycleModes", r#"["Persistent"]"#),
    ("volumeMode", r#""Filesystem""#),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub field: FieldPath,
    /// Null where it is left out, or is the default.
    pub before: Value,
    pub after: Value,
}

impl Difference {
    fn new(field: FieldPath, before: &Value, after: &Value) -> Self {
        Self {
            field,
            before: before.clone(),
            after: after.clone(),
        }
    }
}

/// How the keys of a map are read.
#[derive(Clone, Copy)]
enum Keys {
    Fields,
    /// The user's own, which have no defaults.
    Names,
    Resources,
}

impl Keys {
    fn under(key: &str) -> Self {
        match key {
            "annotations" | "binaryData" | "data" | "labels" | "matchLabels" | "nodeSelector"
            | "parameters" => Self::Names,
            "limits" | "requests" => Self::Resources,
            _ => Self::Fields,
        }
    }
}

/// Those within one field of two objects. `field` has dots between its keys.
pub fn within(field: &str, before: &Value, after: &Value) -> Vec<Difference> {
    let (holder, key) = match field.rsplit_once('.') {
        Some((holder, key)) => (FieldPath::of(holder), key),
        None => (FieldPath::default(), field),
    };
    in_field(key, holder.read(before), holder.read(after), &holder)
}

fn in_field(key: &str, before: &Value, after: &Value, holder: &FieldPath) -> Vec<Difference> {
    if key == "serviceAccountName" && keeps_account(before, after) {
        return Vec::new();
    }
    let (before, after) = (stated(before, key), stated(after, key));
    // Other empty maps are as good as none.
    if key == "selector" && before.is_null() != after.is_null() {
        return vec![Difference::new(holder.key(key), before, after)];
    }
    if key == "sizeLimit" && is_same_amount(before, after) {
        return Vec::new();
    }
    in_value(before, after, &holder.key(key), Keys::under(key))
}

/// A cluster copies a pod's account into both of its spellings. The copy outlasts an upgrade that
/// names no account, and restores the other.
fn keeps_account(before: &Value, after: &Value) -> bool {
    let spellings = |pod: &Value| {
        let keys = ["serviceAccountName", "serviceAccount"].into_iter();
        keys.filter(|key| !word(&pod[key]).is_empty()).count()
    };
    spellings(before) == 1 && spellings(after) == 0
}

fn in_value(before: &Value, after: &Value, path: &FieldPath, keys: Keys) -> Vec<Difference> {
    let is_map = |value: &Value| value.is_object() || value.is_null();
    let is_list = |value: &Value| value.is_array() || value.is_null();
    if is_map(before) && is_map(after) {
        return in_map(before, after, path, keys);
    }
    if is_list(before) && is_list(after) && items(before).len() == items(after).len() {
        let pairs = items(before).iter().zip(items(after)).enumerate();
        return pairs
            .flat_map(|(place, (old, new))| in_value(old, new, &path.item(place), Keys::Fields))
            .collect();
    }
    unless(before == after, path.clone(), before, after)
}

fn in_map(before: &Value, after: &Value, path: &FieldPath, keys: Keys) -> Vec<Difference> {
    let all_keys: BTreeSet<&String> = entries(before)
        .chain(entries(after))
        .map(|(key, _)| key)
        .collect();
    let in_entry = |key: &String| {
        let is_same = match keys {
            Keys::Fields => return in_field(key, before, after, path),
            Keys::Names => text(&before[key]) == text(&after[key]),
            Keys::Resources => is_same_amount(&before[key], &after[key]),
        };
        unless(is_same, path.key(key), &before[key], &after[key])
    };
    all_keys.into_iter().flat_map(in_entry).collect()
}

fn unless(is_same: bool, field: FieldPath, before: &Value, after: &Value) -> Vec<Difference> {
    if is_same {
        return Vec::new();
    }
    vec![Difference::new(field, before, after)]
}

fn is_same_amount(before: &Value, after: &Value) -> bool {
    amount(before) == amount(after)
}

/// Null where leaving the field out would mean the same.
fn stated<'a>(holder: &'a Value, key: &str) -> &'a Value {
    let value = &holder[key];
    let is_default = match key {
        "imagePullPolicy" if *value == usual_pull_policy(word(&holder["image"])) => true,
        // A cluster drops these from a claim template.
        "apiVersion" | "kind" if holder["spec"].is_object() => true,
        // The older spelling of `serviceAccountName`.
        "serviceAccount" => true,
        "serviceAccountName" if word(value).is_empty() => match holder["serviceAccount"].as_str() {
            Some("") | None => true,
            Some(_) => return &holder["serviceAccount"],
        },
        // An empty class is no class, while a claim that names none gets the cluster's.
        "storageClassName" => false,
        _ => *value == "" || is_listed_default(key, value),
    };
    if is_default { &Value::Null } else { value }
}

fn is_listed_default(key: &str, value: &Value) -> bool {
    let has_key = |keys: &str| keys.split(' ').any(|known| known == key);
    let listed = DEFAULTS.iter().find(|(keys, _)| has_key(keys));
    listed.is_some_and(|(_, default)| default.parse::<Value>().is_ok_and(|json| json == *value))
}

fn usual_pull_policy(image: &str) -> &'static str {
    let last_part = file_name(image);
    let is_latest = match last_part.split_once('@') {
        Some((name, _)) => name.ends_with(":latest"),
        None => last_part.ends_with(":latest") || !last_part.contains(':'),
    };
    if is_latest { "Always" } else { "IfNotPresent" }
}
