//! The rendered chart, bundle or manifests deploy this image, in a way that will start.

mod floating;
mod images;
mod manifests;
mod others;
mod start;

pub use self::manifests::with_manifests;
use super::record::{Check, Run};
use crate::check_id::CheckId;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::WorkloadRender,
        title: "The chart or bundle renders",
        about: "`helm template` runs with the defaults and each named set of values, and \
                `kubectl kustomize` on each overlay. Without the program, or for a chart that \
                needs values which were not given, it is unknown.",
        blind: "Anything that uses `lookup`, and values that no set gives.",
        gap: None,
        run: Run::Once(manifests::render),
    },
    Check {
        id: CheckId::WorkloadImage,
        title: "It deploys the very digest being verified",
        about: "Every container of this image, in any workload, hook or init container, \
                resolves to the digest. The name given with `--as` counts as that digest, and so \
                does the tag under test. Users must be able to pull it by that name: a digest \
                that its repository lacks fails, and so does the staging repository, where a \
                policy says that users pull from elsewhere. Any other repository that the image \
                is not released to warns. A name in an argument or a variable counts too. A stale \
                one there only warns if something else deploys this digest.",
        blind: "Image names in ConfigMaps, and those that a program puts together from parts.",
        gap: None,
        run: Run::PerImage(images::image),
    },
    Check {
        id: CheckId::WorkloadOtherImages,
        title: "Every other image exists and covers the platforms",
        about: "Those are the required platforms, or else the release's own, less any that the \
                pod's node selector or affinity rules out. A `helm test` pod's image only warns, \
                and Istio's placeholder `auto` is no image.",
        blind: "What those images hold, unless they are taken for companions. The others are \
                listed as not inspected, and only their index is read, so a platform that it \
                lists counts even if its manifest has been cleaned away.",
        gap: None,
        run: Run::Once(others::other_images),
    },
    Check {
        id: CheckId::WorkloadFloatingTag,
        title: "A versioned package deploys no floating tag",
        about: "Warns of `latest`, `stable`, `edge` and their like with no digest, and of a series \
                such as `1.4` for one of the release's own images. `helm test` pods are left out.",
        blind: "Another project's series tags, and any tag that moves without looking like it.",
        gap: None,
        run: Run::Once(floating::floating_tags),
    },
    Check {
        id: CheckId::WorkloadStart,
        title: "Each container of this image will start as its pod runs it",
        about: "The start chain is followed for its `command`, exec probes and hooks, under its \
                security context: `runAsNonRoot`, `runAsUser`, groups, and file capabilities that \
                the pod drops. Unlike `docker run`, a pod does not get the group in the image's \
                `USER`, and its capabilities serve any user for the first `execve`. A path that a \
                volume supplies is not missing.",
        blind: "What admission webhooks change, `envFrom`, and what volumes hold.",
        gap: None,
        run: Run::PerImage(start::starts),
    },
];
