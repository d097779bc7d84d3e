//! What a proof confirmed, as labelled lines for each format to lay out. None is inert yet.

use super::readback::Line;
use crate::report::{BaselineRecord, Cluster, Given, Outcome, ProofRecord, Verdict};
use crate::text::{count, list, list_some};

const MOST_NAMED: usize = 6;

/// A label and a text.
type Row = (&'static str, String);

/// How it went, and then a line for each further fact.
pub fn proof_lines(proof: &ProofRecord) -> Vec<Line> {
    let mut rows = vec![("proof", headline(proof))];
    rows.extend(proof.baseline.iter().map(|it| ("baseline", baseline(it))));
    rows.extend(standing(proof));
    rows.extend(credentials(proof).map(|text| ("credentials", text)));
    rows.extend(clean_up(proof));
    rows.extend(folders(proof));
    let line = |(label, text)| Line::new(label, text);
    rows.into_iter().map(line).collect()
}

/// Such as "recovery: failed on linux/amd64, 2 of 5 steps".
fn headline(proof: &ProofRecord) -> String {
    let outcome = match proof.verdict {
        Verdict::Accepted => "passed",
        Verdict::Rejected => "failed",
        Verdict::Incomplete if proof.platform.is_none() => "did not run",
        Verdict::Incomplete => "did not finish",
    };
    let mut headline = format!("{}: {outcome}", proof.scenario);
    if let Some(platform) = &proof.platform {
        headline += &format!(" on {platform}");
    }
    if proof.in_container {
        headline += ", in a container";
    }
    if let Some(previous) = &proof.upgraded_from {
        headline += &format!(", as an upgrade from {}", previous.release);
    }
    if proof.total_steps > 0 {
        let steps = proof.steps.iter();
        let passed = steps.filter(|step| step.outcome == Outcome::Passed).count();
        headline += &format!(", {passed} of {}", count(proof.total_steps, "step"));
    }
    if let Some(seconds) = proof.watched_seconds {
        headline += &format!(", watched for {seconds:.0} s");
    }
    headline
}

fn baseline(baseline: &BaselineRecord) -> String {
    let release = &baseline.release;
    match &baseline.failed_at {
        Some(step) => format!("{release} failed at step {}, {}", step.number, step.name),
        None => format!("{release} was not seen to fail at an assertion"),
    }
}

/// What it is evidence of.
fn standing(proof: &ProofRecord) -> Vec<Row> {
    let mut rows = Vec::new();
    if !proof.only_inspected.is_empty() {
        let platforms = list(&proof.only_inspected);
        rows.push(("not run", format!("{platforms}, only inspected")));
    }
    if !proof.authoritative {
        let reasons = proof.not_authoritative_because.join("; ");
        rows.push(("evidence", format!("not authoritative: {reasons}")));
        rows.extend(proof.image_id.clone().map(|id| ("image ID", id)));
    }
    rows.extend(proof.git_tree.clone().map(|tree| ("git tree", tree)));
    rows
}

fn credentials(proof: &ProofRecord) -> Option<String> {
    let Some(Given {
        settings,
        sensitive,
    }) = &proof.given
    else {
        let ran_in_users_cluster = proof.platform.is_some() && is_in_users_cluster(proof);
        return ran_in_users_cluster.then(|| "it ran with your kubeconfig and variables".into());
    };
    Some(if !sensitive.is_empty() {
        let all = list_some(&[&sensitive[..], settings].concat(), MOST_NAMED);
        format!("only what is in {all}")
    } else if !settings.is_empty() {
        format!("none passed, unless in {}", settings.join(" or "))
    } else {
        "none passed".into()
    })
}

fn is_in_users_cluster(proof: &ProofRecord) -> bool {
    !proof.in_container && !proof.cluster.own
}

fn clean_up(proof: &ProofRecord) -> Vec<Row> {
    let mut rows = Vec::new();
    if !proof.left_after_uninstall.is_empty() {
        let left = list_some(&proof.left_after_uninstall, MOST_NAMED);
        rows.push(("uninstall", format!("left {left}")));
    }
    for object in &proof.changed_objects {
        rows.push(("changed", format!("{object}, which was there before")));
    }
    rows.extend(removed(proof).map(|what| ("clean-up", format!("removed {what}"))));
    rows
}

fn removed(proof: &ProofRecord) -> Option<String> {
    if proof.in_container {
        return proof.cleaned_up.then(|| "its containers and images".into());
    }
    if is_in_users_cluster(proof) {
        let name = &proof.cluster.name;
        return proof
            .cleaned_up
            .then(|| format!("what it created in {name}"));
    }
    let of_baseline = proof.baseline.as_ref().map(|baseline| &baseline.cluster);
    let clusters = [&proof.cluster].into_iter().chain(of_baseline);
    let removed: Vec<&Cluster> = clusters.filter(|cluster| cluster.removed).collect();
    match removed[..] {
        [] => None,
        [Cluster { name, .. }] => Some(format!("the cluster {name} and its kubeconfig")),
        _ => Some("both clusters and their kubeconfigs".into()),
    }
}

/// All that was written and is still there.
fn folders(proof: &ProofRecord) -> Vec<Row> {
    let way_in = |cluster: &Cluster| {
        let path = cluster.kubeconfig.as_ref()?;
        Some(format!(
            "kubectl --kubeconfig {path} get pods --all-namespaces"
        ))
    };
    let diagnostics = proof.diagnostics.as_ref();
    let baseline = proof.baseline.as_ref();
    let all = [
        ("kept", way_in(&proof.cluster)),
        ("logs", diagnostics.and_then(|it| it.folder.clone())),
        ("baseline kept", baseline.and_then(|it| way_in(&it.cluster))),
        ("baseline logs", baseline.and_then(|it| it.folder.clone())),
    ];
    let row = |(label, place): (_, Option<String>)| Some((label, place?));
    all.into_iter().filter_map(row).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Of a proof that ran and is evidence, with these fields.
    fn lines(mut proof: Value) -> Vec<String> {
        proof["scenario"] = "it".into();
        proof["platform"] = "linux/amd64".into();
        proof["authoritative"] = true.into();
        let rows = proof_lines(&serde_json::from_value(proof).unwrap());
        let line = |Line { label, text, .. }| format!("{label}: {text}");
        rows.into_iter().map(line).collect()
    }

    #[test]
    fn steps_are_counted_out_of_the_scenarios_total() {
        let step = |outcome| json!({"name": "a", "outcome": outcome, "seconds": 0});
        let steps = ["passed", "failed", "skipped"].map(step);
        let proof = json!({"verdict": "rejected", "steps": steps, "totalSteps": 22});
        assert_eq!(
            lines(proof)[0],
            "proof: it: failed on linux/amd64, 1 of 22 steps"
        );
    }

    #[test]
    fn a_baseline_is_told_with_its_step_and_all_that_it_left() {
        let proof = json!({
            "verdict": "accepted",
            "given": {},
            "cluster": {"name": "a", "own": true, "removed": true},
            "baseline": {
                "release": "app:1.3.0",
                "failedAt": {"number": 15, "name": "it comes back"},
                "cluster": {"name": "b", "own": true, "kubeconfig": "b/kubeconfig"},
                "folder": "out/b",
            },
        });
        assert_eq!(
            lines(proof)[1..],
            [
                "baseline: app:1.3.0 failed at step 15, it comes back",
                "credentials: none passed",
                "clean-up: removed the cluster a and its kubeconfig",
                "baseline kept: kubectl --kubeconfig b/kubeconfig get pods --all-namespaces",
                "baseline logs: out/b",
            ]
        );
    }

    #[test]
    fn the_absence_of_credentials_is_claimed_only_as_far_as_it_is_known() {
        let given = |given| lines(json!({"inContainer": true, "given": given})).remove(1);
        assert_eq!(
            given(json!({"settings": ["the arguments"]})),
            "credentials: none passed, unless in the arguments"
        );
        assert_eq!(
            given(json!({"settings": ["the arguments"], "sensitive": ["the variable A"]})),
            "credentials: only what is in the variable A, the arguments"
        );
        assert_eq!(
            lines(json!({"cluster": {"name": "staging"}, "cleanedUp": true}))[1..],
            [
                "credentials: it ran with your kubeconfig and variables",
                "clean-up: removed what it created in staging"
            ]
        );
    }
}
