//! An `event` that is forbidden in words which no Event would have.

use serde_json::Value;

use super::doubt::{doubt, wildcard, wrong_case};
use crate::proof::cluster::object::text;
use crate::proof::scenario::format::Event;
use crate::report::Judgement;
use crate::text::glob;

const TYPES: [&str; 2] = ["Normal", "Warning"];

/// `seen` are all the Events about the selected objects.
pub fn doubt_of_events(wanted: &Event, seen: &[&Value]) -> Option<Judgement> {
    if let Some(kind) = &wanted.kind
        && !TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind))
    {
        return doubt(
            "type",
            format!("is never {kind}"),
            "Write Normal or Warning.",
        );
    }
    let texts = |key: &'static str| seen.iter().map(move |event| text(&event[key]));
    if let Some(pattern) = &wanted.message
        && !texts("message").any(|message| glob(pattern, message))
        && texts("message").any(|message| glob(&format!("*{pattern}*"), message))
    {
        let cure = format!("Write `*{pattern}*`.");
        return doubt("message", "has to match the whole of a message", cure);
    }
    let reason = wanted.reason.as_ref()?;
    wildcard("reason", reason).or_else(|| wrong_case("reason", reason, texts("reason")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::fixtures::{event, parse};

    #[test]
    fn words_that_no_event_would_have_are_doubted() {
        let cure = |wanted: &str| doubt_of_events(&parse(wanted), &[&event("1", 1)])?.remedy;
        assert_eq!(
            cure("{type: warning, reason: Other, message: bad luck}"),
            None
        );
        assert_eq!(cure("type: Error").unwrap(), "Write Normal or Warning.");
        assert_eq!(cure("reason: failed").unwrap(), "Write `Failed`.");
        assert_eq!(cure("reason: Fail*").unwrap(), "Spell it out in full.");
        assert_eq!(cure("message: luck").unwrap(), "Write `*luck*`.");
    }
}
