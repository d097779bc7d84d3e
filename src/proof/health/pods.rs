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
        pods.retain(|pod| !is_terminating(pod) && self.workloads.iter().any(|it| it.owns(pod)));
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
        let message = format!(
            "{} {reason}, so only a hook or a Job ran the image",
            title(workload)
        );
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
mod tests {
    use serde_json::json;

    use super::*;
    use crate::check_id::CheckId::{ProofImage, ProofReady, ProofRestarts};
    use crate::oci::{Digest, Reference};
    use crate::proof::cluster::Verb;
    use crate::proof::fixtures::{OBJECTS, log_of};
    use crate::proof::health::Arrival;
    use crate::report::Outcome::{self, Failed, Unknown};

    const EARLIER_IMAGE: &str = "example.com/app:0";
    const IMAGE: &str = "example.com/app:1";

    fn installed(since: usize) -> Scope {
        Scope::Installed(Arrival {
            since,
            outgoing_images: vec![EARLIER_IMAGE.parse().unwrap()],
            survivors: None,
        })
    }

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
            scope: installed(0),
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
            pods.scope = installed(since);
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
        for scope in [Scope::Absent, installed(1)] {
            assert_eq!(judge(&ReleasePods { scope, ..release() }, &log), None);
        }
    }

    /// An upgrade that begins at this position, and whose Deployment keeps the pod.
    fn upgraded(since: usize, mut pod: Value) -> (ReleasePods, Log) {
        pod["metadata"]["namespace"] = "ns".into();
        pod["metadata"]["labels"] = json!({"app": "a"});
        let selector = json!({"matchLabels": {"app": "a"}});
        let deployment =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"selector": selector}});
        let mut pods = ReleasePods {
            scope: installed(since),
            ..release()
        };
        pods.adopt(vec![deployment], "ns");
        (pods, log_of([(Verb::Added, pod)]))
    }

    #[test]
    fn the_previous_image_may_run_during_an_upgrade_and_not_after_it() {
        for since in [0, 1] {
            let old = pod(
                EARLIER_IMAGE,
                json!({"imageID": Digest::of(b"earlier").to_string()}),
            );
            let (mut pods, log) = upgraded(since, old);
            assert_eq!(judge(&pods, &log), None);
            pods.adopt_survivors(&log, Timestamp::UNIX_EPOCH);
            assert_eq!(judge(&pods, &log), Some((ProofImage, Failed)));
        }
    }

    #[test]
    fn a_pod_that_an_upgrade_keeps_counts_from_then_on() {
        let (mut pods, log) = upgraded(1, running(2));
        let is_own_at = |pods: &ReleasePods, second: i64| {
            let mut event = AuditEvent::default();
            event.user.extra.pod_uid = vec!["1".into()];
            event.request_received_timestamp = Timestamp::from_second(second).unwrap();
            pods.requests(&log)(&event)
        };
        assert!(pods.lack_of_image(&log).is_some() && !is_own_at(&pods, 6));
        pods.adopt_survivors(&log, Timestamp::from_second(5).unwrap());
        assert!(pods.lack_of_image(&log).is_none() && judge(&pods, &log).is_none());
        assert!(is_own_at(&pods, 6) && !is_own_at(&pods, 4));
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
