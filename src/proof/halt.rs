//! The failed or unknown result that ends a proof early.

use std::fmt::Display;

use crate::check_id::CheckId;
use crate::fault::{Blame, Fault};
use crate::report::{Judgement, Outcome};

#[derive(Debug)]
pub struct Halt {
    pub judgement: Box<Judgement>,
    /// `None` leaves the blame with the check that is under way.
    pub check: Option<CheckId>,
    /// The kind of scenario step that it came from, if it came from one.
    pub step: Option<StepKind>,
    /// The name of the log of the container whose ending it is about.
    pub crash_log: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    Action,
    /// Its failing says something about the release's behaviour.
    Assertion,
}

impl Halt {
    /// For a result that belongs to one check, whichever is under way.
    pub fn of(check: CheckId, judgement: Judgement) -> Self {
        Self::from(judgement).during(check)
    }

    /// Gives it to this check, unless it already belongs to one.
    #[must_use]
    pub fn during(mut self, check: CheckId) -> Self {
        self.check.get_or_insert(check);
        self
    }

    /// Gives it to this check whichever it belongs to, and says what it is about.
    #[must_use]
    pub fn about(self, check: CheckId, what: impl Display) -> Self {
        Self::of(check, self.judgement.about(what)).with_crash_log(self.crash_log)
    }

    #[must_use]
    pub fn with_crash_log(self, crash_log: Option<String>) -> Self {
        Self { crash_log, ..self }
    }

    /// Whatever is wrong with the release to upgrade from, it is not this one's fault.
    #[must_use]
    pub fn of_previous(self, name: &str) -> Self {
        let mut halt = self.about(
            CheckId::ProofUpgrade,
            format!("the previous release, {name}"),
        );
        halt.judgement.outcome = Outcome::Unknown;
        halt
    }

    pub fn is_failed_assertion(&self) -> bool {
        self.judgement.outcome == Outcome::Failed && self.step == Some(StepKind::Assertion)
    }
}

pub fn halt_if_any(reason: Option<impl Into<Halt>>) -> Result<(), Halt> {
    match reason {
        Some(reason) => Err(reason.into()),
        None => Ok(()),
    }
}

impl From<Box<Judgement>> for Halt {
    fn from(judgement: Box<Judgement>) -> Self {
        Self {
            judgement,
            check: None,
            step: None,
            crash_log: None,
        }
    }
}

impl From<Judgement> for Halt {
    fn from(judgement: Judgement) -> Self {
        Box::new(judgement).into()
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        match fault.blame {
            Blame::Broken => Judgement::of_fault(&fault).into(),
            // What is missing from a cluster may be a slip in the scenario.
            Blame::Missing | Blame::Unknown => Judgement::unread(&fault).into(),
        }
    }
}
