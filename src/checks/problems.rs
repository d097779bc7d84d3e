//! From the problems in a start chain to judgements, for the checks that follow one.

use super::case::{Case, unless_any};
use super::undeclared;
use crate::release::{Contents, PlatformImage};
use crate::report::{Judgement, Outcome};
use crate::start::{Certainty, Problem, Trouble};

pub fn judgement(problem: &Problem, image: &PlatformImage) -> Judgement {
    let outcome = match problem.certainty {
        Certainty::Certain => Outcome::Failed,
        Certainty::Suspected => Outcome::Warned,
        Certainty::Unread => Outcome::Unknown,
    };
    let mut judgement = Judgement::new(outcome, &problem.message)
        .at(&problem.path)
        .remedy(&problem.remedy);
    if let Some((expected, found)) = &problem.contrast {
        judgement = judgement.contrast(expected, found);
    }
    if let Some(layer) = problem.layer.and_then(|layer| image.layer_digest(layer)) {
        judgement = judgement.in_layer(layer);
    }
    judgement
}

/// Each once, though several chains may meet it.
pub fn problems(contents: &Contents, trouble: Trouble) -> Vec<&Problem> {
    let mut problems = Vec::new();
    for problem in contents.chains.iter().flat_map(|chain| &chain.problems) {
        if problem.trouble == trouble && !problems.contains(&problem) {
            problems.push(problem);
        }
    }
    problems
}

/// Whether `binary.architecture` reports the link at this path.
pub fn has_wrong_architecture(contents: &Contents, path: &str) -> bool {
    problems(contents, Trouble::Architecture)
        .iter()
        .any(|problem| problem.path == path)
}

/// The problems of one kind that count on each platform, or else what `otherwise` says.
pub fn judge_trouble(
    case: &Case,
    trouble: Trouble,
    otherwise: impl Fn(&PlatformImage, &Contents) -> Judgement,
) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let mut found = problems(contents, trouble);
        if found.is_empty() {
            return vec![otherwise(image, contents)];
        }
        if let Some(met) = undeclared::problems_met(case, image, contents) {
            found.retain(|problem| met.contains(problem));
        }
        let judged = found.into_iter().map(|problem| judgement(problem, image));
        unless_any(judged, Judgement::skipped("no pod runs what cannot start"))
    })
}

/// Whether the chains got past finding their files and telling their machines.
pub fn is_reached(contents: &Contents) -> bool {
    contents.links().next().is_some() && problems(contents, Trouble::Architecture).is_empty()
}

/// In place of a pass, where the chain did not get far enough for there to be something to judge.
pub fn nothing_reached() -> Judgement {
    Judgement::skipped("no program was reached that this applies to")
}
