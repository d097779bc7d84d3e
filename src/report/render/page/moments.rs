//! The strip of an object's life, with its writes, events and restarts.

use itertools::Itertools;

use super::axis::{Axis, clock};
use super::notes::{LONGEST_REASON, Layout, Note};
use super::strip::{Bar, Pin, Strip};
use crate::report::{Moment, MomentKind, ObjectHistory, Period};
use crate::text::clip;

pub fn strip(object: &ObjectHistory, axis: &Axis) -> Strip {
    let life = |period: &Period| Bar::new(*period, axis, "life", "it is there");
    let pin = |Moment { at_ms, kind, text }: &Moment| Pin {
        place: axis.place(*at_ms),
        kind: *kind,
        tip: format!("{kind} at {}: {text}", clock(*at_ms)),
    };
    let serious_last = object.moments.iter().sorted_by_key(|moment| moment.kind);
    let notes = serious_last.clone().rev().filter_map(|it| note(it, axis));
    Strip {
        bars: object.lives.iter().map(life).collect(),
        pins: serious_last.map(pin).collect(),
        // Of those that are alike, only the last is named.
        notes: notes.unique_by(|note| note.text.clone()).collect(),
        ..Strip::default()
    }
}

fn note(moment: &Moment, axis: &Axis) -> Option<Note> {
    let reason = moment.text.split(':').next()?;
    let (text, class) = match moment.kind {
        MomentKind::Restart => ("restart", "alarm"),
        MomentKind::Warning => (reason, "caution"),
        MomentKind::Write | MomentKind::Event => return None,
    };
    Some(Note {
        target: axis.place(moment.at_ms),
        text: clip(text, LONGEST_REASON),
        class,
        layouts: Layout::BOTH.into(),
    })
}
