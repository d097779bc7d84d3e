//! Why something could not be read, and whose fault that is.

use std::error::Error;
use std::fmt::{self, Display};

use crate::limits::{Exceeded, Limit, Limits};

/// Something that was read, or the reason why not.
pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    /// The source said for certain that it does not hold the thing.
    Missing,
    /// The thing is there, and contradicts itself or what points to it.
    Broken,
    /// The network, the credentials or this machine: nothing is known about the release.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub blame: Blame,
    pub message: String,
    pub remedy: Option<String>,
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.remedy {
            Some(remedy) => write!(f, "{}\n{remedy}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl Error for Fault {}

impl Fault {
    fn new(blame: Blame, message: impl Into<String>) -> Self {
        Self {
            blame,
            message: message.into(),
            remedy: None,
        }
    }

    pub fn missing(message: impl Into<String>) -> Self {
        Self::new(Blame::Missing, message)
    }

    pub fn broken(message: impl Into<String>) -> Self {
        Self::new(Blame::Broken, message)
    }

    pub fn unknown(message: impl Into<String>) -> Self {
        Self::new(Blame::Unknown, message)
    }

    pub fn limit(what: &str, exceeded: Exceeded) -> Self {
        Self::unknown(format!("{what} is {exceeded}"))
    }

    /// A temporary file could not be written.
    pub fn scratch(error: impl Display) -> Self {
        Self::unknown(format!("cannot write a temporary file: {error}"))
            .remedy("Free some space, or point TMPDIR at a writable folder.")
    }

    #[must_use]
    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }

    /// Puts the thing that was being read in front of the message.
    #[must_use]
    pub fn about(mut self, what: impl Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }

    /// For what the user named, whose absence is no verdict on the release.
    #[must_use]
    pub fn blameless(mut self) -> Self {
        self.blame = Blame::Unknown;
        self
    }
}

/// Turns a certain absence into `None`, and leaves every other fault a fault.
pub fn present<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Ok(value) => Ok(Some(value)),
        Err(fault) if fault.blame == Blame::Missing => Ok(None),
        Err(fault) => Err(fault),
    }
}

/// An error and its causes on one line, without repeating a cause that its parent already quotes.
pub fn with_causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

impl Limits {
    /// As `check`, with a fault that names `what` is too large.
    pub fn enforce(&self, limit: Limit, value: u64, what: &str) -> Result<()> {
        self.check(limit, value)
            .map_err(|exceeded| Fault::limit(what, exceeded))
    }
}
