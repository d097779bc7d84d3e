//! Whose fault it is that helm failed. It has one exit status for every failure, so its words are
//! read.

use serde_json::Value;

use crate::fault::Fault;
use crate::proof::cluster::object::{name, text};

/// What helm says when the cluster, or what is missing from the set-up, is the trouble.
const NOT_THE_CHARTS_FAULT: [&str; 8] = [
    "no matches for kind",
    "cluster unreachable",
    "connection refused",
    "execution error at",
    "cannot re-use a name",
    "cannot reuse a name",
    "cannot be imported",
    "is forbidden",
];

pub fn blame(complaint: String) -> Fault {
    if NOT_THE_CHARTS_FAULT
        .iter()
        .any(|words| complaint.contains(words))
    {
        Fault::unknown(complaint)
            .remedy("Give the scenario the set-up and the values that the chart needs.")
    } else {
        Fault::broken(complaint)
    }
}

/// `crds` are the new chart's, from `crds/`. A first installation would have made them.
pub fn blame_for_upgrade(complaint: String, crds: &[Value]) -> Fault {
    let is_missed = |crd: &&Value| {
        let kind = text(&crd["spec"]["names"]["kind"]);
        complaint.contains(&format!("no matches for kind \"{kind}\""))
    };
    if let Some(crd) = crds.iter().find(is_missed) {
        let crd = name(crd);
        return Fault::broken(complaint).remedy(format!(
            "helm upgrade leaves crds/ alone. Make {crd} a template, or if users are told to \
             apply it first, do so under `beforeUpgrade` in a scenario."
        ));
    }
    if complaint.contains("cannot be imported") && complaint.contains("CustomResourceDefinition") {
        return Fault::broken(complaint)
            .remedy("helm cannot take over a CRD that came from crds/.");
    }
    blame(complaint)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fault::Blame;

    #[test]
    fn a_missing_kind_breaks_an_upgrade_only_if_the_chart_ships_its_crd() {
        let crds = [json!({"spec": {"names": {"kind": "Own"}}})];
        let blame =
            |kind: &str| blame_for_upgrade(format!("no matches for kind \"{kind}\""), &crds).blame;
        assert_eq!(
            (blame("Own"), blame("Other")),
            (Blame::Broken, Blame::Unknown)
        );
    }
}
