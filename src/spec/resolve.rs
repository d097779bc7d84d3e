//! The whole spec, and how it is resolved.

use std::path::PathBuf;

use super::claim::Origin;
use super::companions;
use super::image::{ImageSpec, Role};
use super::options::{Options, Purpose};
use super::target::Target;
use super::version::VersionClues;
use crate::check_id::CheckId;
use crate::fault::{Fault, Result};
use crate::oci::{Name, Source};
use crate::policy::{Levels, Policies, Policy, PolicyFile, Proofs, RequiredSignature};
use crate::version::{TagShape, Version};

/// All that a release is held to.
#[derive(Debug, Clone)]
pub struct Spec {
    /// The main image first, unless only packages are verified.
    pub images: Vec<ImageSpec>,
    /// In the order given. There is at least one.
    pub targets: Vec<Target>,
    /// An earlier release, on which each scenario must fail.
    pub baseline: Option<Box<Spec>>,
    pub signatures: Vec<RequiredSignature>,
    /// The image and the chart must be readable with no credentials.
    pub must_be_public: bool,
    pub render_depth: RenderDepth,
    /// Policies that were found, where none of them names this image.
    pub passed_over: Vec<PathBuf>,
    pub options: Options,
    pub(super) policy: Policy,
}

/// How much of a chart or a bundle some check needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RenderDepth {
    Nothing,
    /// Its manifests, and what they say of the release's own images.
    OwnImages,
    AllImages,
}

impl Spec {
    /// The final name chooses the policy. The present one does so only if no policy knows that.
    pub fn resolve(source: &Source, policies: &Policies, options: Options) -> Result<Self> {
        let final_name = options.final_names.first().map(|reference| &reference.name);
        let policy = match policies.for_image(final_name)? {
            Some(policy) => Some(policy),
            None => policies.for_image(source.name().as_ref())?,
        };
        Self::among(policy, policies, Some(source), options)
    }

    /// For packages alone, whose images are whichever they deploy.
    pub fn of_packages(policies: &Policies, options: Options) -> Result<Self> {
        let policy = policies.for_packages()?;
        let is_given =
            options.chart.is_some() || options.bundle.is_some() || !options.manifests.is_empty();
        // An image that was left out by mistake must not turn into a verdict on some other release.
        let has_image = policy.is_some_and(|policy| !policy.names.is_empty());
        let spec = Self::among(policy, policies, None, options)?;
        if has_image && !is_given {
            return Err(Fault::unknown(
                "the policy is for the releases of an image, and none is named",
            )
            .remedy("Name an image, or give --chart to verify that alone."));
        }
        if !spec.first_target().has_package() {
            return Err(Fault::unknown("there is nothing to verify")
                .remedy("Name an image, or give --chart, --kustomize or --manifests."));
        }
        Ok(spec)
    }

    fn among(
        chosen: Option<&Policy>,
        policies: &Policies,
        source: Option<&Source>,
        options: Options,
    ) -> Result<Self> {
        let mut spec = Self::new(chosen.cloned().unwrap_or_default(), source, options)?;
        if chosen.is_none() {
            let files = policies
                .all()
                .iter()
                .filter_map(|policy| policy.file.as_ref());
            spec.passed_over = files.map(|file| file.path.clone()).collect();
        }
        Ok(spec)
    }

    pub fn under(policy: Policy, source: &Source, options: Options) -> Result<Self> {
        Self::new(policy, Some(source), options)
    }

    fn new(policy: Policy, source: Option<&Source>, options: Options) -> Result<Self> {
        let images = source.map(|source| companions::images(source, &policy, &options));
        let is_asked =
            |check: CheckId| options.purpose != Purpose::Run && !policy.levels.is_off(check);
        let spec = Self {
            images: images.transpose()?.unwrap_or_default(),
            targets: targets(source, None, &policy, &options),
            baseline: None,
            signatures: if is_asked(CheckId::TrustSignature) {
                policy.signatures.clone()
            } else {
                Vec::new()
            },
            must_be_public: policy.is_public && is_asked(CheckId::TrustPublic),
            render_depth: render_depth(&policy.levels, options.purpose),
            passed_over: Vec::new(),
            options,
            policy,
        };
        spec.check_options_are_used()?;
        spec.check_previous_is_used()?;
        Ok(spec)
    }

    /// Another release under the same policy.
    pub(super) fn for_other_release(&self, source: &Source, options: Options) -> Result<Self> {
        Self::under(self.policy.clone(), source, options)
    }

    /// Whether the version that the image states could change any target. Where it could not, the
    /// chart and the git tag can be read without waiting for the image's labels.
    pub fn depends_on_stated_version(&self) -> bool {
        let has_settled_version =
            |target: &Target| match (&target.version, target.numbered_version()) {
                (Some(claim), Some(_)) if claim.origin == Origin::ExpectVersionOption => true,
                (Some(claim), Some(version)) if matches!(claim.origin, Origin::OwnTag(_)) => {
                    version.is_full_and_plain()
                }
                _ => false,
            };
        self.targets
            .iter()
            .any(|target| !has_settled_version(target) || target.git.depends_on_stated_version())
    }

    /// A tag such as `1.4` may yet turn out to be a release's own, and not a series.
    pub fn has_final_channels(&self) -> bool {
        let mut tags = self
            .targets
            .iter()
            .filter_map(|target| target.tag.as_deref());
        !tags.any(|tag| matches!(TagShape::of(tag), TagShape::Short(_)))
    }

    /// The same spec, for a main image whose label or annotation states this version.
    #[must_use]
    pub fn with_stated_version(&self, stated: Option<&Version>) -> Self {
        let source = self.main_image().map(|main| &main.source);
        Self {
            targets: targets(source, stated, &self.policy, &self.options),
            ..self.clone()
        }
    }

    /// `None` where only packages are verified.
    pub fn main_image(&self) -> Option<&ImageSpec> {
        self.images.first().filter(|image| image.role == Role::Main)
    }

    /// The only target of a command that takes no `--to`.
    pub fn first_target(&self) -> &Target {
        &self.targets[0]
    }

    pub fn policy_file(&self) -> Option<&PolicyFile> {
        self.policy.file.as_ref()
    }

    /// Whether the policy says which the release's other images are.
    pub fn lists_companions(&self) -> bool {
        self.policy.companions.is_some()
    }

    pub fn is_in_policy(&self, name: &Name) -> bool {
        self.policy.all_names().any(|known| known == name)
    }

    pub fn levels(&self) -> &Levels {
        &self.policy.levels
    }

    pub fn proofs(&self) -> &Proofs {
        &self.policy.proofs
    }

    /// The values files and the Dockerfile, which have to exist before anything is read.
    pub fn required_files(&self) -> impl Iterator<Item = &PathBuf> {
        let charts = self
            .targets
            .iter()
            .filter_map(|target| target.chart.rules());
        let values = charts.flat_map(|chart| chart.values.values());
        values
            .flat_map(|set| &set.files)
            .chain(&self.options.dockerfile)
    }

    /// An option that nothing would act on is an error, or it would pass in silence.
    fn check_options_are_used(&self) -> Result<()> {
        let options = &self.options;
        let has_git = self
            .targets
            .iter()
            .any(|target| target.git.repository.is_some());
        let has_chart = self
            .targets
            .iter()
            .any(|target| target.chart.rules().is_some());
        let has_bundle = self
            .targets
            .iter()
            .any(|target| target.bundle.rules().is_some());
        let needs = |option: &str, other: &str| {
            Err(Fault::unknown(format!(
                "{option} needs {other}, or the same in a policy"
            )))
        };
        if options.git_branch.is_some() && !has_git {
            return needs("--git-branch", "--git-repo");
        }
        if options.tested_commit.is_some() && !has_git {
            return needs("--candidate", "--git-repo");
        }
        if !options.companions.is_empty() && self.images.is_empty() {
            return Err(Fault::unknown("--with needs a main image to go with"));
        }
        let has_ci = self.targets.iter().any(|target| target.ci.is_some());
        if options.merge_commit.is_some() && self.images.is_empty() && !has_git && !has_ci {
            return needs("--revision", "an image or --git-repo");
        }
        let mut locations = self.targets.iter().flat_map(Target::package_locations);
        let names_version = locations.any(|location| location.template().depends_on_version());
        if options.version.is_some()
            && self.images.is_empty()
            && !has_chart
            && !has_git
            && !names_version
        {
            return needs("--expect-version", "an image or --chart");
        }
        if !options.values.is_empty() && !has_chart {
            return needs("--values", "--chart");
        }
        let mut charts = self
            .targets
            .iter()
            .filter_map(|target| target.chart.rules());
        let has_classic_chart = charts.any(|chart| chart.location.classic_repository().is_some());
        if options.chart_repository.is_some() && !has_classic_chart {
            return needs("--chart-repo", "--chart NAME[:VERSION]");
        }
        if options.kube_version.is_some() && !self.targets.iter().any(Target::has_package) {
            return needs("--kube-version", "--chart, --kustomize or --manifests");
        }
        if !options.overlays.is_empty() && !has_bundle {
            return needs("--overlay", "--kustomize");
        }
        Ok(())
    }
}

fn targets(
    source: Option<&Source>,
    stated: Option<&Version>,
    policy: &Policy,
    options: &Options,
) -> Vec<Target> {
    let clues = VersionClues::new(options, stated, policy.file.is_some());
    if options.final_names.is_empty() {
        return vec![Target::resolve(None, source, &clues, policy, options)];
    }
    let mut targets: Vec<Target> = Vec::new();
    for name in &options.final_names {
        let is_repeated = targets
            .iter()
            .any(|target| target.final_name.as_ref() == Some(name));
        if !is_repeated {
            targets.push(Target::resolve(Some(name), source, &clues, policy, options));
        }
    }
    targets
}

fn render_depth(levels: &Levels, purpose: Purpose) -> RenderDepth {
    let mut workload_checks = CheckId::all().filter(|check| check.family() == "workload");
    if workload_checks.all(|check| levels.is_off(check)) {
        RenderDepth::Nothing
    } else if purpose == Purpose::Describe || levels.is_off(CheckId::WorkloadOtherImages) {
        RenderDepth::OwnImages
    } else {
        RenderDepth::AllImages
    }
}
