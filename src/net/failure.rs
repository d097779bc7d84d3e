//! Why one attempt failed, and so whether another is worth making.

use std::time::Duration;

use crate::fault::Fault;

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// What to report if this attempt is the last.
    pub fault: Fault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// Another attempt would end the same way.
    Permanent,
    /// The server speaks TLS, with a certificate that is not accepted. That is permanent too.
    Certificate,
    /// The server was busy or its answer was garbled. It may have said when to come back.
    Transient { retry_after: Option<Duration> },
    /// The connection failed, broke or stalled.
    Connection,
}

impl Failure {
    pub fn new(kind: FailureKind, fault: Fault) -> Self {
        Self { kind, fault }
    }

    /// An answer that is of no use, though the next may be.
    pub fn transient(message: impl Into<String>) -> Self {
        let kind = FailureKind::Transient { retry_after: None };
        Self::new(kind, Fault::unknown(message))
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::new(FailureKind::Permanent, fault)
    }
}
