//! The phases that a proof goes through inside its cluster, and their order. No I/O.

use std::time::Duration;

use super::scenario::Scenario;
use super::settings::{Settings, Venue};
use crate::check_id::CheckId;

pub const DEFAULT_SETTLE_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// In a user's cluster, nothing is in the way.
    Survey,
    /// What the release needs before it is installed.
    SetUp,
    Install,
    /// The workloads become ready.
    RollOut,
    /// Some container runs the verified image.
    ConfirmImage,
    /// The scenario's steps.
    Scenario,
    /// Nothing restarts until this long after the roll-out.
    Settle(Duration),
    /// The workloads are still ready.
    ConfirmReady,
    /// No container keeps failing to watch the API.
    ReadLogs,
}

impl Phase {
    /// The check that gets the blame if the proof is cut off in this phase.
    pub fn check(self) -> CheckId {
        match self {
            Self::Survey => CheckId::ProofOverwrite,
            Self::SetUp => CheckId::ProofCluster,
            Self::Install => CheckId::ProofInstall,
            Self::RollOut | Self::ConfirmReady => CheckId::ProofReady,
            Self::ConfirmImage => CheckId::ProofImage,
            Self::Scenario => CheckId::ProofScenario,
            Self::Settle(_) => CheckId::ProofRestarts,
            Self::ReadLogs => CheckId::ProofLogs,
        }
    }

    /// Its name in the progress shown and in the report's timing. A brief one has none.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::SetUp => Some("set-up"),
            Self::Install => Some("install"),
            Self::RollOut => Some("roll-out"),
            Self::Scenario => Some("scenario"),
            Self::Settle(_) => Some("settling"),
            Self::Survey | Self::ConfirmImage | Self::ConfirmReady | Self::ReadLogs => None,
        }
    }
}

pub fn plan(scenario: &Scenario, settings: &Settings) -> Vec<Phase> {
    let mut phases = Vec::new();
    if matches!(settings.venue, Venue::Existing { .. }) {
        phases.push(Phase::Survey);
    }
    if settings.venue.is_installing() {
        phases.extend([Phase::SetUp, Phase::Install]);
    }
    phases.extend([Phase::RollOut, Phase::ConfirmImage]);
    if !scenario.definition.steps.is_empty() {
        phases.push(Phase::Scenario);
    }
    phases.push(Phase::Settle(settle_time(scenario, settings)));
    phases.extend([Phase::ConfirmReady, Phase::ReadLogs]);
    phases
}

/// The longer of the scenario's and the user's, if either is given.
pub fn settle_time(scenario: &Scenario, settings: &Settings) -> Duration {
    let longer = scenario.settle_time().max(settings.settle);
    longer.unwrap_or(DEFAULT_SETTLE_TIME)
}

#[cfg(test)]
mod tests {
    use super::Phase::{ConfirmImage, ConfirmReady, Install, RollOut, SetUp, Settle};
    use super::*;
    use crate::proof::fixtures::parse;
    use crate::proof::scenario::Overrides;

    fn scenario(definition: &str) -> Scenario {
        let empty = Scenario::load(
            None,
            &parse("{}"),
            &Overrides::default(),
            &Default::default(),
        );
        Scenario {
            definition: parse(definition),
            ..empty.unwrap()
        }
    }

    fn settings(venue: Venue) -> Settings {
        Settings {
            venue,
            settle: None,
            artifacts: "unused".into(),
        }
    }

    const KIND: Venue = Venue::Kind {
        node_image: None,
        keep: false,
    };
    const SETTLE: Phase = Settle(DEFAULT_SETTLE_TIME);

    #[test]
    fn the_steps_run_once_the_verified_image_is_up() {
        assert_eq!(
            plan(&scenario("steps: [gone: {object: a}]"), &settings(KIND)),
            [
                SetUp,
                Install,
                RollOut,
                ConfirmImage,
                Phase::Scenario,
                SETTLE,
                ConfirmReady,
                Phase::ReadLogs
            ]
        );
    }

    #[test]
    fn nothing_is_installed_in_a_users_cluster_unasked() {
        let venue = Venue::Existing {
            kubeconfig: "unused".into(),
            context: None,
            install: false,
            overwrite: false,
        };
        assert_eq!(
            plan(&scenario("{}"), &settings(venue)),
            [
                Phase::Survey,
                RollOut,
                ConfirmImage,
                SETTLE,
                ConfirmReady,
                Phase::ReadLogs
            ]
        );
    }

    #[test]
    fn the_user_can_lengthen_a_scenarios_settling_but_not_shorten_it() {
        let scenario = scenario("install: {settle: 5s}");
        for (asked, given) in [(1, 5), (60, 60)] {
            let mut settings = settings(KIND);
            settings.settle = Some(Duration::from_secs(asked));
            assert_eq!(settle_time(&scenario, &settings).as_secs(), given);
        }
    }
}
