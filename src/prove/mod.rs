//! `prove` as a whole: which image, which scenarios, and the baseline.

mod baseline;
mod local;
mod run;

pub use self::run::{Baseline, ImageOrigin, Job, Request};
