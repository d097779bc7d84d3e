//! One line of a timeline's lane, ready to be drawn.

use super::axis::{Axis, Percent, clock, length};
use super::notes::{Layout, Note, Notes};
use crate::report::{MomentKind, Period};

/// SVG draws nothing at all of a rectangle with no width.
const LEAST_WIDTH: f64 = 0.15;

#[derive(Default)]
pub struct Strip {
    pub label: String,
    /// The last is on top, as is the last pin.
    pub bars: Vec<Bar>,
    pub pins: Vec<Pin>,
    /// The most important first.
    pub notes: Vec<Note>,
}

impl Strip {
    pub fn laid_out_notes(&self) -> [Notes<'_>; 2] {
        Layout::BOTH.map(|layout| Notes::lay_out(&self.notes, layout))
    }
}

pub struct Pin {
    pub place: Percent,
    pub kind: MomentKind,
    pub tip: String,
}

pub struct Bar {
    pub left: Percent,
    pub width: Percent,
    pub class: String,
    pub tip: String,
    /// What is written in it, in each layout in which anything fits.
    pub labels: Vec<(Layout, String)>,
}

impl Bar {
    pub fn new(period: Period, axis: &Axis, class: &str, what: &str) -> Self {
        let (start, length) = (clock(period.start_ms), length(period));
        Self {
            left: axis.place(period.start_ms),
            width: Percent(axis.width(period).0.max(LEAST_WIDTH)),
            class: class.to_owned(),
            tip: format!("{what}, from {start} for {length}"),
            labels: Vec::new(),
        }
    }

    /// With the first of these that fits.
    pub fn labelled(mut self, choices: &[&str]) -> Self {
        for layout in Layout::BOTH {
            let fitting = choices.iter().find(|it| layout.room_for(it) <= self.width);
            self.labels
                .extend(fitting.map(|&text| (layout, text.into())));
        }
        self
    }

    /// It is left out of a layout in which the bar has that label.
    pub fn note(&self, text: &str, class: &'static str) -> Note {
        let has_it = |layout: &Layout| self.labels.contains(&(*layout, text.into()));
        Note {
            target: Percent(self.left.0 + self.width.0 / 2.0),
            text: text.into(),
            class,
            layouts: Layout::BOTH.into_iter().filter(|it| !has_it(it)).collect(),
        }
    }
}
