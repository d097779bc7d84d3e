//! Where a time is drawn.
//!
//! A proof waits for seconds and then acts in milliseconds. On an even scale, all that matters
//! would share a few pixels. So the room between two neighbouring times grows only with the cube
//! root of the time between them.

use std::fmt::{self, Display};

use itertools::Itertools;

use crate::report::Period;

const TICKS: usize = 8;

/// Of the width of the drawing.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Percent(pub f64);

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}%", self.0)
    }
}

pub struct Axis {
    /// Each time at which anything happened, in order, and its place.
    stops: Vec<(u64, Percent)>,
}

impl Axis {
    pub fn through(times: impl Iterator<Item = u64>) -> Self {
        let times = times.sorted().dedup().collect_vec();
        let mut distances = vec![0.0];
        let mut total = 0.0;
        for (earlier, later) in times.iter().tuple_windows() {
            total += ((later - earlier) as f64).cbrt();
            distances.push(total);
        }
        let place = |distance: f64| Percent(100.0 * distance / total.max(1.0));
        let places = distances.into_iter().map(place);
        Self {
            stops: times.into_iter().zip(places).collect(),
        }
    }

    /// Of one of the times that it was laid through.
    pub fn place(&self, time: u64) -> Percent {
        let index = self.stops.partition_point(|(stop, _)| *stop < time);
        self.stops.get(index).map_or(Percent(100.0), |stop| stop.1)
    }

    pub fn width(&self, period: Period) -> Percent {
        Percent(self.place(period.end_ms).0 - self.place(period.start_ms).0)
    }

    /// Evenly spaced places from the left edge on, each with its time.
    pub fn ticks(&self) -> Vec<(Percent, u64)> {
        let places = (0..TICKS).map(|tick| Percent(100.0 * tick as f64 / TICKS as f64));
        let tick = |place| Some((place, self.time_at(place)?));
        places.filter_map(tick).collect()
    }

    fn time_at(&self, place: Percent) -> Option<u64> {
        let mut pairs = self.stops.iter().tuple_windows();
        let (&(start, left), &(end, right)) = pairs.find(|(_, later)| later.1 > place)?;
        let share = (place.0 - left.0) / (right.0 - left.0);
        Some(start + (share * (end - start) as f64) as u64)
    }
}

/// Such as "11 ms" or "2.5 s".
pub fn length(period: Period) -> String {
    match period.length_ms() {
        0 => "under 1 ms".into(),
        milliseconds @ ..1000 => format!("{milliseconds} ms"),
        milliseconds => format!("{:.1} s", milliseconds as f64 / 1000.0),
    }
}

/// Such as "31.402 s".
pub fn clock(time: u64) -> String {
    format!("{}.{:03} s", time / 1000, time % 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_a_thousand_times_as_long_gets_ten_times_the_room() {
        let axis = Axis::through([8508, 500, 508, 500].into_iter());
        let places = [500, 508, 8508].map(|time| axis.place(time).to_string());
        assert_eq!(places, ["0.00%", "9.09%", "100.00%"]);
        assert_eq!(axis.ticks()[4], (Percent(50.0), 508 + 3600));
    }

    #[test]
    fn a_single_time_has_a_place_and_no_ticks() {
        let axis = Axis::through([7].into_iter());
        assert_eq!((axis.place(7), axis.ticks()), (Percent(0.0), Vec::new()));
    }
}
