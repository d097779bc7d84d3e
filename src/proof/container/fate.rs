//! How a container has fared, from the states that Docker reports. No I/O.

use std::fmt::{self, Display};
use std::time::Duration;

use super::docker::State;
use crate::limits::{Limit, Limits};
use crate::report::Judgement;

/// What Docker makes the exit status of a program that it cannot execute, or cannot find.
const CANNOT_EXECUTE: [i64; 2] = [126, 127];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    StayedUp,
    Exited(i64),
    /// Its program could not be executed.
    Unstartable(String),
    /// With what the health check last said.
    NeverHealthy(String),
    OutOfMemory,
    /// Docker could not start it, for a reason of its own.
    Refused(String),
}

impl Fate {
    /// `None` while it runs.
    pub fn of_ended(state: &State) -> Option<Self> {
        if state.running {
            None
        } else if state.is_out_of_memory && state.exit_code != 0 {
            Some(Self::OutOfMemory)
        } else if state.error.is_empty() {
            Some(Self::Exited(state.exit_code))
        } else if CANNOT_EXECUTE.contains(&state.exit_code) {
            Some(Self::Unstartable(state.error.clone()))
        } else {
            Some(Self::Refused(state.error.clone()))
        }
    }

    pub fn is_good(&self) -> bool {
        matches!(self, Self::StayedUp | Self::Exited(0))
    }

    /// The result if it is this machine's doing.
    pub fn excuse(&self, limits: &Limits) -> Option<Judgement> {
        match self {
            Self::OutOfMemory => {
                let exceeded = limits.exceeded(Limit::ContainerMemory);
                Some(Judgement::unknown(format!("the container is {exceeded}")))
            }
            Self::Refused(why) => Some(Judgement::unknown(format!(
                "Docker could not start it: {why}"
            ))),
            _ => None,
        }
    }
}

impl Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StayedUp => write!(f, "stays up"),
            Self::Exited(status) => write!(f, "exits with {status}"),
            Self::Unstartable(why) | Self::Refused(why) => write!(f, "cannot start: {why}"),
            Self::NeverHealthy(said) => write!(f, "does not turn healthy ({said})"),
            Self::OutOfMemory => write!(f, "runs out of memory"),
        }
    }
}

/// The watch over a program that should stay up or exit with 0.
pub struct Vigil {
    settle: Duration,
    /// How long its health check may fail, if it has one.
    health_patience: Option<Duration>,
    /// For a health check that is slow to end.
    longest_wait: Duration,
    was_healthy: bool,
}

impl Vigil {
    pub fn new(
        settle: Duration,
        health_patience: Option<Duration>,
        longest_wait: Duration,
    ) -> Self {
        Self {
            settle,
            health_patience,
            longest_wait,
            was_healthy: false,
        }
    }

    /// `None` while it is too early to say.
    pub fn fate(&mut self, state: &State, elapsed: Duration) -> Option<Fate> {
        let health = state.health.as_ref().map(|health| health.status.as_str());
        let is_healthy = health == Some("healthy");
        self.was_healthy |= is_healthy;
        let ended = Fate::of_ended(state);
        let Some(patience) = self.health_patience else {
            return ended.or((elapsed >= self.settle).then_some(Fate::StayedUp));
        };
        match ended {
            Some(Fate::Exited(0)) if !self.was_healthy => {
                Some(Fate::NeverHealthy("it exits with 0 first".into()))
            }
            Some(fate) => Some(fate),
            None if elapsed < self.settle => None,
            None if is_healthy => Some(Fate::StayedUp),
            None => {
                let has_failed = elapsed >= patience && health == Some("unhealthy");
                let is_over = has_failed || elapsed >= self.longest_wait;
                is_over.then(|| Fate::NeverHealthy(last_probe(state)))
            }
        }
    }
}

fn last_probe(state: &State) -> String {
    let probes = state
        .health
        .iter()
        .flat_map(|health| health.log.iter().flatten());
    let Some(probe) = probes.last() else {
        return "its check has not ended".into();
    };
    let output = probe.output.trim();
    let said = format!("its check exits with {}: {output}", probe.exit_code);
    said.trim_end_matches([':', ' ']).to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::proof::container::docker::Health;

    const SETTLE: u64 = 3;
    const PATIENCE: u64 = 6;

    #[test]
    fn a_check_that_has_yet_to_end_is_waited_for() {
        let state = State {
            running: true,
            health: Some(Health {
                status: "starting".into(),
                log: None,
            }),
            ..State::default()
        };
        let seconds = Duration::from_secs;
        let mut vigil = Vigil::new(seconds(SETTLE), Some(seconds(PATIENCE)), seconds(60));
        assert_eq!(vigil.fate(&state, seconds(59)), None);
        assert!(
            vigil
                .fate(&state, seconds(60))
                .is_some_and(|fate| !fate.is_good())
        );
    }

    proptest! {
        #[test]
        fn it_passes_only_having_stayed_up_or_exited_with_0_and_having_been_healthy(
            healthy in prop::collection::vec(any::<bool>(), 8),
            exit in prop::option::of((0..8u64, 0..2i64)),
            has_check: bool,
        ) {
            let patience = has_check.then_some(Duration::from_secs(PATIENCE));
            let mut vigil = Vigil::new(Duration::from_secs(SETTLE), patience, Duration::MAX);
            let exited_by = |second| exit.filter(|(at, _)| *at <= second).map(|(_, status)| status);
            let is_healthy = |second: u64| healthy[second as usize] && exited_by(second).is_none();
            let look = |second| {
                let status = if is_healthy(second) { "healthy" } else { "unhealthy" };
                let state = State {
                    running: exited_by(second).is_none(),
                    exit_code: exited_by(second).unwrap_or(0),
                    health: has_check.then(|| Health { status: status.into(), log: None }),
                    ..State::default()
                };
                Some((second, vigil.fate(&state, Duration::from_secs(second))?))
            };
            let (end, fate) = (0..=PATIENCE).find_map(look).expect("it ends in time");

            let is_good = match exited_by(end) {
                Some(status) => status == 0 && (!has_check || (0..end).any(is_healthy)),
                None => !has_check || is_healthy(end),
            };
            prop_assert_eq!(fate.is_good(), is_good);
            if exited_by(end).is_none() {
                let earliest = if is_good { SETTLE } else { PATIENCE };
                prop_assert!(end >= earliest);
            }
        }
    }
}
