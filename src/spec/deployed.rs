//! The images that join a release because its packages deploy them.

use super::image::{ImageSpec, Role, required_platforms};
use super::options::Purpose;
use super::resolve::{RenderDepth, Spec};
use super::target::Target;
use crate::oci::{Name, Platform, Reference, Source};
use crate::version::is_floating_word;

/// One digest in one repository, as the packages name it.
pub struct DeployedImage {
    /// At least one.
    pub references: Vec<Reference>,
    pub is_only_for_tests: bool,
}

impl Spec {
    /// Whether an image that the packages name is taken for a companion that nobody declared.
    pub fn takes_for_companion(&self, reference: &Reference) -> bool {
        let is_finding = self.render_depth == RenderDepth::AllImages
            || self.options.purpose == Purpose::Describe;
        let (Some(main), Some(tag)) = (self.main_image(), &reference.tag) else {
            return false;
        };
        let is_declared = self
            .images
            .iter()
            .any(|image| image.role.is_declared() && image.is_own(&reference.name));
        if !is_finding || is_declared || self.lists_companions() {
            return false;
        }
        let is_beside = |own: &Name| self.is_beside(own, &reference.name, tag);
        self.targets.iter().any(|target| is_own_tag(target, tag))
            && main.own_names().iter().any(is_beside)
    }

    fn is_beside(&self, own: &Name, other: &Name, tag: &str) -> bool {
        let has_same_owner = own.owner() == other.owner();
        let has_same_registry = own.registry == other.registry;
        match self.options.purpose {
            // A drafted policy has its companions promoted, so they must be the project's own. It
            // is also read before it is used, and a project may have two registries.
            Purpose::Describe => has_same_owner && (has_same_registry || own.owner().is_some()),
            // Everyone has a `latest`, and Docker's official images are nobody's companions.
            _ if is_floating_word(tag) || other.is_official() => {
                has_same_registry && has_same_owner
            }
            _ => has_same_registry,
        }
    }

    #[must_use]
    pub fn with_deployed(mut self, deployed: Vec<DeployedImage>) -> Self {
        let role = if self.main_image().is_some() {
            Role::Found
        } else {
            Role::Deployed
        };
        for image in deployed {
            self.images.push(self.deployed(role, image));
        }
        self
    }

    fn deployed(&self, role: Role, deployed: DeployedImage) -> ImageSpec {
        let first = &deployed.references[0];
        // A runtime goes by the digest, whatever the tag beside it holds.
        let source = first
            .digest
            .as_ref()
            .map_or_else(|| first.clone(), |digest| first.name.at(digest));
        let mut image = ImageSpec::new(role, Source::Registry(source));
        let policy = &self.policy;
        let mut companions = policy.companions().iter();
        if policy.names.contains(&first.name) {
            image.published_names = policy.names.clone();
            image.executables = policy.executables.clone();
            image.labels = policy.labels.clone();
        } else if let Some(listed) = companions.find(|listed| listed.names.contains(&first.name)) {
            image.published_names = listed.names.clone();
            image.executables = listed.executables.clone();
            image.labels = listed.labels.as_ref().unwrap_or(&policy.labels).clone();
        }
        image.aliases = deployed.references;
        image.is_only_for_tests = deployed.is_only_for_tests;
        image
    }

    /// As the policy and the options give them.
    pub fn required_platforms(&self) -> Vec<Platform> {
        required_platforms(&self.policy, &self.options)
    }
}

fn is_own_tag(target: &Target, tag: &str) -> bool {
    let spells_version = target
        .version
        .as_ref()
        .is_some_and(|claim| claim.value.is_named_by(tag));
    spells_version || target.tag.as_deref() == Some(tag)
}
