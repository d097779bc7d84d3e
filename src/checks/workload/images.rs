//! The manifests deploy the very digest that is verified, by a name that users can pull.

use std::collections::BTreeSet;

use super::manifests::{
    Pulls, malformed_images, names_any_release, pulls_this_image, with_manifests_of,
};
use crate::checks::case::Case;
use crate::fault::Blame;
use crate::oci::Reference;
use crate::release::{PackageKind, Use};
use crate::report::Judgement;
use crate::spec::Role;
use crate::text::list;
use crate::version::same_spelling;

pub fn image(case: &Case) -> Vec<Judgement> {
    with_manifests_of(case, || {
        let uses = case.release.packages.uses();
        let mut judgements = judge_uses(case, &uses);
        // A companion may be a tool or an option, which no rendering deploys.
        if case.image_spec.role != Role::Main {
            return judgements;
        }
        judgements.extend(malformed_images(&case.whole()));
        for kind in [
            PackageKind::Chart,
            PackageKind::Bundle,
            PackageKind::Manifests,
        ] {
            judgements.extend(judge_undeployed(case, &uses, kind));
        }
        judgements
    })
}

/// Each reference once, at the place where it matters most.
fn judge_uses(case: &Case, uses: &[Use]) -> Vec<Judgement> {
    let is_deployed = |used: &Use| !used.is_test && pulls_this_image(used, case);
    let is_also_deployed = uses.iter().any(is_deployed);
    // An argument may name an earlier release on purpose, but not in place of this one.
    let may_be_meant =
        |used: &Use| used.is_argument() && pulls_other_release(used, case) && is_also_deployed;
    let mut seen = BTreeSet::new();
    let mut judgements = Vec::new();
    for used in uses
        .iter()
        .filter(|used| !is_test_of_any_build(used, case) && seen.insert(&used.reference))
    {
        let is_minor = used.is_test || may_be_meant(used);
        judgements
            .extend(judge_reference(case, used).map(|judgement| judgement.only_warn_if(is_minor)));
    }
    judgements
}

fn pulls_other_release(used: &Use, case: &Case) -> bool {
    matches!(Pulls::of(&used.reference, case), Pulls::OtherRelease(_))
}

/// A test pod that asks for `latest` does not claim to run this release.
fn is_test_of_any_build(used: &Use, case: &Case) -> bool {
    used.is_test && pulls_other_release(used, case) && used.has_moving_tag()
}

/// `None` for a reference to another image.
fn judge_reference(case: &Case, used: &Use) -> Option<Judgement> {
    let reference = &used.reference;
    let verified = list(case.image.digest());
    let runs = used.describe();
    Some(match Pulls::of(reference, case) {
        Pulls::OtherImage => return None,
        Pulls::ThisImage => judge_name(case, reference, &runs),
        Pulls::OtherRelease(digest) => {
            Judgement::failed(format!("{runs}, which is not this release"))
                .contrast(verified, digest)
                .remedy(how_to_name_it(case, reference))
        }
        Pulls::Unread(fault) if fault.blame != Blame::Missing => {
            Judgement::of_fault(&fault.clone().about(reference))
        }
        Pulls::Unread(_)
            if reference
                .digest
                .as_ref()
                .is_some_and(|digest| case.image.has_digest(digest)) =>
        {
            let name = &reference.name;
            Judgement::failed(format!(
                "{runs}, but that repository does not hold this digest"
            ))
            .contrast(verified, "no such digest")
            .remedy(format!(
                "Promote the image to {name} too. If that is yet to come, give \
                                 its name there with --as."
            ))
        }
        Pulls::Unread(_) => Judgement::failed(format!("{runs}, which does not exist"))
            .contrast(
                verified,
                if reference.digest.is_some() {
                    "no such digest"
                } else {
                    "no such tag"
                },
            )
            .remedy(how_to_name_it(case, reference)),
    })
}

/// The reference gives the right bytes to relproof now. Users must get them too, and later.
fn judge_name(case: &Case, reference: &Reference, runs: &str) -> Judgement {
    let spec = case.image_spec;
    let for_users = spec.names_for_users();
    let remedy = format!(
        "Have the manifests name {}. If users do pull from {}, list it under `mirrors`.",
        list(for_users.first()),
        reference.name
    );
    if spec.is_staged_in(&reference.name) {
        // Only a policy says for certain where users pull from.
        let is_certain = !spec.published_names.is_empty();
        return Judgement::failed_if(
            is_certain,
            format!("{runs}, the candidate's own name where it is staged"),
        )
        .remedy(remedy);
    }
    if is_candidates_tag(case, reference) {
        return Judgement::warned(format!("{runs}, the candidate's own name")).remedy(
            "Have the manifests name the final tag: a candidate's may be private, moved \
                     or cleaned away.",
        );
    }
    if !for_users.is_empty() && !spec.is_own(&reference.name) {
        return Judgement::warned(format!(
            "{runs}, in a repository that the image is not released to"
        ))
        .remedy(remedy);
    }
    Judgement::passed(format!("{runs}, the verified digest"))
}

fn is_candidates_tag(case: &Case, reference: &Reference) -> bool {
    let spec = case.image_spec;
    let is_source =
        spec.source.name().as_ref() == Some(&reference.name) && spec.source.tag() == reference.tag;
    let stays = spec.final_names.is_empty() || spec.final_names.contains(reference);
    let is_a_version_of_it = reference.tag.as_deref().is_some_and(|tag| {
        let mut claims = case
            .spec
            .targets
            .iter()
            .filter_map(|target| target.version.as_ref());
        claims.any(|claim| same_spelling(tag, claim.value.as_str()))
    });
    is_source && !stays && !is_a_version_of_it
}

fn how_to_name_it(case: &Case, reference: &Reference) -> String {
    let spelt = reference.tag.as_deref().unwrap_or_default();
    let tags: Vec<&str> = case
        .image_spec
        .aliases
        .iter()
        .filter_map(|alias| alias.tag.as_deref())
        .collect();
    if let Some(tag) = tags.iter().find(|tag| same_spelling(tag, spelt))
        && *tag != spelt
    {
        return format!("The tag that exists is {tag}: the manifests spell it {spelt}.");
    }
    if !case.image_spec.final_names.is_empty() {
        return "Have the manifests name the release's version, and give that tag with --as or \
                --to."
            .into();
    }
    match tags.first() {
        Some(tag) => format!(
            "Have the manifests name the tag {tag}. If this is a candidate, give its final name \
             with --as."
        ),
        None => "Have the manifests name this digest, or give the image's name with --as.".into(),
    }
}

/// One set of values may switch the workload off, but some rendering has to deploy the image.
fn judge_undeployed(case: &Case, uses: &[Use], kind: PackageKind) -> Option<Judgement> {
    let packages = &case.release.packages;
    let renderings = || {
        packages
            .renderings
            .iter()
            .filter(|rendering| rendering.kind == kind)
    };
    let is_rendered = renderings().any(|rendering| rendering.manifests().is_some());
    let lacks_a_file =
        kind == PackageKind::Manifests && packages.manifests.iter().any(Result::is_err);
    if !is_rendered || lacks_a_file || renderings().any(|rendering| rendering.objects.is_err()) {
        return None;
    }
    let mut of_package = uses.iter().filter(|used| used.package == kind);
    let references: BTreeSet<&Reference> = of_package
        .clone()
        .filter(|used| !used.is_argument())
        .map(|used| &used.reference)
        .collect();
    // What only warns cannot stand in for this failure.
    if of_package
        .clone()
        .any(|used| !used.is_test && names_any_release(used, case))
    {
        return None;
    }
    // A file of CRDs may be published beside the package that deploys the image.
    let is_supplement = kind == PackageKind::Manifests && references.is_empty();
    if is_supplement && (packages.chart.is_some() || packages.bundle.is_some()) {
        return None;
    }
    let package = match kind {
        PackageKind::Chart => "the chart",
        PackageKind::Bundle => "the kustomize bundle",
        PackageKind::Manifests => "the set of plain manifests",
    };
    if of_package.any(|used| pulls_this_image(used, case)) {
        return Some(Judgement::warned(format!(
            "{package} runs this image only in a `helm test` pod"
        )));
    }
    let is_unread = |reference: &Reference| match packages.named_images.get(reference) {
        Some(Err(fault)) => fault.blame == Blame::Unknown,
        _ => false,
    };
    let is_nameless = case.image_spec.own_names().is_empty();
    let judgement = if is_supplement || is_nameless || references.iter().copied().any(is_unread) {
        Judgement::unknown(format!("cannot tell whether {package} deploys this image"))
    } else {
        Judgement::failed(format!("{package} does not deploy this image"))
    };
    let found = if references.is_empty() {
        "no container".into()
    } else {
        list(references)
    };
    let remedy = "If it names the image by another repository or tag, give that name with --as. \
                  If it needs values to deploy it, give --values.";
    Some(
        judgement
            .contrast(&case.image_spec.source, found)
            .remedy(remedy),
    )
}
