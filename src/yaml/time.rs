//! A length of time, as a file or an option gives it.

use std::str::FromStr;
use std::time::Duration;

use crate::text::clip;

const LONGEST_QUOTE: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Time(Duration);

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        humantime::parse_duration(text).map(Self).map_err(|_| {
            let shown = clip(text, LONGEST_QUOTE);
            format!("`{shown}` is not a length of time; write it as 90s or 5m")
        })
    }
}

impl From<Time> for Duration {
    fn from(time: Time) -> Self {
        time.0
    }
}
