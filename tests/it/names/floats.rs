//! What `verify` and `audit` say of floating tags.

use super::{FLOATS, refusing};
use crate::support::*;

const VERIFY: &str = "verify HOST/app:1.4.1";

#[test]
fn a_tag_that_stayed_on_an_older_release_warns_and_fails_if_the_policy_names_it() {
    for tag in ["latest", "1.4", "1", "v1.4"] {
        let project = new_project();
        project.release("1.4.0", tag).release("1.4.1", "");
        let stale = format!("app:{tag} still holds 1.4.0");
        project.run(VERIFY).warns("tags.floating", &[&stale]);
        project
            .run(&format!("verify HOST/app:{tag}"))
            .warns("tags.floating", &[&stale]);
        project
            .release("1.4.1", tag)
            .run(VERIFY)
            .clean()
            .has("passed", "tags.floating", &[tag]);
    }
    let project = new_project();
    project
        .release("1.4.0", "latest")
        .release("1.4.1", "")
        .policy(FLOATS);
    project
        .run(VERIFY)
        .fails("tags.floating", &["latest still holds"])
        .fails("tags.floating", &["app:1.4 does not exist"]);
    project.release("1.4.1", "latest 1.4").run(VERIFY).clean();
}

#[test]
fn only_a_stable_release_of_the_tags_own_series_and_flavour_moves_it() {
    let project = new_project();
    project
        .release("1.4.1", "1.4")
        .release("1.5.0", "1.5 1 latest")
        .policy(FLOATS);
    for version in [
        "1.6.0-rc.1",
        "1.5.1-debug",
        "1.5.0-3-gabc1234",
        "2026.01.05-rc.1",
    ] {
        project
            .release(version, "")
            .run(&format!("verify HOST/app:{version}"))
            .clean();
    }
    project.release("2026.01.05", "");
    project.run(VERIFY).clean();
    project.run("verify HOST/app:1.5.0").clean();
    project.push("app:rc staging:1.6.0", &part_of("app", "1.6.0"));
    project
        .run("verify HOST/app:rc --as HOST/app:1.6.0")
        .clean();
    project
        .run("verify HOST/staging:1.6.0 --policy relproof.yaml")
        .clean();
}

#[test]
fn an_unlabelled_image_is_the_version_of_the_tag_that_holds_it() {
    let project = new_project();
    project
        .push("app:1.4.0 app:latest", &part_of("old", ""))
        .push("app:1.4.1", &part_of("new", ""));
    project
        .run(VERIFY)
        .warns("tags.floating", &["still holds 1.4.0"]);

    project.push("app:latest", &part_of("a build of main", ""));
    assert!(
        project
            .run(VERIFY)
            .clean()
            .not_verified()
            .contains("floating tags")
    );
    project
        .policy("floats: [latest]\nchecks: {labels.*: off}")
        .run(VERIFY)
        .doubts("tags.floating", &["states no version"]);
}

#[test]
fn tags_that_cannot_be_read_count_only_if_the_policy_names_them() {
    let project = refusing(&["/tags/", "latest"]);
    assert!(
        project
            .release("1.4.1", "")
            .run(VERIFY)
            .clean()
            .not_verified()
            .contains("floating tags")
    );
    project
        .policy(FLOATS)
        .run(VERIFY)
        .doubts("tags.floating", &["403"]);

    let unlisted = refusing(&["/tags/"]);
    unlisted
        .release("1.4.0", "latest")
        .release("1.4.1", "")
        .run(VERIFY)
        .warns("tags.floating", &["1.4.0"]);
}

#[test]
fn a_companions_tags_float_too() {
    let project = new_project();
    project
        .release("1.4.1", "latest")
        .push("webhook:1.4.1", &part_of("webhook", "1.4.1"));
    project
        .push("webhook:latest", &part("webhook"))
        .policy("companions: [image: HOST/webhook]");
    project
        .run(VERIFY)
        .warns("tags.floating", &["webhook:latest"]);
}

#[test]
fn an_audit_shows_it_at_the_tag_and_at_the_release_that_it_missed() {
    let project = new_project();
    project
        .release("1.3.0", "1.3")
        .release("1.4.0", "1.4")
        .release("1.4.1", "latest")
        .policy(FLOATS);
    let ran = project.run("audit HOST/app");
    let tags = ran.exits(1).report["tags"].as_array().unwrap();
    let rejected = tags.iter().filter(|tag| tag["verdict"] == "rejected");
    assert_eq!(
        rejected.map(|tag| &tag["tag"]).collect::<Vec<_>>(),
        ["1.4.1", "1.4"]
    );
    assert_eq!(ran.report["failures"][0]["check"], "tags.floating");
    assert_eq!(project.registry.server.count("/tags/"), 1);
}

#[test]
fn a_float_that_is_no_series_is_refused() {
    for float in [
        "'{version}'",
        "'{minor}'",
        "'{major}.{minor}.0'",
        "'a b'",
        "'{major}{major}'",
    ] {
        new_project()
            .policy(&format!("floats: [{float}]"))
            .run(VERIFY)
            .refuses(&["relproof.yaml:3", "many releases"]);
    }
}

#[test]
fn neither_a_branchs_tag_nor_a_base_images_label_passes_for_a_newer_release() {
    let project = new_project();
    project
        .release("1.4.1", "latest 1.4")
        .push("app:1.5", &part_of("app", "1.5.0-dev"));
    project.policy(FLOATS).run(VERIFY).clean();
    project.push("app:1.4.0 app:latest", &part_of("app", "9.4"));
    project
        .run(VERIFY)
        .fails("tags.floating", &["latest still holds 1.4.0"]);
}

#[test]
fn a_series_tag_that_holds_a_later_series_is_wrong_too() {
    let project = new_project();
    project.release("1.4.1", "").release("2.0.0", "latest 1.4");
    project
        .run(VERIFY)
        .warns("tags.floating", &["app:1.4 holds 2.0.0"]);
    project
        .policy(FLOATS)
        .run(VERIFY)
        .fails("tags.floating", &["another series"]);
}

#[test]
fn a_release_in_a_channel_of_the_policys_own_still_has_floats_and_mirrors() {
    let project = new_project();
    project.release("1.4.0", "latest 1.4").release("1.4.1", "");
    project.policy(&format!(
        "{FLOATS}\nmirrors: [HOST/backup]\nchannels: {{lts: {{tags: [1.4.*]}}}}"
    ));
    project.run(VERIFY).fails("tags.floating", &["latest"]).has(
        "warned",
        "tags.mirrors",
        &["backup"],
    );
    project
        .run("promote HOST/app:1.4.1 --to HOST/app:1.4.1")
        .clean();
    assert_eq!(project.written().len(), 2);
}

#[test]
fn a_nightly_in_a_channel_of_its_own_takes_no_float() {
    for (nightly, rules) in [
        ("2026.01.05", "tags: [20*]"),
        ("9.0.7", "tags: [9.*], version: label"),
    ] {
        let project = new_project();
        project
            .release("1.4.0", "latest")
            .push("app:rc", &part_of("app", nightly));
        project.policy(&format!(
            "floats: [latest]\nchannels: {{nightly: {{{rules}}}}}"
        ));
        project
            .run(&format!("promote HOST/app:rc --to HOST/app:{nightly}"))
            .clean();
        assert_eq!(project.written(), [format!("app:{nightly}")]);
    }
}

#[test]
fn a_backport_does_not_lead_a_release_of_two_numbers() {
    let project = new_project();
    project
        .release("1.4", "")
        .release("1.5", "")
        .push("app:rc", &part_of("app", "1.4.1"));
    project
        .policy("floats: [latest]")
        .run("promote HOST/app:rc --to HOST/app:1.4.1")
        .clean();
    assert_eq!(project.written(), ["app:1.4.1"]);
    project.push("app:latest", &part_of("app", "1.4.1"));
    project
        .run(VERIFY)
        .fails("tags.floating", &["should follow 1.5"]);
}

#[test]
fn a_label_of_two_numbers_stands_where_a_tag_bears_it_out() {
    let project = new_project();
    project
        .release("2.0", "2026.01.05 latest")
        .push("app:rc", &part_of("app", "2.1"));
    project
        .run("promote HOST/app:rc --to HOST/app:2.1 HOST/app:latest")
        .clean();
    assert_eq!(project.tags()["app:latest"], project.tags()["app:rc"]);
}
