//! The records of checks that `prove`, `promote` and the policy itself carry out.

use super::Check;
use crate::check_id::CheckId;

const fn record(
    id: CheckId,
    title: &'static str,
    about: &'static str,
    blind: &'static str,
) -> Check {
    Check {
        id,
        title,
        about,
        blind,
        gap: "",
        run: None,
    }
}

pub const ADJUSTABLE: &[Check] = &[record(
    CheckId::PolicyWaivers,
    "Each waiver is in date and in use",
    "Warns of a waiver that has expired, which then waives nothing, and of one that matched no result.",
    "Whether its reason still holds.",
)];

/// These decide whether a proof or a promotion happened at all, so no policy adjusts them.
pub const FIXED: &[Check] = &[
    record(
        CheckId::ProofCluster,
        "A cluster came up, and took the image and the set-up",
        "Never fails: no Docker, no kind, a cluster that will not start, or a set-up step that does not apply is unknown.",
        "How the release behaves on other Kubernetes versions or on several nodes.",
    ),
    record(
        CheckId::ProofInstall,
        "The release installs",
        "The very chart or manifests that were verified are applied to the cluster.",
        "Upgrades from an earlier release.",
    ),
    record(
        CheckId::ProofReady,
        "The workloads become ready",
        "Every Deployment, StatefulSet, DaemonSet, Job and Pod that was installed. It fails at once on a state that \
         cannot recover.",
        "More than the workloads' own probes can tell.",
    ),
    record(
        CheckId::ProofImage,
        "The running containers are the verified image",
        "The image that the kubelet reports for each container is compared by digest, and at least one must run.",
        "Platforms other than the node's.",
    ),
    record(
        CheckId::ProofRestarts,
        "No container restarts",
        "Pods are watched from before the installation, through a settling time, to the end of the run.",
        "A crash that would come after the run.",
    ),
    record(
        CheckId::ProofScenario,
        "Each step of the scenario holds",
        "Assertions run on watches, so that every stored state is seen. A watch with a gap makes the step unknown.",
        "States that the controller never stored.",
    ),
    record(
        CheckId::ProofBaseline,
        "The scenario fails on the previous release",
        "With `--baseline`, the earlier release must fail at an assertion, which shows that the scenario can detect the bug.",
        "Whether it failed for the reason that the fix addresses. Read the step that it names.",
    ),
    record(
        CheckId::ProofCleanup,
        "What the proof created is gone",
        "The cluster and its kubeconfig, or in an existing cluster the objects that relproof made.",
        "What a `run` step created by itself.",
    ),
    record(
        CheckId::PromoteEvidence,
        "The required proofs are in evidence",
        "A report counts only if its proof is authoritative, of these very digests, with the same policy, values and \
         scenario. Missing evidence is unknown, and a failed proof fails.",
        "Who wrote a report, unless the policy requires it to be signed.",
    ),
    record(
        CheckId::PromoteTarget,
        "Each target tag may be written",
        "A version tag is never repointed, nor given an image of another version. A floating tag does not move back to \
         an older version without `--allow-rollback`. A failed look-up is unknown, never absent.",
        "A push by someone else between the last look-up and the write, as registries have no conditional write.",
    ),
    record(
        CheckId::PromoteCopy,
        "The release arrived, and each tag reads back",
        "Blobs and manifests are copied by digest, with signatures and referrers. Tags are written last.",
        "Caches and mirrors in front of the registry.",
    ),
    record(
        CheckId::CommandInput,
        "The policy, scenario and options can be used",
        "Appears only as unknown, so that a report exists even when nothing could be checked.",
        "A command line that does not parse, which gives no report.",
    ),
];
