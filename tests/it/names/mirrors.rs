//! A mirror holds the published release.

use super::{FLOATS, refusing};
use crate::support::*;

const VERIFY: &str = "verify HOST/app:1.4.0";
const MIRROR: &str = "mirrors: [HOST/backup]";

#[test]
fn one_that_lacks_it_or_holds_another_digest_warns() {
    let project = new_project();
    project.release(VERSION, "rc").policy(MIRROR);
    project
        .run(VERIFY)
        .warns("tags.mirrors", &["backup:1.4.0 does not exist"]);
    project
        .run("verify HOST/app:rc --as HOST/app:1.4.0")
        .clean();
    project.push("backup:1.4.0", &part("rebuilt"));
    project
        .run(VERIFY)
        .warns("tags.mirrors", &["backup:1.4.0", "another digest"]);
    project
        .run("verify HOST/backup:1.4.0")
        .warns("tags.mirrors", &["app:1.4.0"]);
    project
        .push("backup:1.4.0", &part("app"))
        .run(VERIFY)
        .clean()
        .has("passed", "tags.mirrors", &[]);
    project
        .push("backup:latest", &part_of("app", "1.3.0"))
        .run(VERIFY)
        .warns("tags.floating", &["backup:latest"]);
}

#[test]
fn one_that_cannot_be_read_is_unknown() {
    refusing(&["backup"])
        .release(VERSION, "")
        .policy(MIRROR)
        .run(VERIFY)
        .doubts("tags.mirrors", &["403"]);
}

#[test]
fn a_promotion_names_those_that_it_does_not_write() {
    let project = new_project();
    project.push("app:rc", &part("app")).policy(MIRROR);
    let promote = |more: &str| {
        project
            .run(&format!("promote HOST/app:rc --to HOST/app:1.4.0 {more}"))
            .clean()
            .not_verified()
    };
    assert!(promote("").contains("/backup"));
    assert!(!promote("HOST/backup:1.4.0").contains("/backup"));
}

#[test]
fn a_backport_does_not_lead_there_for_want_of_newer_releases() {
    let project = new_project();
    project
        .release(VERSION, "1.4")
        .release("2.0.0", "latest 2.0")
        .policy(&format!("{MIRROR}\n{FLOATS}"));
    project
        .run("promote HOST/app:1.4.0 --to HOST/backup:1.4.0")
        .clean();
    assert_eq!(project.written(), ["backup:1.4.0", "backup:1.4"]);
    project.run(VERIFY).clean();
}
