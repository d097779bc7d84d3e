//! The result of an assertion that could not fail.

use std::fmt::Display;

use crate::proof::scenario::step::Span;
use crate::report::Judgement;

pub fn doubt(field: &str, why: impl Display, cure: impl Display) -> Option<Judgement> {
    Some(Judgement::unknown(format!("it could not fail, since `{field}` {why}")).remedy(cure))
}

/// For what is in none of these texts, but would be in another case.
pub fn wrong_case<'a>(
    field: &str,
    wanted: &str,
    seen: impl IntoIterator<Item = &'a str>,
) -> Option<Judgement> {
    let alike: Vec<&str> = seen
        .into_iter()
        .filter(|text| text.eq_ignore_ascii_case(wanted))
        .collect();
    let spelt = alike.first().filter(|_| !alike.contains(&wanted))?;
    doubt(
        field,
        format!("is spelt `{spelt}`, not `{wanted}`"),
        format!("Write `{spelt}`."),
    )
}

/// For a text that is compared letter by letter, and that nothing in a cluster has a `*` in.
pub fn wildcard(field: &str, wanted: &str) -> Option<Judgement> {
    if wanted.contains('*') {
        return doubt(field, "takes no `*`", "Spell it out in full.");
    }
    None
}

/// For an assertion on what happens, rather than on what is.
pub fn no_time(span: Span) -> Option<Judgement> {
    if span.steps.is_empty() && span.duration().is_zero() {
        return doubt(
            "for",
            "leaves no time for anything to happen",
            "Give it a time, such as 2s.",
        );
    }
    None
}
