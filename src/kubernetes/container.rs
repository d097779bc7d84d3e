//! One container, with what it inherits from its pod filled in.

use serde_json::Value;

use super::fields::{items, text, texts};
use super::placement::Placement;
use crate::oci::{Platform, Reference};

/// Istio's webhook puts its proxy in place of this.
const PLACEHOLDER_IMAGE: &str = "auto";
/// Where a container may name a command besides its own.
const EXEC_ACTIONS: [(&str, Trigger); 5] = [
    ("/livenessProbe", Trigger::Probe("liveness")),
    ("/readinessProbe", Trigger::Probe("readiness")),
    ("/startupProbe", Trigger::Probe("startup")),
    ("/lifecycle/postStart", Trigger::Hook("postStart")),
    ("/lifecycle/preStop", Trigger::Hook("preStop")),
];

/// A command that the kubelet runs in a container.
#[derive(Debug, Clone)]
pub struct Action {
    pub trigger: Trigger,
    pub command: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Trigger {
    #[strum(to_string = "{0} probe")]
    Probe(&'static str),
    #[strum(to_string = "{0} hook")]
    Hook(&'static str),
}

#[derive(Debug, Clone, Default)]
pub struct Container {
    /// Such as "container manager of Deployment/app".
    pub place: String,
    pub image: String,
    pub command: Vec<String>,
    pub args: Vec<String>,
    /// `None` for a value that comes from elsewhere.
    pub env: Vec<(String, Option<String>)>,
    pub working_dir: Option<String>,
    pub run_as_user: Option<u32>,
    pub run_as_group: Option<u32>,
    pub run_as_non_root: bool,
    pub more_groups: Vec<u32>,
    /// The image's `/etc/group` adds none.
    pub has_strict_groups: bool,
    pub is_privileged: bool,
    pub added_capabilities: Vec<String>,
    pub dropped_capabilities: Vec<String>,
    pub mounts: Vec<String>,
    pub actions: Vec<Action>,
    /// Only `helm test` runs it.
    pub is_test: bool,
    placement: Placement,
}

impl Container {
    pub(super) fn of(container: &Value, pod: &Value, owner: &str) -> Self {
        let own_security = &container["securityContext"];
        let pod_security = &pod["securityContext"];
        let inherited = |key: &str| match &own_security[key] {
            Value::Null => &pod_security[key],
            own => own,
        };
        let name = text(&container["name"]).unwrap_or_default();
        Self {
            place: format!("container {name} of {owner}"),
            image: text(&container["image"]).unwrap_or_default(),
            command: texts(&container["command"]),
            args: texts(&container["args"]),
            env: environment(container),
            working_dir: text(&container["workingDir"]).filter(|folder| !folder.is_empty()),
            run_as_user: id(inherited("runAsUser")),
            run_as_group: id(inherited("runAsGroup")),
            run_as_non_root: inherited("runAsNonRoot") == true,
            more_groups: more_groups(pod_security),
            has_strict_groups: pod_security["supplementalGroupsPolicy"] == "Strict",
            is_privileged: own_security["privileged"] == true,
            added_capabilities: texts(&own_security["capabilities"]["add"]),
            dropped_capabilities: texts(&own_security["capabilities"]["drop"]),
            mounts: mount_paths(container),
            actions: exec_actions(container),
            is_test: false,
            placement: Placement::of(pod),
        }
    }

    /// `None` for a malformed one, and for a placeholder that is replaced when the pod is admitted.
    pub fn reference(&self) -> Option<Reference> {
        self.image
            .parse()
            .ok()
            .filter(|_| self.image != PLACEHOLDER_IMAGE)
    }

    /// With no slash, `redis:6379` is more likely a host and its port.
    pub(super) fn images_in_arguments(&self) -> impl Iterator<Item = Reference> {
        let values = self.env.iter().filter_map(|(_, value)| value.as_ref());
        let texts = self.command.iter().chain(&self.args).chain(values);
        texts
            .flat_map(|text| whole_words(text))
            .filter(|word| word.contains('/') && !Reference::is_bare(word))
            .filter_map(|word| word.parse().ok())
    }

    pub fn may_run_on(&self, platform: &Platform) -> bool {
        self.placement.allows(platform)
    }
}

/// The runs of characters that an image's name may have. One that goes on with a variable, as in
/// `app:v$(VERSION)`, is left out.
fn whole_words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"._-/:@".contains(c);
    text.split_inclusive(is_separator)
        .filter(|word| !word.ends_with(['$', '%', '{', '<', '*']))
        .map(move |word| {
            word.trim_end_matches(is_separator)
                .trim_end_matches(['.', ':'])
        })
}

/// Of a user or a group.
fn id(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn more_groups(pod_security: &Value) -> Vec<u32> {
    items(&pod_security["supplementalGroups"])
        .iter()
        .chain([&pod_security["fsGroup"]])
        .filter_map(id)
        .collect()
}

fn environment(container: &Value) -> Vec<(String, Option<String>)> {
    let mut variables = Vec::new();
    for variable in items(&container["env"]) {
        let Some(name) = text(&variable["name"]) else {
            continue;
        };
        let value = match text(&variable["value"]) {
            None if variable["valueFrom"].is_null() => Some(String::new()),
            stated => stated,
        };
        variables.push((name, value));
    }
    variables
}

fn mount_paths(container: &Value) -> Vec<String> {
    items(&container["volumeMounts"])
        .iter()
        .filter_map(|mount| text(&mount["mountPath"]))
        .collect()
}

fn exec_actions(container: &Value) -> Vec<Action> {
    let mut actions = Vec::new();
    for (pointer, trigger) in EXEC_ACTIONS {
        let Some(action) = container.pointer(pointer) else {
            continue;
        };
        let command = texts(&action["exec"]["command"]);
        if !command.is_empty() {
            actions.push(Action { trigger, command });
        }
    }
    actions
}
