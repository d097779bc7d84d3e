//! Which pods in the log are the release's, and how they have fared. No I/O.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::container::{Container, VerifiedImage, container_specs, containers};
use super::permissions::user_name;
use super::trouble::trouble;
use super::workload::{Idle, Workload, is_task};
use crate::check_id::CheckId;
use crate::proof::cluster::audit_log::AuditEvent;
use crate::proof::cluster::object::{is_terminating, items, kind, name, namespace, title, uid};
use crate::proof::cluster::{Log, Stream, Verb};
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

/// Which pods can be the release's at all.
#[derive(Clone)]
pub enum Scope {
    /// Nothing is installed, so any that runs.
    Running,
    /// None, since it has yet to be installed. The set-up may run an earlier release.
    Awaited,
    /// Those that appear from this position in the log on.
    Installed { since: usize },
}

/// One of the release's pods at one moment.
struct PodState<'a> {
    pod: &'a Value,
    /// The same pod when the proof began, if it was there.
    at_start: Option<&'a Value>,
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

    /// Tells the release's requests from others'. Another pod may share its service account.
    pub fn requests(&self, log: &Log) -> impl Fn(&AuditEvent) -> bool + use<> {
        let states = self.states(log);
        let own_pods: HashSet<String> = states.iter().map(|state| uid(state.pod).into()).collect();
        let accounts = self.accounts.clone();
        move |event| {
            let mut pods = event.user.extra.pod_uid.iter();
            pods.any(|pod| own_pods.contains(pod)) || accounts.contains(&event.user.username)
        }
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.scope, Scope::Installed { .. })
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
        let message = format!(
            "{} {reason}, so only a hook or a Job ran the image",
            title(workload)
        );
        let unknown = Judgement::unknown(message).remedy("Give values with which it runs a pod.");
        Some(Halt::of(CheckId::ProofImage, unknown))
    }

    /// The current pods, and any that have appeared since the installation began, as a hook's do.
    pub(super) fn with_their_helpers<'a>(&self, log: &'a Log) -> Vec<&'a Value> {
        match self.scope {
            Scope::Installed { since } => log.current_since(since, self.stream),
            Scope::Running | Scope::Awaited => self.current(log),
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
        let mut pods_at_start = HashMap::new();
        let earlier = match self.scope {
            Scope::Running => HashMap::new(),
            Scope::Awaited => return Vec::new(),
            Scope::Installed { since } => log.states_at(since, self.stream),
        };
        let mut own_uids = HashSet::new();
        let mut states = Vec::new();
        for change in log.of_stream(self.stream) {
            let pod = &*change.object;
            if earlier.contains_key(uid(pod)) {
                continue;
            }
            if change.verb == Verb::Listed {
                pods_at_start.insert(uid(pod), pod);
            }
            let at_start = pods_at_start.get(uid(pod)).copied();
            if !own_uids.contains(uid(pod)) && !self.includes(pod) {
                continue;
            }
            own_uids.insert(uid(pod));
            if !is_terminating(pod) {
                states.push(PodState { pod, at_start });
            }
        }
        states
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::check_id::CheckId::{ProofImage, ProofReady, ProofRestarts};
    use crate::oci::{Digest, Reference};
    use crate::proof::fixtures::{OBJECTS, log_of};
    use crate::report::Outcome::{self, Failed, Unknown};

    const IMAGE: &str = "example.com/app:1";

    fn release() -> ReleasePods {
        let reference: Reference = IMAGE.parse().unwrap();
        let image = VerifiedImage {
            repositories: vec![reference.name.clone()],
            loaded_as: vec![reference],
            digests: vec![Digest::of(b"verified")],
        };
        let companion = VerifiedImage {
            repositories: vec!["example.com/webhook".parse().unwrap()],
            loaded_as: Vec::new(),
            digests: vec![Digest::of(b"webhook")],
        };
        ReleasePods {
            stream: OBJECTS,
            images: vec![image, companion],
            workloads: Vec::new(),
            accounts: Vec::new(),
            scope: Scope::Installed { since: 0 },
        }
    }

    /// A pod whose one container has these fields in its status.
    fn pod(image: &str, mut status: Value) -> Value {
        status["name"] = "manager".into();
        json!({
            "kind": "Pod",
            "metadata": {"name": "app", "uid": "1"},
            "spec": {
                "restartPolicy": "Always",
                "containers": [{"name": "manager", "image": image}],
            },
            "status": {"containerStatuses": [status]},
        })
    }

    fn running(restarts: u32) -> Value {
        let id = Digest::of(b"verified").to_string();
        pod(IMAGE, json!({"imageID": id, "restartCount": restarts}))
    }

    fn waiting(image: &str, reason: &str, message: &str) -> Value {
        pod(
            image,
            json!({"state": {"waiting": {"reason": reason, "message": message}}}),
        )
    }

    fn judge(pods: &ReleasePods, log: &Log) -> Option<(CheckId, Outcome)> {
        let halt = pods.trouble(log)?;
        Some((halt.check.unwrap(), halt.judgement.outcome))
    }

    fn judge_new(pod: Value) -> Option<(CheckId, Outcome)> {
        judge(&release(), &log_of([(Verb::Added, pod)]))
    }

    #[test]
    fn a_container_that_restarts_or_ends_fails() {
        assert_eq!(judge_new(running(0)), None);
        assert_eq!(judge_new(running(1)), Some((ProofRestarts, Failed)));
        let ended = pod(IMAGE, json!({"state": {"terminated": {"exitCode": 0}}}));
        assert_eq!(judge_new(ended), Some((ProofRestarts, Failed)));
    }

    #[test]
    fn a_pod_that_is_being_deleted_may_end() {
        let mut terminating = running(1);
        terminating["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
        assert_eq!(judge_new(terminating), None);
    }

    #[test]
    fn only_restarts_since_the_proof_began_count() {
        let mut pods = release();
        pods.scope = Scope::Running;
        let from_three_to =
            |now| log_of([(Verb::Listed, running(3)), (Verb::Modified, running(now))]);
        assert_eq!(judge(&pods, &from_three_to(3)), None);
        assert_eq!(
            judge(&pods, &from_three_to(4)),
            Some((ProofRestarts, Failed))
        );
    }

    #[test]
    fn a_pod_from_before_the_installation_proves_nothing() {
        let lack = |since| {
            let mut pods = release();
            pods.scope = Scope::Installed { since };
            pods.lack_of_image(&log_of([
                (Verb::Added, running(0)),
                (Verb::Modified, running(0)),
            ]))
        };
        assert!(lack(0).is_none());
        assert_eq!(lack(1).unwrap().check, Some(ProofImage));
    }

    #[test]
    fn what_the_set_up_runs_is_not_held_against_the_release() {
        let earlier = pod(
            IMAGE,
            json!({"imageID": Digest::of(b"earlier").to_string()}),
        );
        let log = log_of([(Verb::Added, earlier.clone()), (Verb::Modified, earlier)]);
        for scope in [Scope::Awaited, Scope::Installed { since: 1 }] {
            assert_eq!(judge(&ReleasePods { scope, ..release() }, &log), None);
        }
    }

    #[test]
    fn a_hook_does_not_prove_a_workload_with_no_replicas() {
        let idle = [Idle {
            workload: json!({"kind": "Deployment", "spec": {"template": running(0)}}),
            reason: "has no replicas",
        }];
        let lack = |restart_policy: &str| {
            let mut pod = running(0);
            pod["spec"]["restartPolicy"] = restart_policy.into();
            release().lack_of_proof(&idle, &log_of([(Verb::Added, pod)]))
        };
        assert!(lack("Always").is_none());
        assert_eq!(lack("Never").unwrap().judgement.outcome, Unknown);
    }

    #[test]
    fn another_build_from_the_releases_repository_fails() {
        let other = pod(IMAGE, json!({"imageID": Digest::of(b"other").to_string()}));
        assert_eq!(judge_new(other), Some((ProofImage, Failed)));
        let unloaded = waiting("example.com/app:2", "ErrImagePull", "");
        assert_eq!(judge_new(unloaded), Some((ProofImage, Failed)));
    }

    #[test]
    fn a_companions_container_must_run_that_companion() {
        let running = |bytes: &[u8]| {
            pod(
                "example.com/webhook:1",
                json!({"imageID": Digest::of(bytes).to_string()}),
            )
        };
        assert_eq!(judge_new(running(b"webhook")), None);
        for other in [&b"verified"[..], b"other"] {
            assert_eq!(judge_new(running(other)), Some((ProofImage, Failed)));
        }
        let without_main = log_of([(Verb::Added, running(b"webhook"))]);
        assert!(release().lack_of_image(&without_main).is_some());
    }

    #[test]
    fn a_wait_ends_the_proof_only_if_it_will_last() {
        for (reason, message, expected) in [
            ("ContainerCreating", "", None),
            ("ErrImagePull", "", None),
            ("CreateContainerConfigError", "no such secret", None),
            (
                "CreateContainerConfigError",
                "has runAsNonRoot",
                Some(Failed),
            ),
            ("RunContainerError", "", Some(Failed)),
            ("ImagePullBackOff", "", Some(Unknown)),
        ] {
            let expected = expected.map(|outcome| (ProofReady, outcome));
            assert_eq!(
                judge_new(waiting(IMAGE, reason, message)),
                expected,
                "{reason}"
            );
        }
    }
}
