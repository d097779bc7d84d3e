//! Which pods in the log are the release's, and how they have fared. No I/O.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::container::{Container, VerifiedImage, container_specs, containers};
use super::permissions::user_name;
use super::scope::{PodState, Scope, Survivors};
use super::trouble::trouble;
use super::workload::{Idle, Workload, is_task};
use crate::check_id::CheckId;
use crate::proof::cluster::audit_log::AuditEvent;
use crate::proof::cluster::object::{
    is_terminating, items, kind, name, namespace, text, title, uid,
};
use crate::proof::cluster::{Log, Stream};
use crate::proof::halt::Halt;
use crate::report::Judgement;
use crate::text::list;

pub const NO_PODS: &str = "no pods";

#[derive(Clone)]
pub struct ReleasePods {
    /// Where the pods are, the release's among them.
    pub stream: Stream,
    /// The main image first.
    pub images: Vec<VerifiedImage>,
    /// Empty until the installation has finished.
    pub workloads: Vec<Workload>,
    /// The service accounts that were installed, as the audit log names them.
    pub accounts: Vec<String>,
    pub scope: Scope,
}

impl PodState<'_> {
    fn restarts_at_start(&self, container_name: &str) -> u64 {
        let mut earlier = self.at_start.into_iter().flat_map(containers);
        let same = earlier.find(|container| container.name() == container_name);
        same.map_or(0, |container| container.restarts())
    }
}

impl ReleasePods {
    /// Takes note of what an installation made.
    pub fn adopt(&mut self, manifests: Vec<Value>, default_namespace: &str) {
        let user = |account: &Value| {
            user_name(
                namespace(account).unwrap_or(default_namespace),
                name(account),
            )
        };
        let accounts = manifests
            .iter()
            .filter(|manifest| kind(manifest) == "ServiceAccount");
        self.accounts = accounts.map(user).collect();
        self.workloads = Workload::among(manifests, default_namespace);
    }

    /// Once it has rolled out, the pods that its workloads have kept are its own.
    pub fn adopt_survivors(&mut self, log: &Log, now: Timestamp) {
        let mut pods = log.current(self.stream);
        let updated = || self.workloads.iter().filter(|it| !it.holds_pods_back());
        pods.retain(|pod| !is_terminating(pod) && updated().any(|it| it.owns(pod)));
        pods.retain(|pod| !matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed"));
        if let Scope::Installed(arrival) = &mut self.scope {
            arrival.survivors = Some(Survivors {
                uids: pods.into_iter().map(|pod| uid(pod).to_owned()).collect(),
                adopted_at: now,
            });
        }
    }

    /// The other release's pods that will stay until someone deletes them.
    pub fn awaiting_deletion<'a>(&self, log: &'a Log) -> Vec<&'a Value> {
        let Scope::Installed(arrival) = &self.scope else {
            return Vec::new();
        };
        let outgoing = arrival.outgoing_pods(self.stream, log);
        let on_delete = || self.workloads.iter().filter(|it| it.updates_on_delete());
        let mut pods = log.current(self.stream);
        pods.retain(|pod| outgoing.contains(uid(pod)) && on_delete().any(|it| it.owns(pod)));
        pods
    }

    /// Tells the release's requests from others'. Another release may have had its service account.
    pub fn requests(&self, log: &Log) -> impl Fn(&AuditEvent) -> bool + use<> {
        let states = self.states(log);
        let own: HashSet<String> = states.iter().map(|state| uid(state.pod).into()).collect();
        let mut adoptions: HashMap<String, Option<Timestamp>> = HashMap::new();
        if let Scope::Installed(arrival) = &self.scope {
            let outgoing = arrival.outgoing_pods(self.stream, log).into_iter();
            adoptions.extend(outgoing.map(|uid| (uid.to_owned(), arrival.adoption_of(uid))));
        }
        let accounts = self.accounts.clone();
        move |event| {
            let pod = event.user.extra.pod_uid.first().map_or("", String::as_str);
            match adoptions.get(pod) {
                Some(adopted_at) => {
                    adopted_at.is_some_and(|at| at <= event.request_received_timestamp)
                }
                None => own.contains(pod) || accounts.contains(&event.user.username),
            }
        }
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.scope, Scope::Installed(_))
    }

    pub fn includes(&self, pod: &Value) -> bool {
        let is_in_pod = |image: &VerifiedImage| {
            container_specs(pod).any(|spec| image.own_reference(spec).is_some())
                || containers(pod).any(|container| image.runs_in(container))
        };
        self.images.iter().any(is_in_pod)
            || self.workloads.iter().any(|workload| workload.owns(pod))
    }

    /// The image that a container names, or else the main one. Several may share a repository.
    fn meant_for(&self, container: Container) -> &VerifiedImage {
        let naming = || {
            self.images
                .iter()
                .filter(|image| image.own_reference(container.spec).is_some())
        };
        let running = naming().find(|image| image.runs_in(container));
        running
            .or_else(|| naming().next())
            .unwrap_or(&self.images[0])
    }

    /// The first thing that has gone wrong for good.
    pub fn trouble(&self, log: &Log) -> Option<Halt> {
        for state in self.states(log) {
            for container in containers(state.pod) {
                let earlier_restarts = state.restarts_at_start(container.name());
                if let Some(halt) = trouble(container, self.meant_for(container), earlier_restarts)
                {
                    return Some(halt);
                }
            }
        }
        None
    }

    /// The titles of the containers that have been seen to run one of the images.
    pub fn containers_of(&self, image: &VerifiedImage, log: &Log) -> BTreeSet<String> {
        self.states(log)
            .into_iter()
            .flat_map(|state| containers(state.pod))
            .filter(|container| image.runs_in(*container))
            .map(|container| container.title())
            .collect()
    }

    /// A failure if no container has been seen to run the main image.
    pub fn lack_of_image(&self, log: &Log) -> Option<Halt> {
        if !self.containers_of(&self.images[0], log).is_empty() {
            return None;
        }
        let pods = self.current(log);
        let found = if pods.is_empty() {
            NO_PODS.into()
        } else {
            list(pods.into_iter().map(title))
        };
        let failure = Judgement::failed("no container runs the verified image")
            .contrast(self.images[0].shown(), found)
            .remedy(
                "Have the manifests name this image, or give the name that they use with --as.",
            );
        Some(Halt::of(CheckId::ProofImage, failure))
    }

    /// A hook or a Job runs other code than the workload that is meant to stay up, and so does not
    /// stand in for one that is idle.
    pub fn lack_of_proof(&self, idle: &[Idle], log: &Log) -> Option<Halt> {
        let main = &self.images[0];
        let states = self.states(log);
        let mut all = states.iter().flat_map(|state| containers(state.pod));
        if all.any(|container| container.must_stay_up() && main.runs_in(container)) {
            return None;
        }
        let would_run_it = |idle: &&Idle| {
            let template = &idle.workload["spec"]["template"];
            let mut specs = items(&template["spec"]["containers"]);
            !is_task(&idle.workload) && specs.any(|spec| main.own_reference(spec).is_some())
        };
        let Idle { workload, reason } = idle.iter().find(would_run_it)?;
        let message = format!("{} {reason}, so it was not seen to work", title(workload));
        let unknown = Judgement::unknown(message).remedy("Give values with which it runs a pod.");
        Some(Halt::of(CheckId::ProofImage, unknown))
    }

    /// The current pods, and any that have appeared since the installation began, as a hook's do.
    pub(super) fn with_their_helpers<'a>(&self, log: &'a Log) -> Vec<&'a Value> {
        match &self.scope {
            Scope::Installed(arrival) => log.current_since(arrival.since, self.stream),
            Scope::Running | Scope::Absent => self.current(log),
        }
    }

    /// Those that now exist and are not terminating.
    pub fn current<'a>(&self, log: &'a Log) -> Vec<&'a Value> {
        let own_uids: HashSet<&str> = self
            .states(log)
            .iter()
            .map(|state| uid(state.pod))
            .collect();
        let mut pods = log.current(self.stream);
        pods.retain(|pod| own_uids.contains(uid(pod)) && !is_terminating(pod));
        pods
    }

    /// Every state of each pod, from when it shows itself to be the release's until it is deleted.
    fn states<'a>(&self, log: &'a Log) -> Vec<PodState<'a>> {
        let mut own_uids = HashSet::new();
        let mut states = self.scope.states(self.stream, log);
        states.retain(|PodState { pod, .. }| {
            if !own_uids.contains(uid(pod)) && self.includes(pod) {
                own_uids.insert(uid(pod));
            }
            own_uids.contains(uid(pod)) && !is_terminating(pod)
        });
        states
    }
}

#[cfg(test)]
mod tests;
