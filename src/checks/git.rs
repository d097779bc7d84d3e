//! The release is the commit that was merged and tested.

use super::{Case, Check};
use crate::check_id::CheckId;
use crate::fault::Result;
use crate::policy::format::{NONE, VersionSource};
use crate::release::{GitFacts, GitTag, Trees};
use crate::report::Judgement;
use crate::text::list;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::GitTag,
        title: "The git tag resolves to the merge commit",
        about: "The tag is `v{version}`, or the bare version, unless the policy spells it. With no `--revision`, it \
                supplies the merge commit. A shallow clone asks its remote.",
        blind: "Where the tag pointed when the release was built.",
        gap: "the git tag",
        run: Some(tag),
    },
    Check {
        id: CheckId::GitAnnotated,
        title: "The git tag is annotated",
        about: "Applies where the policy sets `git.annotated`. A clone's lightweight tag is not taken at its word, \
                since `actions/checkout` makes one of an annotated tag.",
        blind: "A signature on the tag.",
        gap: "",
        run: Some(annotated),
    },
    Check {
        id: CheckId::GitBranch,
        title: "The commit was merged into the branch",
        about: "Without this, a tag on unmerged work would agree with its own labels. Where no merge commit is known, \
                the revision label's commit is used.",
        blind: "A merge that was later reverted.",
        gap: "the branch",
        run: Some(branch),
    },
    Check {
        id: CheckId::GitCandidate,
        title: "The tested commit has the same tree as the merge commit",
        about: "The candidate is `--candidate`, or else the head of the pull request where `ci.pullRequest` is set. \
                The second only warns.",
        blind: "Whether the candidate's tests passed, which is for `ci.pull-request`.",
        gap: "",
        run: Some(candidate),
    },
];

fn with_tag(
    case: &Case,
    judge: impl Fn(&GitFacts, &str, &Result<GitTag>) -> Judgement,
) -> Vec<Judgement> {
    vec![match &case.release.git {
        None => Judgement::skipped("no git repository was given"),
        Some(git) => git.tag.as_ref().map_or_else(
            || Judgement::skipped("this release has no version, and so no git tag"),
            |(name, tag)| judge(git, name, tag),
        ),
    }]
}

/// A rule of the policy never passes for want of somewhere to look.
fn no_repository() -> Vec<Judgement> {
    vec![
        Judgement::unknown("the policy requires this, and no git repository is known")
            .remedy("Give --git-repo, or set git.repository."),
    ]
}

fn tag(case: &Case) -> Vec<Judgement> {
    let (rules, release) = (case.rules, case.release);
    let expects_one = rules.file.is_some()
        && rules.channel.name == "floating"
        && rules.channel.git.tag.as_deref() != Some(NONE);
    if expects_one
        && !release.images.is_empty()
        && release.git.as_ref().is_some_and(|git| git.tag.is_none())
    {
        let finding = Judgement::unknown(
            "a floating tag takes its version from the label, and this image's label is no version",
        );
        return vec![
            finding
                .remedy("Point it at a release, or give the floating channel `git: {tag: none}`."),
        ];
    }
    with_tag(case, |git, name, tag| match (tag, &case.release.revision) {
        (Err(fault), _) => Judgement::of_fault(
            &fault
                .clone()
                .about(format!("the git tag {name} in {}", git.repository)),
        )
        .remedy_if_failed("Push the tag, or set git.tag in the policy."),
        (
            Ok(GitTag {
                unconfirmed: Some(fault),
                ..
            }),
            _,
        ) => {
            let what = format!("the git tag {name} is in the clone, but origin cannot confirm it");
            Judgement::unread(&fault.clone().about(what))
                .remedy("Give git access to origin, or name a repository that it can reach.")
        }
        (Ok(tag), Some(merge)) if !merge.value.is_named_by(tag.commit.as_str()) => {
            Judgement::failed(format!("the git tag {name} is not the merge commit"))
                .contrast(&merge.value, &tag.commit)
                .remedy("Release the tagged commit, or make a new version from the merge commit.")
        }
        (Ok(tag), _) => {
            let kind = if matches!(tag.object, Ok(Some(_))) {
                "annotated git tag"
            } else {
                "git tag"
            };
            Judgement::passed(format!("the {kind} {name} resolves to {}", tag.commit))
        }
    })
}

fn annotated(case: &Case) -> Vec<Judgement> {
    if case.rules.channel.git.annotated != Some(true) {
        return vec![Judgement::skipped("the policy does not require it")];
    }
    if case.release.git.is_none() && case.rules.channel.version != VersionSource::None {
        return no_repository();
    }
    with_tag(case, |_, name, tag| {
        match tag.clone().and_then(|tag| tag.object) {
            Ok(Some(_)) => Judgement::passed(format!("the git tag {name} is annotated")),
            Ok(None) => Judgement::failed(format!("the git tag {name} is lightweight"))
                .contrast("an annotated tag", "a lightweight tag")
                .remedy("Tag releases with `git tag --annotate`."),
            Err(fault) => Judgement::unread(&fault.about(format!("the git tag {name}"))),
        }
    })
}

fn branch(case: &Case) -> Vec<Judgement> {
    if case.release.git.is_none() && !case.rules.branches.is_empty() {
        return no_repository();
    }
    let Some(git) = case
        .release
        .git
        .as_ref()
        .filter(|git| !git.branches.is_empty())
    else {
        return vec![Judgement::skipped(
            "no git repository and branch were given",
        )];
    };
    let commit = list(&git.commit);
    let judge = |(branch, holds): &(String, Result<bool>)| match holds {
        Ok(true) => Judgement::passed(format!("{commit} is on the branch {branch}")),
        Ok(false) => Judgement::failed(format!(
            "the commit {commit} was never merged into {branch}"
        ))
        .contrast(format!("a commit reachable from {branch}"), &commit)
        .remedy(format!("Merge the work, and release from {branch}.")),
        Err(fault) => Judgement::unread(&fault.clone().about(format!("the branch {branch}")))
            .remedy("Check the names of the branch and the repository."),
    };
    git.branches.iter().map(judge).collect()
}

fn candidate(case: &Case) -> Vec<Judgement> {
    let given = case
        .release
        .git
        .as_ref()
        .and_then(|git| git.candidate.as_ref());
    let pull_request = case
        .release
        .ci
        .iter()
        .flatten()
        .find_map(|ci| ci.pull_request.as_ref()?.as_ref().ok()?.as_ref());
    vec![match given.or(pull_request.map(|pull| &pull.trees)) {
        None => Judgement::skipped("no candidate was given"),
        Some(Err(fault)) => Judgement::unread(&fault.clone().about("the candidate")),
        Some(Ok(Trees {
            candidate,
            of_candidate,
            of_merge,
        })) if of_candidate == of_merge => Judgement::passed(format!(
            "the candidate {} and the merge commit have the same tree, {of_merge}",
            candidate.short()
        )),
        Some(Ok(Trees {
            candidate,
            of_candidate,
            of_merge,
        })) => Judgement::failed_if(
            given.is_some(),
            format!(
                "the candidate {} has another tree than the merge commit",
                candidate.short()
            ),
        )
        .contrast(of_merge, of_candidate)
        .remedy("Test the merge commit itself, or bring the branch up to date before merging."),
    }]
}
