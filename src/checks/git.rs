//! The release is the commit that was merged and tested.

use super::case::Whole;
use super::record::{Check, Run, Unchecked};
use crate::check_id::CheckId;
use crate::policy::QUEUE_EVENT;
use crate::release::{BranchLookup, GitFacts, TagLookup, Trees};
use crate::report::Judgement;
use crate::spec::GitTagRule;
use crate::text::list;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::GitTag,
        title: "The git tag resolves to the merge commit",
        about: "The tag is `v{version}`, or the bare version, unless the policy spells it. With \
                no `--revision`, it supplies the merge commit. A clone's `origin` decides, so a \
                tag that was never pushed fails, and one that origin cannot be asked about is \
                unknown. The tag that `actions/checkout` fetched counts as origin's.",
        blind: "Where the tag pointed when the release was built.",
        gap: Some(Unchecked {
            what: "the git tag",
            remedy: "give --git-repo",
        }),
        run: Run::Once(tag),
    },
    Check {
        id: CheckId::GitAnnotated,
        title: "The git tag is annotated",
        about: "Applies where the policy sets `git.annotated`. A clone's lightweight tag is not \
                taken at its word, since `actions/checkout` makes one of an annotated tag.",
        blind: "A signature on the tag.",
        gap: None,
        run: Run::Once(annotated),
    },
    Check {
        id: CheckId::GitBranch,
        title: "The commit was merged into the branch",
        about: "Without this, a tag on unmerged work would agree with its own labels. Where no \
                merge commit is known, the revision label's commit is used. For a pattern, any \
                branch that matches will do. A clone's `origin` decides.",
        blind: "A merge that was later reverted.",
        gap: Some(Unchecked {
            what: "the branch",
            remedy: "give --git-repo and --git-branch",
        }),
        run: Run::Once(branch),
    },
    Check {
        id: CheckId::GitCandidate,
        title: "The tested commit has the same tree as the merge commit",
        about: "The candidate is `--candidate`, or else the head of the pull request where \
                `ci.pullRequest` is set. The second only warns.",
        blind: "Whether the candidate's tests passed, which is for `ci.pull-request`.",
        gap: None,
        run: Run::Once(candidate),
    },
];

/// A rule of the policy never passes for want of somewhere to look.
fn no_repository() -> Vec<Judgement> {
    let unknown = Judgement::unknown("the policy requires this, and no git repository is known");
    vec![unknown.remedy("Give --git-repo, or set git.repository.")]
}

fn with_tag(whole: &Whole, judge: impl Fn(&GitFacts, &TagLookup) -> Judgement) -> Vec<Judgement> {
    let Some(git) = &whole.release.history.git else {
        return vec![Judgement::skipped("no git repository was given")];
    };
    vec![match &git.tag {
        Some(lookup) => judge(git, lookup),
        None if whole.target.git.tag == GitTagRule::LacksVersion
            && whole
                .main()
                .is_none_or(|main| !main.image.platforms.is_empty()) =>
        {
            lacks_version(whole)
        }
        None => Judgement::skipped("this release has no version, and so no git tag"),
    }]
}

fn lacks_version(whole: &Whole) -> Judgement {
    let channel = &whole.target.channel;
    Judgement::unknown(format!(
        "the {channel} channel requires a git tag, and this image has no version to name one"
    ))
    .remedy(format!(
        "Point it at a release, or give the {channel} channel `git: {{tag: none}}`."
    ))
}

fn tag(whole: &Whole) -> Vec<Judgement> {
    let history = &whole.release.history;
    if history.git.is_none() && whole.target.git.is_tag_spelt {
        return no_repository();
    }
    with_tag(whole, |git, TagLookup { name, found }| {
        let about = format!("the git tag {name} in {}", git.repository);
        let tag = match found {
            Ok(tag) => tag,
            Err(fault) => {
                let judgement = Judgement::of_fault(&fault.clone().about(about));
                return judgement.remedy_if_failed("Push the tag, or set git.tag in the policy.");
            }
        };
        if let Some(fault) = &tag.unconfirmed {
            let about = format!("the git tag {name} is in the clone, but origin cannot confirm it");
            return Judgement::unread(&fault.clone().about(about))
                .remedy("Give git access to origin, or name a repository that it can reach.");
        }
        if let Some(merge) = history.merge_commit()
            && !merge.is_named_by(tag.commit.as_str())
        {
            return Judgement::failed(format!("the git tag {name} is not the merge commit"))
                .contrast(merge, &tag.commit)
                .remedy("Release the tagged commit, or make a new version from the merge commit.");
        }
        let kind = if matches!(tag.object, Ok(Some(_))) {
            "annotated git tag"
        } else {
            "git tag"
        };
        Judgement::passed(format!("the {kind} {name} resolves to {}", tag.commit))
    })
}

fn annotated(whole: &Whole) -> Vec<Judgement> {
    if !whole.target.git.must_be_annotated {
        return vec![Judgement::skipped("the policy does not require it")];
    }
    let may_have_tag = whole.target.is_versioned || whole.target.git.tag != GitTagRule::None;
    if whole.release.history.git.is_none() && may_have_tag {
        return no_repository();
    }
    with_tag(whole, |_, TagLookup { name, found }| {
        match found.clone().and_then(|tag| tag.object) {
            Ok(Some(_)) => Judgement::passed(format!("the git tag {name} is annotated")),
            Ok(None) => Judgement::failed(format!("the git tag {name} is lightweight"))
                .contrast("an annotated tag", "a lightweight tag")
                .remedy("Tag releases with `git tag --annotate`."),
            Err(fault) => Judgement::unread(&fault.about(format!("the git tag {name}"))),
        }
    })
}

fn branch(whole: &Whole) -> Vec<Judgement> {
    if whole.target.git.branches.is_empty() {
        return vec![Judgement::skipped(
            "no git repository and branch were given",
        )];
    }
    let Some(git) = &whole.release.history.git else {
        return no_repository();
    };
    let commit = list(&git.commit);
    let judge = |BranchLookup { name, holder }: &BranchLookup| match holder {
        Ok(Some(branch)) => Judgement::passed(format!("{commit} is on the branch {branch}")),
        Ok(None) => Judgement::failed(format!("the commit {commit} was never merged into {name}"))
            .contrast(format!("a commit reachable from {name}"), &commit)
            .remedy(format!("Merge the work, and release from {name}.")),
        Err(fault) => Judgement::unread(&fault.clone().about(format!("the branch {name}")))
            .remedy("Check the names of the branch and the repository."),
    };
    git.branches.iter().map(judge).collect()
}

fn candidate(whole: &Whole) -> Vec<Judgement> {
    let history = &whole.release.history;
    let of_option = history.git.as_ref().and_then(|git| git.trees.as_ref());
    let of_pull_request = history.pull_request().map(|pull| &pull.trees);
    let Trees {
        tested,
        of_tested,
        of_merge,
    } = match of_option.or(of_pull_request) {
        Some(Ok(trees)) => trees,
        Some(Err(fault)) => return vec![Judgement::unread(&fault.clone().about("the candidate"))],
        None => return vec![Judgement::skipped("no candidate was given")],
    };
    let tested = tested.short();
    if of_tested == of_merge {
        let message =
            format!("the candidate {tested} and the merge commit have the same tree, {of_merge}");
        return vec![Judgement::passed(message)];
    }
    if of_option.is_none() && is_held_to_the_queue(whole) {
        return vec![Judgement::skipped(
            "the merge queue tested the merge commit itself",
        )];
    }
    let message = format!("the candidate {tested} has another tree than the merge commit");
    let judgement = Judgement::failed_if(of_option.is_some(), message)
        .contrast(of_merge, of_tested)
        .remedy("Test the merge commit itself, or bring the branch up to date before merging.");
    vec![judgement]
}

/// Whether `ci.commit` requires a run in a merge queue, and so answers for it.
fn is_held_to_the_queue(whole: &Whole) -> bool {
    let rules = whole.target.ci.iter();
    let mut required = rules.flat_map(|ci| ci.on_commit.iter().flatten());
    required.any(|run| run.event.as_deref() == Some(QUEUE_EVENT))
}
