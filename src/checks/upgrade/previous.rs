//! Which release this one is compared with, and what of it could not be read.

use crate::checks::case::{Whole, unless_any};
use crate::release::{Previous, Unread};
use crate::report::Judgement;
use crate::spec::Demand;
use crate::text::clip;

/// A registry chooses its tags.
const LONGEST_NAME: usize = 200;

pub fn name(previous: &Previous) -> String {
    let name = previous.name.as_deref();
    clip(name.unwrap_or("the previous release"), LONGEST_NAME)
}

pub fn read(whole: &Whole) -> Vec<Judgement> {
    let previous = &whole.release.previous;
    let mut judgements: Vec<Judgement> = previous.unread.iter().map(unread).collect();
    if previous.is_compared() {
        let message = format!("it is compared with {}", name(previous));
        judgements.push(Judgement::passed(message));
    }
    let why_not = match previous.name {
        Some(_) => format!(
            "nothing of this release can be compared with {}",
            name(previous)
        ),
        None => "no previous release is known".into(),
    };
    unless_any(judgements, Judgement::skipped(why_not))
}

fn unread(unread: &Unread) -> Judgement {
    let Unread { what, fault, .. } = unread;
    match unread.demand {
        Demand::Required => Judgement::unread(fault)
            .about(what)
            .remedy("Check --previous, or give `--previous none`."),
        Demand::Usual => Judgement::unverified(format!("a comparison with {what}"), &fault.message)
            .about(what)
            .remedy("give its full reference or its file to --previous"),
    }
}
