//! The records of checks that `prove`, `promote` and the policy itself carry out.

use super::record::{Check, Run};
use crate::check_id::CheckId;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::PolicyWaivers,
        title: "Each waiver is in date and in use",
        about: "Warns of a waiver that has expired, which then waives nothing, and of one that \
                matched no result of a check that applied.",
        blind: "Whether its reason still holds.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofCluster,
        title: "A cluster came up, and took the image and the set-up",
        about: "Never fails: no Docker, no kind, a cluster that will not start, or a set-up \
                step that does not apply is unknown.",
        blind: "How the release behaves on other Kubernetes versions or on several nodes.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofOverwrite,
        title: "Nothing in an existing cluster is in the way",
        about: "Never fails. Before the first write, each object that the set-up, the release or \
                a step would apply is looked up. One that is there makes the proof unknown, \
                unless `--overwrite` is given.",
        blind: "What a `run` step writes, and what the release's own programs do to the \
                cluster.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofInstall,
        title: "The release installs",
        about: "The very chart or manifests that were verified are applied to the cluster.",
        blind: "The chart's own values, where the proof overrides them.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofUpgrade,
        title: "The previous release can be upgraded to it",
        about: "With `--upgrade`, the previous release is installed from its own package and \
                upgraded as `helm upgrade` does it, so with the old `crds/`. A previous release \
                that does not work is unknown.",
        blind: "Upgrades from any other release, and fields that a new CRD prunes from users' \
                objects.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofReady,
        title: "The workloads become ready",
        about: "Every Deployment, StatefulSet, DaemonSet, Job and Pod that was installed, and one \
                Job from each CronJob. It fails at once on a state that cannot recover. An image \
                that is still being pulled, or a Job that is still at work, is unknown.",
        blind: "More than the workloads' own probes can tell.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofImage,
        title: "The running containers are the verified image",
        about: "The image that the kubelet reports for each container is compared by digest, \
                for companions too. The main image must run in at least one.",
        blind: "Platforms other than the node's.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofRestarts,
        title: "No container restarts",
        about: "Pods are watched from before the installation, through a settling time, to the \
                end of the run.",
        blind: "A crash that would come after the run.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofLogs,
        title: "No container keeps failing to watch the API",
        about: "Warns if the last minute of a log repeats an error such as `no matches for \
                kind`. A controller that lacks a CRD is ready all the same, and exits minutes \
                later.",
        blind: "Errors in other words than those of client-go and controller-runtime.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofPermissions,
        title: "The release is allowed what it asks of the API server",
        about: "Read from the audit log of relproof's own cluster. A request of one of the \
                release's service accounts that was never allowed fails if one pod was denied it \
                three times, and otherwise warns.",
        blind: "Requests that the release did not make during the proof, and an existing \
                cluster.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofScenario,
        title: "Each step of the scenario holds",
        about: "Assertions run on watches, so that every stored state is seen. A watch with a \
                gap makes the step unknown, and so does an assertion that could not have failed.",
        blind: "States that the controller never stored.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofHelmTest,
        title: "The chart's own tests pass",
        about: "With `--helm-test`. A chart that has none is unknown.",
        blind: "More than those tests look at.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofRollback,
        title: "The upgrade can be rolled back",
        about: "The previous release must become ready again, and then take the upgrade once \
                more. A scenario can leave this out.",
        blind: "How it behaves then, since no step is run.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofUninstall,
        title: "The upgraded release can be uninstalled",
        about: "It lists what is left, and warns of what cannot be deleted and of a webhook or \
                an APIService that nothing answers.",
        blind: "Whatever the release has made outside the cluster.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofContainer,
        title: "An image with nothing to install runs",
        about: "In Docker, with no network, its program stays up or exits with 0, and any health \
                check turns healthy. If not, it fails where the previous release works, and is \
                otherwise unknown.",
        blind: "What goes wrong only with a network, or under load. Companions are not run.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofCommands,
        title: "The policy's commands succeed in the image",
        about: "Each of `proofs.commands` exits with 0 in a container of the main image, and \
                prints what it must.",
        blind: "Platforms other than this machine's.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofBaseline,
        title: "The scenario fails on the previous release",
        about: "With `--baseline`, the earlier release must fail at an assertion, which shows \
                that the scenario can detect the bug.",
        blind: "Whether it failed for the reason that the fix addresses. Read the step that it \
                names.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::ProofCleanup,
        title: "What the proof created is gone",
        about: "The cluster and its kubeconfig, the containers and their images, or in an \
                existing cluster the objects that relproof made.",
        blind: "What a `run` step created by itself, and what a chart tells helm to keep.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::PromoteEvidence,
        title: "The required proofs are in evidence",
        about: "A report counts only if its proof is authoritative, of these very digests, with \
                the same policy, values and scenario. Missing evidence is unknown, and a failed \
                proof fails.",
        blind: "Who wrote a report, unless the policy requires it to be signed.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::PromoteTarget,
        title: "Each target tag may be written",
        about: "A release's tag and a released chart are never repointed, and no tag is given \
                an image of another version. A floating tag does not move back to an older \
                version without `--allow-rollback`. A tag is absent only on the registry's own \
                word.",
        blind: "A push by someone else between the last look-up and the write, as registries \
                have no conditional write.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::PromoteCopy,
        title: "The release arrived, and each tag reads back",
        about: "Blobs and manifests are copied by digest, with signatures and referrers. Tags \
                are written once all the images and the chart have arrived, and the chart's last.",
        blind: "Caches and mirrors in front of the registry.",
        gap: None,
        run: Run::Elsewhere,
    },
    Check {
        id: CheckId::CommandInput,
        title: "The policy, scenario and options can be used",
        about: "Appears only as unknown, so that a report exists even when nothing could be \
                checked.",
        blind: "A command line that does not parse, which gives no report.",
        gap: None,
        run: Run::Elsewhere,
    },
];
