//! Labels under a strip, for what is too brief to hold its own.
//!
//! With no script, nothing can be measured in the browser. So they are laid out here for the least
//! width of each of the page's two layouts, and the style sheet shows one set.

use std::ops::Range;

use super::axis::Percent;

/// In pixels, as are the other sizes. It is generous for the 11px type of the labels.
const CHARACTER_WIDTH: f64 = 6.8;
const PADDING: f64 = 8.0;
const LINE_HEIGHT: usize = 15;
const MOST_LINES: usize = 5;
/// So that a note with a reason in it fits the narrow layout.
pub const LONGEST_REASON: usize = 26;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Layout {
    Narrow,
    Wide,
}

impl Layout {
    pub const BOTH: [Self; 2] = [Self::Narrow, Self::Wide];

    /// How much of the drawing's width a text may take.
    pub fn room_for(self, text: &str) -> Percent {
        let least_width = match self {
            Self::Narrow => 300.0,
            Self::Wide => 680.0,
        };
        let pixels = text.chars().count() as f64 * CHARACTER_WIDTH + PADDING;
        Percent((100.0 * pixels / least_width).min(100.0))
    }
}

pub struct Note {
    /// What it points at.
    pub target: Percent,
    pub text: String,
    pub class: &'static str,
    /// Those that need it.
    pub layouts: Vec<Layout>,
}

pub struct PlacedNote<'a> {
    pub note: &'a Note,
    pub middle: Percent,
    pub top: usize,
}

pub struct Notes<'a> {
    pub layout: Layout,
    pub placed: Vec<PlacedNote<'a>>,
    pub height: usize,
}

impl<'a> Notes<'a> {
    /// The most important come first. Those that find no room are left out.
    pub fn lay_out(notes: &'a [Note], layout: Layout) -> Self {
        let mut lines: [Vec<Range<f64>>; MOST_LINES] = Default::default();
        let mut placed = Vec::new();
        for note in notes.iter().filter(|it| it.layouts.contains(&layout)) {
            let width = layout.room_for(&note.text).0;
            let left = (note.target.0 - width / 2.0).clamp(0.0, 100.0 - width);
            let is_clear = |taken: &Range<f64>| taken.end <= left || left + width <= taken.start;
            if let Some(line) = lines.iter().position(|line| line.iter().all(is_clear)) {
                lines[line].push(left..left + width);
                placed.push(PlacedNote {
                    note,
                    middle: Percent(left + width / 2.0),
                    top: line * LINE_HEIGHT + 5,
                });
            }
        }
        let lowest = placed.iter().map(|note| note.top + LINE_HEIGHT).max();
        Self {
            layout,
            placed,
            height: lowest.unwrap_or(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_stay_inside_the_drawing_and_off_each_other() {
        let note = |target| Note {
            target: Percent(target),
            text: "a".repeat(10),
            class: "",
            layouts: Layout::BOTH.into(),
        };
        let targets = [0.0, 100.0, 5.0, 5.0, 5.0, 5.0, 5.0];
        let wanted = targets.map(note);
        let notes = Notes::lay_out(&wanted, Layout::Narrow);
        let tops = Vec::from_iter(notes.placed.iter().map(|note| note.top));
        assert_eq!(tops, [5, 5, 20, 35, 50, 65]);
        let middles = [0, 1].map(|index| notes.placed[index].middle.to_string());
        assert_eq!(middles, ["12.67%", "87.33%"]);
    }
}
