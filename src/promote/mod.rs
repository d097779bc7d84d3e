//! Verifies a release, asks the gate, and copies by digest what the gate lets through.

mod companions;
mod content;
mod copy;
mod evidence;
mod floats;
mod gate;
mod order;
mod request;
mod run;
mod standing;
mod survey;
mod write;

pub use self::evidence::signature_path;
pub use self::order::Order;
pub use self::run::Promotion;
