//! What a report does not vouch for, and how to close each gap.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::check_id::CheckId;
use crate::checks::{self, Unchecked};
use crate::oci::Reference;
use crate::policy::Levels;
use crate::release::{Contents, Image, PlatformImage, Release};
use crate::report::{Finding, Gap, Outcome};
use crate::spec::{Role, Spec};
use crate::start::Purpose;
use crate::text::list;

const MEND_FINDINGS: &str = "mend what the findings say";

/// What a gap leaves in doubt, with the most important first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    /// Whether the images can start at all.
    Contents,
    /// Whether the project's own rules were applied.
    Rules,
    /// Whether they are the release that they are taken for.
    Identity,
    Behaviour,
    /// Whether it installs and upgrades.
    Packages,
    /// How it came to be, and what else points to it.
    History,
}

impl Doubt {
    fn left_by(check: CheckId) -> Self {
        match check.family() {
            _ if check == CheckId::IndexPlatforms => Self::Identity,
            "index" | "binary" | "start" => Self::Contents,
            "labels" | "go" | "provenance" => Self::Identity,
            "proof" => Self::Behaviour,
            "chart" | "workload" | "objects" | "upgrade" => Self::Packages,
            _ => Self::History,
        }
    }
}

#[derive(Default)]
struct Gaps(Vec<(Doubt, Gap)>);

impl Gaps {
    fn add(&mut self, doubt: Doubt, what: &str, remedy: &str) {
        let (what, remedy) = (what.to_owned(), remedy.to_owned());
        self.0.push((doubt, Gap { what, remedy }));
    }

    /// Nothing, if there are no `items`.
    fn add_some(&mut self, doubt: Doubt, words: &str, items: &str, remedy: &str) {
        if !items.is_empty() {
            self.add(doubt, &format!("{words} {items}"), remedy);
        }
    }

    fn by_importance(mut self) -> Vec<Gap> {
        self.0.sort_by_key(|(doubt, _)| *doubt);
        let gaps = self.0.into_iter().map(|(_, gap)| gap);
        gaps.unique_by(|gap| gap.what.clone()).collect()
    }
}

/// The most important comes first. `ran_on` are the platforms on which a proof ran to a verdict.
pub fn gaps(spec: &Spec, release: &Release, results: &[Finding], ran_on: &[String]) -> Vec<Gap> {
    let mut gaps = Gaps::default();
    let main = spec.main_image().map(|_| &release.images[0]);
    if main.is_some_and(|main| main.platforms.is_empty()) {
        gaps.add(Doubt::Contents, "the image", MEND_FINDINGS);
    } else {
        add_skipped_topics(&mut gaps, results, spec.levels());
        add_rules_not_applied(&mut gaps, spec, results);
        add_unread_contents(&mut gaps, spec, release);
        add_not_run(&mut gaps, main, results, ran_on);
    }
    for finding in results {
        if let Some(what) = &finding.gap {
            let remedy = finding.remedy.as_ref().unwrap_or(&finding.message);
            gaps.add(Doubt::left_by(finding.check), what, remedy);
        }
    }
    gaps.by_importance()
}

/// The gap of each check that had nothing to go by. Checks that share a gap must all be skipped.
fn add_skipped_topics(gaps: &mut Gaps, results: &[Finding], levels: &Levels) {
    let is_skipped = |check: CheckId| {
        let mut own = results.iter().filter(|finding| finding.check == check);
        !levels.is_off(check) && own.all(|finding| finding.outcome == Outcome::Skipped)
    };
    let is_open = |gap: &Unchecked| {
        checks::all()
            .filter(|check| check.gap == Some(*gap))
            .all(|check| is_skipped(check.id))
    };
    for check in checks::all() {
        if let Some(gap) = check.gap.filter(is_open) {
            gaps.add(Doubt::left_by(check.id), gap.what, gap.remedy);
        }
    }
}

fn add_rules_not_applied(gaps: &mut Gaps, spec: &Spec, results: &[Finding]) {
    gaps.add_some(
        Doubt::Rules,
        "rules for other images, in",
        &list(spec.passed_over.iter().map(|path| path.display())),
        "give --as with the name that the policy has",
    );
    gaps.add_some(
        Doubt::Rules,
        "checks turned off:",
        &turned_off(results, spec.levels()),
        "take them out of `checks` in the policy",
    );
}

fn add_unread_contents(gaps: &mut Gaps, spec: &Spec, release: &Release) {
    for (image_spec, image) in spec.images.iter().zip(release.images.iter()) {
        let of_companion = |what: String| match image_spec.role {
            Role::Main => what,
            _ if what.is_empty() => what,
            _ => format!("{what} in {}", image_spec.title()),
        };
        let unread = platforms(image, |image| image.readable_contents().is_none());
        let is_linux = |image: &PlatformImage| image.platform.is_linux();
        let unread_linux = platforms(image, |image| {
            is_linux(image) && image.readable_contents().is_none()
        });
        let remedy = if unread_linux.is_empty() {
            "only Linux images are inspected"
        } else {
            MEND_FINDINGS
        };
        gaps.add_some(
            Doubt::Contents,
            "the files of",
            &of_companion(unread),
            remedy,
        );
        gaps.add_some(
            Doubt::Contents,
            "the end of the start chain on",
            &of_companion(platforms(image, has_lost_chain)),
            &hint_at_executables(image),
        );
    }
    gaps.add_some(
        Doubt::Packages,
        "other images, not inspected:",
        &list(uninspected(spec, release)),
        "if one is the release's own, give --with or set `companions`",
    );
}

fn add_not_run(gaps: &mut Gaps, main: Option<&Image>, results: &[Finding], ran_on: &[String]) {
    let Some(main) = main else {
        let remedy = "give the image to `relproof prove`";
        return gaps.add(Doubt::Behaviour, "running any image", remedy);
    };
    let idle = platforms(main, |image| !ran_on.contains(&image.platform.to_string()));
    let was_tried = results.iter().any(|it| it.check.family() == "proof");
    let remedy = if !ran_on.is_empty() {
        "run `relproof prove` on such a machine"
    } else if was_tried {
        MEND_FINDINGS
    } else {
        "run `relproof prove` on each"
    };
    gaps.add_some(Doubt::Behaviour, "running on", &idle, remedy);
}

/// The images of containers that are none of those which were read.
fn uninspected(spec: &Spec, release: &Release) -> BTreeSet<Reference> {
    let is_inspected = |reference: &Reference| {
        let named = release
            .packages
            .named_images
            .get(reference)
            .and_then(|named| named.as_ref().ok());
        let digest = named
            .map(|named| &named.digest)
            .or(reference.digest.as_ref());
        let is_read = digest
            .is_some_and(|digest| release.images.iter().any(|image| image.has_digest(digest)));
        is_read
            || spec
                .images
                .iter()
                .any(|image| image.aliases.contains(reference))
    };
    let containers = release
        .packages
        .uses()
        .into_iter()
        .filter(|used| used.container().is_some());
    containers
        .map(|used| used.reference)
        .filter(|reference| !is_inspected(reference))
        .collect()
}

/// A family that is off as a whole is named once.
fn turned_off(results: &[Finding], levels: &Levels) -> String {
    let name = |check: CheckId| {
        let mut family = CheckId::all().filter(|other| other.family() == check.family());
        if family.all(|other| levels.is_off(other)) {
            format!("{}.*", check.family())
        } else {
            check.to_string()
        }
    };
    let off = results
        .iter()
        .map(|finding| finding.check)
        .filter(|check| levels.is_off(*check));
    let mut names: Vec<String> = off.map(name).collect();
    names.dedup();
    list(names)
}

fn platforms(image: &Image, is_wanted: impl Fn(&PlatformImage) -> bool) -> String {
    let wanted = image.platforms.iter().filter(|image| is_wanted(image));
    list(wanted.map(|image| &image.platform))
}

fn has_lost_chain(image: &PlatformImage) -> bool {
    let contents = image.readable_contents();
    contents.is_some_and(|contents| contents.lost_chains().next().is_some())
}

/// The line of a policy that would have the ends of lost chains checked.
fn hint_at_executables(image: &Image) -> String {
    let contents = image
        .platforms
        .iter()
        .filter_map(PlatformImage::readable_contents);
    let programs: BTreeSet<&str> = contents
        .flat_map(Contents::lost_chains)
        .filter(|chain| chain.purpose != Purpose::Executable)
        .map(|chain| {
            let likely = chain
                .likely_program
                .as_deref()
                .filter(|path| needs_no_quotes(path));
            likely.unwrap_or("/path/to/program")
        })
        .collect();
    if programs.is_empty() {
        return "name the program itself under `executables` in the policy".into();
    }
    format!("put `executables: [{}]` in the policy", list(programs))
}

fn needs_no_quotes(path: &str) -> bool {
    path.chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._+-".contains(c))
}
