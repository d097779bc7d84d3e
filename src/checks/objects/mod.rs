//! A cluster will take the rendered objects, and they will fit together.

mod judges;
pub mod placed;
mod scope;

use super::record::{Check, Run};
use crate::check_id::CheckId;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::ObjectsApi,
        title: "The cluster serves each object's API version and kind",
        about: "That is the cluster of `--kube-version` or `chart.kubeVersion`, with the CRDs that \
                the release ships. A group that is neither Kubernetes' nor the release's is the \
                cluster's to supply.",
        blind: "An API that is too new for an older cluster, or that is off by default. A removed \
                API that the template first asks the cluster for, since `helm template` always \
                says yes: that is listed as not verified.",
        gap: None,
        run: Run::Once(judges::api),
    },
    Check {
        id: CheckId::ObjectsSchema,
        title: "Each object has only the fields of its kind, with the right types",
        about: "Built-in kinds go by the schemas of Kubernetes 1.34, and for a newer cluster an \
                unknown field only warns. Custom objects go by the release's CRDs, with their \
                required fields, enums, bounds and patterns. A null is as good as no field. \
                A required field that a chart leaves blank, for its users to give, only warns.",
        blind: "Most rules for the values of built-in kinds, such as required fields and the \
                length of a name. Fields that are too new for an older cluster. A CRD's CEL rules \
                and formats, patterns that only Go reads, such as those with `\\p`, and what \
                admission webhooks add or refuse. A null in a custom object that server-side \
                apply refuses, as in an install with Helm 4.",
        gap: None,
        run: Run::Once(judges::schema),
    },
    Check {
        id: CheckId::ObjectsKeys,
        title: "No key is written twice",
        about: "A second `kind` means a missing `---`, which loses an object, and fails. Any other \
                warns: Helm keeps the last value, and kustomize and Flux refuse the file.",
        blind: "Keys inside a string, such as a file in a ConfigMap. Past the first 100 of an \
                 object, repeats below its top level.",
        gap: None,
        run: Run::Once(judges::keys),
    },
    Check {
        id: CheckId::ObjectsReferences,
        title: "A workload's selector, mounts and probes refer to what it has",
        about: "The selector matches the pod template, each mount has a volume or a claim \
                template, and a port that a probe names is one of its container's. A port's \
                number needs no declaration.",
        blind: "Pods inside custom objects, Services' selectors and ports, and volumes that a \
                webhook adds.",
        gap: None,
        run: Run::Once(judges::references),
    },
    Check {
        id: CheckId::ObjectsHooks,
        title: "A pre-install hook needs nothing that the chart makes later",
        about: "Helm waits for such a Job or Pod, which waits for its account, Secrets, ConfigMaps \
                and claims. Hooks go by weight, and then by name. What the chart does not make \
                comes from elsewhere, and what is optional is not needed.",
        blind: "What the hook's program needs once it runs, such as a role.",
        gap: None,
        run: Run::Once(judges::hooks),
    },
    Check {
        id: CheckId::ObjectsRoles,
        title: "Each binding names a role that is in the release or built in",
        about: "It only warns, since the cluster may supply the role.",
        blind: "Whether a role grants what the program needs, and any name under `system:`.",
        gap: None,
        run: Run::Once(judges::roles),
    },
];
