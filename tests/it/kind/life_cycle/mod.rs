//! A small server through its installation, upgrade, rollback and removal, all in one cluster.

mod charts;
mod installs;
mod lab;
mod upgrades;

#[test]
#[ignore = "needs Docker, kind, helm, kubectl and a C compiler"]
fn a_release_is_proved_through_its_life_and_each_fault_goes_to_whoever_made_it() {
    let lab = upgrades::a_sound_upgrade_is_evidence_of_one();
    upgrades::each_break_fails_its_own_check(&lab);
    upgrades::the_previous_releases_faults_are_unknown(&lab);
    upgrades::manifests_and_pods_that_stay_are_upgraded_too(&lab);
    installs::a_workload_counts_only_if_it_is_seen_to_work(&lab);
    installs::a_controller_that_cannot_watch_warns(&lab);
    installs::a_request_must_be_answered_by_the_release(&lab);
    installs::a_hook_does_not_take_the_users_object(&lab);
    installs::only_the_crds_that_helm_would_make_are_made(&lab);
    assert_eq!(
        lab.tool("kubectl get deployments,jobs,crds --output name"),
        ""
    );
}
