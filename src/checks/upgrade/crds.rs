//! What becomes of the CRDs, and so of users' own objects.

use super::objects::each_pair;
use super::previous;
use crate::checks::case::Whole;
use crate::kubernetes::crd::Crd;
use crate::kubernetes::upgrade::crd_schemas;
use crate::kubernetes::{Object, Objects};
use crate::release::{PackageKind, RenderingPair};
use crate::report::Judgement;
use crate::text::list_some;

const BREAKS_NAMED: usize = 10;

fn crds(objects: &Objects) -> impl Iterator<Item = Crd<'_>> {
    objects.list.iter().filter_map(Crd::of)
}

fn counterpart<'a>(crd: Crd, among: &'a Objects) -> Option<Crd<'a>> {
    crds(among)
        .filter(|other| other.object.name() == crd.object.name())
        .last()
}

pub fn schemas(whole: &Whole) -> Vec<Judgement> {
    let previous = &whole.release.previous;
    let name = previous::name(previous);
    let pairs = previous.renderings.iter();
    let with_crds = pairs.filter(|pair| crds(&pair.before).next().is_some());
    let passed = format!("each CRD takes what it took in {name}");
    each_pair(with_crds, passed, |pair| {
        let judge = |old| judge_crd(old, pair, whole, &name);
        crds(&pair.before).filter_map(judge).collect()
    })
}

fn judge_crd<'a>(
    old: Crd<'a>,
    pair: &'a RenderingPair,
    whole: &Whole,
    previous: &str,
) -> Option<(&'a Object, Judgement)> {
    let own = counterpart(old, &pair.after);
    if is_pruned_by_helm(old, pair) && own.is_none_or(|new| new.object.is_in_crds_folder()) {
        let message = format!(
            "{previous} had this template, and this release does not, so the upgrade deletes \
             every {}",
            old.kind()
        );
        let remedy = "Keep it for one more release, annotated `helm.sh/resource-policy: keep`.";
        return Some((old.object, Judgement::warned(message).remedy(remedy)));
    }
    // Other values are another installation, while the other packages may add to this one.
    let rendered = whole.release.packages.rendered();
    let mut beside = rendered.filter(|(other, _)| other.kind != PackageKind::Chart);
    let Some(new) = own.or_else(|| beside.find_map(|(_, objects)| counterpart(old, objects)))
    else {
        let message = format!(
            "{previous} had the kind {}, and this release renders no CRD for it",
            old.kind()
        );
        let remedy = "Keep it until its users have migrated.";
        return Some((old.object, Judgement::warned(message).remedy(remedy)));
    };
    let breaks = crd_schemas::breaks(old, new);
    let message = format!("since {previous}, {}", list_some(&breaks, BREAKS_NAMED));
    let remedy = "Keep what users' objects may hold, or make the change in a new API version.";
    let judgement = Judgement::warned(message).remedy(remedy);
    (!breaks.is_empty()).then_some((own.unwrap_or(old).object, judgement))
}

fn is_pruned_by_helm(crd: Crd, pair: &RenderingPair) -> bool {
    let policy = crd.object.annotation("helm.sh/resource-policy");
    pair.kind == PackageKind::Chart
        && !crd.object.is_in_crds_folder()
        && crd.object.hook_events().is_empty()
        && policy.as_deref() != Some("keep")
}

pub fn files(whole: &Whole) -> Vec<Judgement> {
    let previous = &whole.release.previous;
    let name = previous::name(previous);
    let in_folder = |crd: &Crd| crd.object.is_in_crds_folder();
    let pairs = previous.renderings.iter();
    let with_files = pairs.filter(|pair| crds(&pair.after).any(|crd| in_folder(&crd)));
    let passed = format!("crds/ is as it was in {name}");
    each_pair(with_files, passed, |pair| {
        let mut judged = Vec::new();
        for new in crds(&pair.after).filter(in_folder) {
            let what = match counterpart(new, &pair.before) {
                Some(old) if crd_schemas::is_same(old, new) => continue,
                Some(_) => "has changed",
                None => "is new",
            };
            let message =
                format!("it {what} since {name}, and an upgrade applies nothing in crds/");
            let remedy = "Tell users to apply it before they upgrade, or make it a template.";
            judged.push((new.object, Judgement::warned(message).remedy(remedy)));
        }
        judged
    })
}
