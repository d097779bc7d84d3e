//! Random changes to an object.

use fastrand::Rng;

use crate::support::*;

/// Any word of a row may stand where another does.
const ALIKE: &[&str] = &[
    "1Gi 1024Mi 1G",
    "500m 0.5 1",
    "YQ== Yg==",
    "v1 v2",
    "RollingUpdate Recreate",
    "OrderedReady Parallel",
    "NonIndexed Indexed",
    "IfNotPresent Always",
    "localhost/unused:1 localhost/unused:latest",
    "ClusterFirst Default",
    "File FallbackToLogsOnError",
    "Never OnFailure",
    "TCP UDP",
    "HTTP HTTPS",
    "ClusterIP NodePort LoadBalancer",
    "ReadWriteOnce ReadWriteMany",
    "Filesystem Block",
    "Opaque example.com/a example.com/b",
    "ClusterRole Role",
    "Delete Retain",
    "Immediate WaitForFirstConsumer",
    "Persistent Ephemeral",
    "PreemptLowerPriority Never",
    "Namespaced Cluster",
];

/// A JSON pointer to each value, but for those that say which object it is.
fn places(object: &Value) -> Vec<String> {
    let mut found = vec![String::new()];
    let mut next = 0;
    while let Some(place) = found.get(next).cloned() {
        let steps: Vec<String> = match object.pointer(&place) {
            Some(Value::Object(fields)) => fields.keys().cloned().collect(),
            Some(Value::Array(items)) => (0..items.len()).map(|at| at.to_string()).collect(),
            _ => Vec::new(),
        };
        found.extend(steps.iter().map(|step| format!("{place}/{step}")));
        next += 1;
    }
    let identity = ["", "/apiVersion", "/kind", "/metadata", "/metadata/name"];
    found.retain(|place| !identity.contains(&place.as_str()));
    found
}

fn remove(object: &mut Value, place: &str) -> Value {
    let (holder, step) = place.rsplit_once('/').unwrap();
    match object.pointer_mut(holder).unwrap() {
        Value::Array(items) => items.remove(step.parse().unwrap()),
        fields => fields.as_object_mut().unwrap().remove(step).unwrap(),
    }
}

/// Makes one slip of the kind that a template makes. It may do no harm.
pub fn slip(rng: &mut Rng, mut object: Value) -> Value {
    let place = rng.choice(places(&object)).unwrap();
    let (holder, step) = place.rsplit_once('/').unwrap();
    let is_field = object.pointer(holder).unwrap().is_object();
    match rng.u8(..20) {
        0 => {
            let version = object["apiVersion"].as_str().unwrap();
            let suffix = rng.choice(["beta1", "beta2", "0"]).unwrap();
            object["apiVersion"] = format!("{version}{suffix}").into();
        }
        1..=3 => drop(remove(&mut object, &place)),
        4..=5 if is_field => {
            let value = remove(&mut object, &place);
            object.pointer_mut(holder).unwrap()[format!("{step}s")] = value;
        }
        // As by wrong indentation.
        6..=7 if is_field => {
            let value = remove(&mut object, &place);
            let outer = holder.rsplit_once('/').map_or("", |(outer, _)| outer);
            if let Some(Value::Object(fields)) = object.pointer_mut(outer) {
                fields.entry(step).or_insert(value);
            }
        }
        _ => {
            let values = json!([
                null, null, "", "web", "80", "1GB", "100m", "YQ==", "true", 0, 7, 10, -1, 0.5,
                3_000_000_000_u64, true, [], ["web"], [{}], {}, {"app": "web"}, {"app": 1}
            ]);
            let value = rng.choice(values.as_array().unwrap()).unwrap();
            *object.pointer_mut(&place).unwrap() = value.clone();
        }
    }
    object
}

/// Leaves a field out, or gives it another value of its type, as a new release might.
pub fn revise(rng: &mut Rng, mut object: Value) -> Value {
    let Some(place) = rng.choice(places(&object)) else {
        return object;
    };
    let value = object.pointer_mut(&place).unwrap();
    match value {
        Value::Bool(flag) if rng.bool() => *flag = !*flag,
        Value::Number(number) if rng.bool() => *value = json!(number.as_f64().unwrap() as u64 + 1),
        Value::String(word) if rng.bool() => {
            let mut rows = ALIKE.iter().map(|row| Vec::from_iter(row.split(' ')));
            *word = match rows.find(|row| row.contains(&word.as_str())) {
                Some(row) => rng.choice(row).unwrap().to_owned(),
                None => format!("{word}x"),
            };
        }
        _ => drop(remove(&mut object, &place)),
    }
    object
}
