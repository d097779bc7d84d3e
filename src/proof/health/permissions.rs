//! What the API server denied to the release's service accounts. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use serde_json::Value;

use crate::proof::cluster::audit_log::{AuditEvent, Decision, ObjectRef};
use crate::report::Judgement;
use crate::text::{count, list};

/// A program may well ask twice whether it is allowed something that it can do without.
const AGAIN_AND_AGAIN: usize = 3;
const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
const MOST_RULES_SHOWN: usize = 20;

/// As the audit log names a service account.
pub fn user_name(namespace: &str, account: &str) -> String {
    format!("{ACCOUNT_PREFIX}{namespace}:{account}")
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Object(ObjectRef),
    Path(String),
}

/// All that RBAC decides by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    user: String,
    subject: Subject,
    verb: String,
}

#[derive(Default)]
struct Answers {
    was_allowed: bool,
    /// The ids of the denied requests of each pod. A watch is logged twice under one id.
    denials: BTreeMap<Vec<String>, HashSet<String>>,
}

/// The verbs that one user lacks on one subject, whatever the object's name.
#[derive(Default)]
struct Lack {
    verbs: BTreeSet<String>,
    /// Of one request from one pod.
    most_denials: usize,
}

/// `events` are the release's own.
pub fn judge_permissions(events: impl Iterator<Item = AuditEvent>) -> Vec<Judgement> {
    let answers = answers(events);
    if answers.is_empty() {
        return vec![Judgement::skipped(
            "the release made no request of the API server",
        )];
    }
    let mut lacks: BTreeMap<(String, Subject), Lack> = BTreeMap::new();
    for (request, answers) in answers.iter().filter(|(_, answers)| !answers.was_allowed) {
        let key = (request.user.clone(), request.subject.without_name());
        let lack = lacks.entry(key).or_default();
        lack.verbs.insert(request.verb.clone());
        let denials = answers.denials.values().map(HashSet::len);
        lack.most_denials = denials.fold(lack.most_denials, usize::max);
    }
    if lacks.is_empty() {
        let requests = count(answers.len(), "distinct request");
        return vec![Judgement::passed(format!(
            "the API server allowed the release's {requests}"
        ))];
    }
    let worst_first = lacks
        .iter()
        .sorted_by_key(|(_, lack)| lack.most_denials)
        .rev();
    let judge = |((user, subject), lack): (&(String, Subject), &Lack)| lack.judge(user, subject);
    worst_first.take(MOST_RULES_SHOWN).map(judge).collect()
}

fn answers(events: impl Iterator<Item = AuditEvent>) -> BTreeMap<Request, Answers> {
    let mut all: BTreeMap<Request, Answers> = BTreeMap::new();
    // A request on another user's behalf is decided by that user's rights.
    for event in events.filter(|event| event.impersonated_user.is_none()) {
        let Some(decision) = event.annotations.decision else {
            continue;
        };
        let path = event.uri.split('?').next().unwrap_or_default();
        let mut subject = event
            .object_ref
            .map_or(Subject::Path(path.into()), Subject::Object);
        // The name is in the body, which is read only if the request is allowed.
        if event.verb == "create" {
            subject = subject.without_name();
        }
        let request = Request {
            user: event.user.username,
            subject,
            verb: event.verb,
        };
        let answers = all.entry(request).or_default();
        match decision {
            Decision::Allow => answers.was_allowed = true,
            Decision::Forbid => {
                let of_pod = answers.denials.entry(event.user.extra.pod_uid).or_default();
                of_pod.insert(event.id);
            }
        }
    }
    all
}

impl Subject {
    fn without_name(&self) -> Self {
        let mut subject = self.clone();
        if let Self::Object(object) = &mut subject {
            object.name.clear();
        }
        subject
    }
}

impl Lack {
    fn judge(&self, user: &str, subject: &Subject) -> Judgement {
        let account = user.trim_start_matches(ACCOUNT_PREFIX).replace(':', "/");
        let verbs = list(&self.verbs);
        let (what, rule, namespace) = match subject {
            Subject::Path(path) => {
                let rule = format!("nonResourceURLs: [{}]", Value::from(path.as_str()));
                (path.clone(), rule, "")
            }
            Subject::Object(object) => {
                let resource = format!("{}/{}", object.resource, object.subresource);
                let resource = resource.trim_end_matches('/').to_owned();
                let rule = format!(
                    "apiGroups: [\"{}\"], resources: [{resource}]",
                    object.api_group
                );
                (resource, rule, object.namespace.as_str())
            }
        };
        let (place, role) = match namespace {
            "" => (String::new(), "a ClusterRole".into()),
            _ => (format!(" in {namespace}"), format!("a role in {namespace}")),
        };
        let message = format!("the service account {account} may not {verbs} {what}{place}");
        let found = format!(
            "denied {}, and never allowed",
            count(self.most_denials, "time")
        );
        Judgement::failed_if(self.most_denials >= AGAIN_AND_AGAIN, message)
            .contrast("allowed", found)
            .remedy(format!(
                "Add {{{rule}, verbs: [{verbs}]}} to {role} that is bound to it."
            ))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::report::Outcome::{self, Failed, Passed, Warned};

    fn event(id: usize, pod: &str, verb: &str, name: &str, decision: &str) -> AuditEvent {
        let event = json!({
            "auditID": id.to_string(),
            "verb": verb,
            "user": {
                "username": user_name("ns", "app"),
                "extra": {"authentication.kubernetes.io/pod-uid": [pod]},
            },
            "objectRef": {"resource": "pods", "subresource": "log", "namespace": "ns", "name": name},
            "annotations": {"authorization.k8s.io/decision": decision},
        });
        serde_json::from_value(event).unwrap()
    }

    fn outcome(events: impl IntoIterator<Item = AuditEvent>) -> Outcome {
        judge_permissions(events.into_iter())[0].outcome
    }

    #[test]
    fn a_failure_gives_the_rule_to_add() {
        let events = (0..3).map(|id| event(id, "a", "get", "x", "forbid"));
        let [failure] = &judge_permissions(events)[..] else {
            panic!("there is not one result");
        };
        assert_eq!(
            failure.message,
            "the service account ns/app may not get pods/log in ns"
        );
        assert_eq!(
            failure.remedy.as_deref().unwrap(),
            "Add {apiGroups: [\"\"], resources: [pods/log], verbs: [get]} to a role in ns that is \
             bound to it."
        );
    }

    #[test]
    fn only_one_pods_repeats_of_one_request_add_up() {
        let denied = |id, pod, name| event(id, pod, "watch", name, "forbid");
        assert_eq!(outcome([1, 1, 2, 2].map(|id| denied(id, "a", ""))), Warned);
        assert_eq!(
            outcome([(1, "a"), (2, "b"), (3, "c")].map(|(id, pod)| denied(id, pod, ""))),
            Warned
        );
        assert_eq!(
            outcome([(1, "x"), (2, "y"), (3, "z")].map(|(id, name)| denied(id, "a", name))),
            Warned
        );
    }

    #[test]
    fn leave_for_one_name_is_none_for_another_unless_it_creates() {
        let with_other_name_allowed = |verb| {
            let denials = (0..3).map(|id| event(id, "a", verb, "", "forbid"));
            outcome(denials.chain([event(3, "a", verb, "x", "allow")]))
        };
        assert_eq!(with_other_name_allowed("get"), Failed);
        assert_eq!(with_other_name_allowed("create"), Passed);
    }

    proptest! {
        #[test]
        fn a_request_fails_just_if_it_is_denied_again_and_again_and_never_allowed(
            allowed in prop::collection::vec(prop::bool::weighted(0.2), 1..8),
        ) {
            let events = allowed.iter().enumerate().map(|(id, is_allowed)| {
                event(id, "a", "list", "", if *is_allowed { "allow" } else { "forbid" })
            });
            let expected = match (allowed.contains(&true), allowed.len()) {
                (true, _) => Passed,
                (false, ..=2) => Warned,
                (false, _) => Failed,
            };
            prop_assert_eq!(outcome(events), expected);
        }
    }
}
