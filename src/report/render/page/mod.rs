//! One HTML file that needs no network and runs no script. Its markup is in `templates/`, where
//! every value is escaped.

mod activities;
mod audit;
mod axis;
mod badge;
mod chart;
mod conditions;
mod frame;
mod images;
mod moments;
mod notes;
mod parts;
mod release;
mod strip;

pub use self::audit::audit;
pub use self::frame::MARK;
pub use self::release::report;

#[cfg(test)]
mod tests;
