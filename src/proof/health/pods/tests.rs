//! Logs of pods, and what is made of them.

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
    let from_three_to = |now| log_of([(Verb::Listed, running(3)), (Verb::Modified, running(now))]);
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
