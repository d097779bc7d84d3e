//! The APIs that Kubernetes has removed, by its guide to migrating from deprecated APIs.

use super::version::KubeVersion;

/// Stands for every kind that no earlier row names.
const ANY_KIND: &str = "*";

/// The API version, its kinds, the minor release that first lacks it, and what took its place.
#[rustfmt::skip]
const REMOVED: &[(&str, &str, u32, &str)] = &[
    ("extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"),
    ("extensions/v1beta1", "NetworkPolicy", 16, "networking.k8s.io/v1"),
    ("extensions/v1beta1", "PodSecurityPolicy", 16, ""),
    ("extensions/v1beta1", ANY_KIND, 16, "apps/v1"),
    ("apps/v1beta1", ANY_KIND, 16, "apps/v1"),
    ("apps/v1beta2", ANY_KIND, 16, "apps/v1"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", 22, "admissionregistration.k8s.io/v1"),
    ("apiextensions.k8s.io/v1beta1", ANY_KIND, 22, "apiextensions.k8s.io/v1"),
    ("apiregistration.k8s.io/v1beta1", ANY_KIND, 22, "apiregistration.k8s.io/v1"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", 22, "certificates.k8s.io/v1"),
    ("coordination.k8s.io/v1beta1", "Lease", 22, "coordination.k8s.io/v1"),
    ("networking.k8s.io/v1beta1", "Ingress IngressClass", 22, "networking.k8s.io/v1"),
    ("rbac.authorization.k8s.io/v1beta1", ANY_KIND, 22, "rbac.authorization.k8s.io/v1"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", 22, "scheduling.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", 22, "storage.k8s.io/v1"),
    ("autoscaling/v2beta1", ANY_KIND, 25, "autoscaling/v2"),
    ("batch/v1beta1", ANY_KIND, 25, "batch/v1"),
    ("discovery.k8s.io/v1beta1", ANY_KIND, 25, "discovery.k8s.io/v1"),
    ("events.k8s.io/v1beta1", ANY_KIND, 25, "events.k8s.io/v1"),
    ("node.k8s.io/v1beta1", ANY_KIND, 25, "node.k8s.io/v1"),
    ("policy/v1beta1", "PodSecurityPolicy", 25, ""),
    ("policy/v1beta1", ANY_KIND, 25, "policy/v1"),
    ("autoscaling/v2beta2", ANY_KIND, 26, "autoscaling/v2"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", ANY_KIND, 26, "flowcontrol.apiserver.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", 27, "storage.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", ANY_KIND, 29, "flowcontrol.apiserver.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", ANY_KIND, 32, "flowcontrol.apiserver.k8s.io/v1"),
];

pub struct Removal {
    pub since: KubeVersion,
    /// `None` where the kind itself is gone.
    pub successor: Option<&'static str>,
}

pub fn removal(api_version: &str, kind: &str) -> Option<Removal> {
    let names_kind = |kinds: &str| kinds == ANY_KIND || kinds.split(' ').any(|known| known == kind);
    let &(_, _, minor, successor) = REMOVED
        .iter()
        .find(|(api, kinds, ..)| *api == api_version && names_kind(kinds))?;
    Some(Removal {
        since: KubeVersion { minor },
        successor: Some(successor).filter(|successor| !successor.is_empty()),
    })
}
