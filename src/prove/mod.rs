//! `prove` as a whole: which image, which scenarios, and the baseline.

mod baseline;
mod check;
mod local;
mod releases;
mod request;
mod run;

pub use self::request::{Baseline, ImageOrigin, Request};
pub use self::run::Job;
