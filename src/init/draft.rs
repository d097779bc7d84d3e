//! The text of the draft.

use super::described::Described;
use super::packages;
use super::yaml::{comment, commented_out, from_folder, quoted};
use crate::check_id::CheckId;
use crate::oci::{self, Platform};
use crate::policy::Template;
use crate::release::Image;
use crate::report::Outcome;
use crate::text::{list, without_url_secrets};
use crate::verify::VerifiedImage;

const LICENSES: &str = "org.opencontainers.image.licenses";

pub fn policy(described: &Described) -> String {
    let images = described.images();
    let name = quoted(&described.name);
    let platforms = platforms(images[0].image);
    let companions = companions(&images[1..], &platforms) + &left_out(described, &images);
    let labels = labels(described, &images);
    let git = git(described);
    let ci = ci(described);
    let package_rules = packages::rules(described);
    let checks = checks(described, &images, package_rules.lacks_app_version);
    let packages = package_rules.text;
    format!(
        "schema: relproof.policy/v1
image: {name}

# The release's other images, which take the same tags and are promoted with it.
{companions}
# A release that lacks one of these is rejected.
platforms: [{platforms}]

# Tags that must follow the newest release of their series. `relproof promote` writes them.
# floats: [latest, \"{{major}}.{{minor}}\"]

# Programs besides the entrypoint that must be able to start.
# executables: [/usr/local/bin/probe]

# Labels that every platform must have. The revision and version labels are checked anyway.
{labels}
# The tag v{{version}} names the merge commit, which must be on this branch and in the labels.
{git}{ci}
{packages}
# Users must be able to pull it with no credentials.
# public: true

# `relproof promote` then demands the reports of `relproof prove` on these platforms.
# proofs:
#   require:
#     - platforms: [{platforms}]

# A level for any check: fail, warn or off. `relproof checks` lists them.
{checks}"
    )
}

/// Only those that a policy can name.
fn platforms(image: &Image) -> String {
    let mut names: Vec<String> = image
        .platforms
        .iter()
        .map(|image| image.platform.to_string())
        .collect();
    names.retain(|name| name.parse::<Platform>().is_ok());
    names.sort();
    names.dedup();
    list(names)
}

fn companions(companions: &[VerifiedImage], main_platforms: &str) -> String {
    if companions.is_empty() {
        return commented_out("companions:\n  - image: HOST/PATH");
    }
    let mut text = "companions:\n".to_owned();
    // The packages may deploy two digests of one repository.
    for same_name in companions.chunk_by(|a, b| a.spec.title() == b.spec.title()) {
        let companion = &same_name[0];
        text += &format!("  - image: {}\n", quoted(companion.spec.title()));
        let own_platforms = platforms(companion.image);
        if own_platforms != main_platforms {
            text += &format!("    platforms: [{own_platforms}]\n");
        }
    }
    text
}

fn left_out(described: &Described, listed: &[VerifiedImage]) -> String {
    let is_listed = |image: &VerifiedImage| {
        listed
            .iter()
            .any(|other| std::ptr::eq(other.spec, image.spec))
    };
    let others = described
        .verified
        .images()
        .filter(|image| !is_listed(image));
    others
        .map(|image| {
            comment(&format!(
                "{} is left out, as its tag, commit or version is another.",
                image.spec.source
            ))
        })
        .collect()
}

fn labels(described: &Described, images: &[VerifiedImage]) -> String {
    let line = |name: &str| {
        let mut pattern = described.for_any_version(shared_label(images, name)?);
        if let Some(commit) = &images[0].image.statements.revision {
            pattern = pattern.replace(commit.as_str(), "*");
        }
        // A build for `edge` has no version to fill in.
        Some(format!(
            "  {name}: {}\n",
            quoted(Template::new(pattern).fill_all_with("*"))
        ))
    };
    let lines: String = [oci::SOURCE, LICENSES]
        .into_iter()
        .filter_map(line)
        .collect();
    if lines.is_empty() {
        commented_out(&format!(
            "labels:\n  {}: https://github.com/OWNER/NAME",
            oci::SOURCE
        ))
    } else {
        format!("labels:\n{lines}")
    }
}

/// The value that every platform of every image has, unless it would be read as holding a
/// placeholder, or is a URL with a login.
fn shared_label<'a>(images: &[VerifiedImage<'a>], name: &str) -> Option<&'a str> {
    let mut platforms = images.iter().flat_map(|read| &read.image.platforms);
    let value = platforms.next()?.label(name)?;
    let is_shared = platforms.all(|image| image.label(name) == Some(value));
    let has_secrets = without_url_secrets(value) != value;
    (is_shared && !has_secrets && !value.contains('{')).then_some(value)
}

fn git(described: &Described) -> String {
    let Some(project) = described.project else {
        let advice = "A path is relative to this file. The repository is never taken from a label.";
        return comment(advice)
            + &commented_out("git:\n  repository: .\n  branch: main\n  annotated: true");
    };
    let mut text = String::new();
    if let Some(url) = &project.origin_url {
        text += &comment(&format!("The clone's origin decides, which is {url}"));
    }
    let mut keys = format!(
        "git:\n  repository: {}\n",
        quoted(from_folder(&project.top, described.folder))
    );
    let branch = format!(
        "branch: {}",
        quoted(project.branch.as_deref().unwrap_or("main"))
    );
    if has_passed(described, CheckId::GitBranch) {
        keys += &format!("  {branch}\n");
    } else {
        keys += &format!("  {}", comment(&branch));
    }
    if let Some(path) = &project.dockerfile {
        keys += &format!("  dockerfile: {}\n", quoted(path.display()));
    }
    keys += "  # annotated: true\n";
    match objection_to_git(described) {
        Some(why) => {
            text + &comment(&format!("This release does not meet that: {why}"))
                + &commented_out(&keys)
        }
        None => text + &keys,
    }
}

fn has_passed(described: &Described, check: CheckId) -> bool {
    let mut results = described.target().results.iter();
    results.any(|finding| finding.check == check && finding.outcome == Outcome::Passed)
}

fn objection_to_git(described: &Described) -> Option<String> {
    use CheckId::{GitTag, GoRevision, LabelsRevision, ProvenanceRevision};
    let needs_the_commit = |check| {
        matches!(
            check,
            GitTag | LabelsRevision | GoRevision | ProvenanceRevision
        )
    };
    let mut complaints: Vec<_> = described.complaints(needs_the_commit).collect();
    complaints.sort_by_key(|finding| finding.check != GitTag);
    match complaints.first() {
        Some(complaint) => Some(complaint.message.clone()),
        None if has_passed(described, GitTag) => None,
        None => Some("it has no version to name a git tag".into()),
    }
}

fn ci(described: &Described) -> String {
    let Some(name) = described.project.and_then(|project| project.github_name()) else {
        return String::new();
    };
    let keys = format!("ci:\n  repository: {name}\n  commit: [workflow: ci.yml]");
    "\n# What must have succeeded on that commit.\n".to_owned() + &commented_out(&keys)
}

fn checks(described: &Described, images: &[VerifiedImage], lacks_app_version: bool) -> String {
    let mut levels = String::new();
    let is_unlabelled = images
        .iter()
        .any(|read| read.image.statements.versions.is_empty());
    let is_mislabelled = described
        .complaints(|check| check == CheckId::LabelsVersion)
        .any(|finding| {
            images
                .iter()
                .any(|read| finding.image == Some(read.spec.title()))
        });
    if is_unlabelled || is_mislabelled {
        levels += "  # This release has no version label of its own. Take this out once releases have one.\n";
        levels += "  labels.version: \"off\"\n";
    }
    if lacks_app_version {
        levels += "  # Its chart's appVersion is not its version. Take this out once it is.\n";
        levels += "  chart.app-version: \"off\"\n";
    }
    if levels.is_empty() {
        commented_out("checks:\n  go.dirty: fail")
    } else {
        format!("checks:\n{levels}")
    }
}
