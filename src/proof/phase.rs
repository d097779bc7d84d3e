//! The phases that a proof goes through inside its cluster, and their order. No I/O.

use std::time::Duration;

use super::scenario::Scenario;
use super::settings::{Settings, Venue};
use crate::check_id::CheckId;
use crate::policy::Route;

const DEFAULT_SETTLE_TIME: Duration = Duration::from_secs(10);

/// A run of phases in which one release is judged, and one party is to blame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    SetUp,
    /// The release to upgrade from.
    Previous,
    Release,
    RollBack,
    /// So that it is this release's chart that is uninstalled.
    UpgradeAgain,
    Uninstall,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// In a user's cluster, nothing is in the way.
    Survey,
    /// What the release needs before it is installed.
    SetUp,
    /// Notes what is there, to tell later what is left.
    TakeInventory,
    Change(Change),
    /// The workloads become ready.
    RollOut,
    /// A Job from each CronJob completes.
    CronJobs,
    /// Some container runs the verified image.
    ConfirmImage,
    /// The scenario's steps from before an upgrade.
    Preparation,
    /// The scenario's other steps.
    Scenario,
    HelmTest,
    /// Nothing restarts until this long after the roll-out.
    Settle(Duration),
    /// The workloads are still ready.
    ConfirmReady,
    /// No container keeps failing to watch the API.
    ReadLogs,
    Uninstall,
}

/// How a release's objects come to be in the cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Install,
    Upgrade,
    RollBack,
}

impl Phase {
    /// The check that gets the blame if the proof is cut off in this phase.
    pub fn check(self) -> CheckId {
        match self {
            Self::Survey => CheckId::ProofOverwrite,
            Self::SetUp | Self::TakeInventory => CheckId::ProofCluster,
            Self::Change(Change::Install) => CheckId::ProofInstall,
            Self::Change(Change::Upgrade) => CheckId::ProofUpgrade,
            Self::Change(Change::RollBack) => CheckId::ProofRollback,
            Self::RollOut | Self::CronJobs | Self::ConfirmReady => CheckId::ProofReady,
            Self::ConfirmImage => CheckId::ProofImage,
            Self::Preparation | Self::Scenario => CheckId::ProofScenario,
            Self::HelmTest => CheckId::ProofHelmTest,
            Self::Settle(_) => CheckId::ProofRestarts,
            Self::ReadLogs => CheckId::ProofLogs,
            Self::Uninstall => CheckId::ProofUninstall,
        }
    }

    /// Its name in the progress shown and in the report's timing. A brief one has none.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::SetUp => Some("set-up"),
            Self::Change(Change::Install) => Some("install"),
            Self::Change(Change::Upgrade) => Some("upgrade"),
            Self::Change(Change::RollBack) => Some("rollback"),
            Self::RollOut => Some("roll-out"),
            Self::Preparation | Self::Scenario => Some("scenario"),
            Self::HelmTest => Some("helm test"),
            Self::Settle(_) => Some("settling"),
            Self::Uninstall => Some("uninstall"),
            Self::Survey
            | Self::TakeInventory
            | Self::CronJobs
            | Self::ConfirmImage
            | Self::ConfirmReady
            | Self::ReadLogs => None,
        }
    }
}

pub fn plan(scenario: &Scenario, route: Route, settings: &Settings) -> Vec<(Stage, Vec<Phase>)> {
    use Change::{Install, RollBack, Upgrade};
    use Phase::{ConfirmImage, RollOut};

    let is_installing = settings.venue.is_installing();
    let is_existing = matches!(settings.venue, Venue::Existing { .. });
    let set_up = [
        is_existing.then_some(Phase::Survey),
        is_installing.then_some(Phase::SetUp),
    ];
    let mut stages = vec![(Stage::SetUp, set_up.into_iter().flatten().collect())];

    let has_preparation = !scenario.definition.before_upgrade.is_empty();
    let preparation = has_preparation.then_some(Phase::Preparation);
    let settle = Phase::Settle(settle_time(scenario, settings));
    let mut release = match route {
        Route::Upgrade => {
            let mut previous = vec![
                Phase::TakeInventory,
                Phase::Change(Install),
                RollOut,
                ConfirmImage,
            ];
            previous.extend(preparation);
            // Or a crash of its own would be put down to the rollback.
            previous.push(settle);
            stages.push((Stage::Previous, previous));
            vec![
                Phase::Change(Upgrade),
                RollOut,
                Phase::CronJobs,
                ConfirmImage,
            ]
        }
        Route::FirstInstallation => {
            let mut release = Vec::from_iter(is_installing.then_some(Phase::Change(Install)));
            release.extend([RollOut, Phase::CronJobs, ConfirmImage]);
            release.extend(preparation);
            release
        }
    };
    release.extend(scenario.has_steps().then_some(Phase::Scenario));
    release.extend(settings.helm_test.then_some(Phase::HelmTest));
    release.push(settle);
    release.extend([Phase::ConfirmReady, Phase::ReadLogs]);
    stages.push((Stage::Release, release));

    if route == Route::Upgrade {
        if scenario.rolls_back() {
            stages.push((
                Stage::RollBack,
                vec![Phase::Change(RollBack), RollOut, ConfirmImage],
            ));
            stages.push((Stage::UpgradeAgain, vec![Phase::Change(Upgrade), RollOut]));
        }
        stages.push((Stage::Uninstall, vec![Phase::Uninstall]));
    }
    stages
}

/// The longer of the scenario's and the user's, if either is given.
pub fn settle_time(scenario: &Scenario, settings: &Settings) -> Duration {
    let longer = scenario.settle_time().max(settings.settle);
    longer.unwrap_or(DEFAULT_SETTLE_TIME)
}

/// Why the proof is no evidence, if the user has asked for less than is required.
pub fn short_settling(scenario: &Scenario, settings: &Settings) -> Option<&'static str> {
    let required = scenario.settle_time().unwrap_or(DEFAULT_SETTLE_TIME);
    (settle_time(scenario, settings) < required).then_some("--settle cut the settling time short")
}

#[cfg(test)]
mod tests {
    use super::Phase::{
        ConfirmImage, ConfirmReady, CronJobs, Preparation, ReadLogs, RollOut, SetUp, Settle,
    };
    use super::*;
    use crate::proof::fixtures::scenario;

    fn settings(venue: Venue) -> Settings {
        Settings {
            venue,
            settle: None,
            helm_test: false,
            args: Vec::new(),
            env: Vec::new(),
            artifacts: "unused".into(),
        }
    }

    const KIND: Venue = Venue::Kind {
        node_image: None,
        keep: false,
    };
    const SETTLE: Phase = Settle(DEFAULT_SETTLE_TIME);

    fn phases(definition: &str, route: Route, venue: Venue) -> Vec<Phase> {
        let stages = plan(&scenario(definition), route, &settings(venue));
        stages.into_iter().flat_map(|(_, phases)| phases).collect()
    }

    #[test]
    fn the_steps_run_once_the_verified_image_is_up() {
        let definition = "{beforeUpgrade: [gone: {object: a}], steps: [gone: {object: a}]}";
        assert_eq!(
            phases(definition, Route::FirstInstallation, KIND),
            [
                SetUp,
                Phase::Change(Change::Install),
                RollOut,
                CronJobs,
                ConfirmImage,
                Preparation,
                Phase::Scenario,
                SETTLE,
                ConfirmReady,
                ReadLogs
            ]
        );
    }

    #[test]
    fn an_upgrade_is_prepared_on_the_previous_release_and_then_undone() {
        let stages = plan(
            &scenario("beforeUpgrade: [gone: {object: a}]"),
            Route::Upgrade,
            &settings(KIND),
        );
        let order: Vec<Stage> = stages.iter().map(|(stage, _)| *stage).collect();
        assert_eq!(
            order,
            [
                Stage::SetUp,
                Stage::Previous,
                Stage::Release,
                Stage::RollBack,
                Stage::UpgradeAgain,
                Stage::Uninstall
            ]
        );
        assert!(stages[1].1.contains(&Preparation) && !stages[2].1.contains(&Preparation));

        let one_way = phases("install: {rollback: false}", Route::Upgrade, KIND);
        assert!(one_way.ends_with(&[ReadLogs, Phase::Uninstall]));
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
            phases("{}", Route::FirstInstallation, venue),
            [
                Phase::Survey,
                RollOut,
                CronJobs,
                ConfirmImage,
                SETTLE,
                ConfirmReady,
                ReadLogs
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
