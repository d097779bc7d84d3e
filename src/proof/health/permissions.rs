//! What the API server denied to the release's service accounts. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use crate::proof::cluster::audit_log::{AuditEvent, Decision, ObjectRef};
use crate::report::Judgement;
use crate::text::{count, list};

/// A program may well ask twice whether it is allowed something that it can do without.
const AGAIN_AND_AGAIN: usize = 3;
const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// What the API server says of a role or a binding that grants more than its writer has.
const NOT_HELD: &str = "RBAC permissions not currently held:";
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

/// All that a rule can allow, but for the object's name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    user: String,
    subject: Subject,
    verb: String,
}

#[derive(Default)]
struct Answers {
    allowed_names: HashSet<String>,
    /// By id, since a watch is logged twice.
    denials: HashMap<String, Denial>,
    /// The rights that it tried to hand on without having them.
    not_held: Option<String>,
}

struct Denial {
    pod: Vec<String>,
    name: String,
}

/// The verbs that one user lacks on one subject.
#[derive(Default)]
struct Lack {
    verbs: BTreeSet<String>,
    /// Of one request from one pod.
    most_denials: usize,
    not_held: Option<String>,
}

/// `events` are the release's own.
pub fn judge_permissions(events: impl Iterator<Item = AuditEvent>) -> Vec<Judgement> {
    let answers = answers(events);
    if answers.is_empty() {
        return vec![Judgement::skipped(
            "the release made no request of the API server",
        )];
    }
    let requests = count(answers.len(), "distinct request");
    let mut lacks: BTreeMap<(String, Subject), Lack> = BTreeMap::new();
    for (request, answers) in answers {
        if let Some(denials) = answers.most_denials() {
            let lack = lacks.entry((request.user, request.subject)).or_default();
            lack.verbs.insert(request.verb);
            lack.most_denials = lack.most_denials.max(denials);
            lack.not_held = lack.not_held.take().or(answers.not_held);
        }
    }
    if lacks.is_empty() {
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
        let mut name = subject.take_name();
        let not_held = event.response_status.message.split_once(NOT_HELD);
        // A new object's name is in the body, which is read only if the verb is allowed.
        let is_unnamed = event.verb == "create" && not_held.is_none();
        let request = Request {
            user: event.user.username,
            subject,
            verb: event.verb,
        };
        let answers = all.entry(request).or_default();
        if decision == Decision::Allow && not_held.is_none() {
            answers.allowed_names.extend(is_unnamed.then(String::new));
            answers.allowed_names.insert(name);
            continue;
        }
        if is_unnamed {
            name.clear();
        }
        let pod = event.user.extra.pod_uid;
        answers.denials.insert(event.id, Denial { pod, name });
        if let Some((_, rights)) = not_held {
            answers.not_held = Some(rights.split_whitespace().join(" "));
        }
    }
    all
}

impl Answers {
    /// To one pod, of what was never allowed. `None` if there was no such denial.
    fn most_denials(&self) -> Option<usize> {
        let standing = self
            .denials
            .values()
            .filter(|it| !self.allowed_names.contains(&it.name));
        // Where some names are allowed, each is a request of its own.
        let goes_by_name = !self.allowed_names.is_empty();
        let counts = standing.counts_by(|it| (&it.pod, goes_by_name.then_some(&it.name)));
        counts.into_values().max()
    }
}

impl Subject {
    fn take_name(&mut self) -> String {
        match self {
            Self::Object(object) => std::mem::take(&mut object.name),
            Self::Path(_) => String::new(),
        }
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
        let remedy = match &self.not_held {
            Some(rights) => format!(
                "It may grant only what it has. Add {rights} to {role} that is bound to it."
            ),
            None => format!("Add {{{rule}, verbs: [{verbs}]}} to {role} that is bound to it."),
        };
        Judgement::failed_if(self.most_denials >= AGAIN_AND_AGAIN, message)
            .contrast("allowed", found)
            .remedy(remedy)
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
    }

    #[test]
    fn names_add_up_unless_the_role_goes_by_name() {
        let denials = || {
            [(1, "x"), (2, "y"), (3, "z")]
                .map(|(id, name)| event(id, "a", "delete", name, "forbid"))
        };
        assert_eq!(outcome(denials()), Failed);
        let allowed = event(4, "a", "delete", "own", "allow");
        assert_eq!(outcome(denials().into_iter().chain([allowed])), Warned);
    }

    #[test]
    fn to_grant_what_it_does_not_hold_is_a_denial() {
        let refused = (0..3).map(|id| {
            let mut event = event(id, "a", "create", "operand", "allow");
            event.response_status.message =
                format!("is attempting to grant {NOT_HELD}\n{{Verbs:[get]}}");
            event
        });
        let other_role = event(3, "a", "create", "other", "allow");
        let failure = judge_permissions(refused.chain([other_role])).remove(0);
        assert_eq!(failure.outcome, Failed);
        assert!(failure.remedy.unwrap().contains("Add {Verbs:[get]} to"));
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
