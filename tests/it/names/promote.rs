//! `promote` writes the policy's floats that a release leads.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::subsequence;

use super::{FLOATS, refusing};
use crate::support::*;

fn promote(project: &Project, version: &str) -> Ran {
    project.push("staging:rc", &part_of("app", version));
    project.run(&format!("promote HOST/staging:rc --to HOST/app:{version}"))
}

fn written(project: &Project) -> BTreeSet<String> {
    project.written().into_iter().collect()
}

#[test]
fn it_names_any_other_that_it_leaves_behind() {
    let project = new_project();
    project.release("1.3.0", "latest 1").policy(FLOATS);
    let ran = promote(&project, VERSION);
    assert_eq!(
        ran.warns("tags.floating", &["app:1 is left behind on 1.3.0"])
            .notable()
            .len(),
        1
    );
    assert_eq!(
        Vec::from_iter(written(&project)),
        ["app:1.4", "app:1.4.0", "app:latest"]
    );
}

#[test]
fn each_companion_gets_them_and_a_listed_word_moves() {
    let project = new_project();
    project
        .release("1.3.0", "lts-1")
        .push("app:rc", &part("app"))
        .push("webhook:rc", &part("webhook"));
    project.policy("floats: ['lts-{major}']\ncompanions: [image: HOST/webhook]");
    project
        .run("promote HOST/app:rc --to HOST/app:1.4.0")
        .clean();
    assert_eq!(
        project.written(),
        ["webhook:1.4.0", "app:1.4.0", "webhook:lts-1", "app:lts-1"]
    );
}

#[test]
fn a_float_is_written_only_under_its_own_channels_rules() {
    let project = new_project();
    project.policy(&format!(
        "{FLOATS}\nchannels: {{floating: {{git: {{branch: main}}}}}}"
    ));
    promote(&project, VERSION).doubts("git.branch", &["app:latest"]);
}

#[test]
fn one_that_is_ahead_is_left_and_one_that_cannot_be_read_stops_it() {
    let project = new_project();
    project
        .push("app:latest", &part_of("app", "1.5.0"))
        .policy(FLOATS);
    promote(&project, VERSION).warns("tags.floating", &["latest", "ahead"]);
    assert!(!written(&project).contains("app:latest"));

    promote(refusing(&["/app/tags/"]).policy(FLOATS), VERSION)
        .refuses(&["whether this release leads", "403"]);
}

const VERSIONS: [&str; 8] = [
    "1.3.0",
    "1.3.1",
    "1.4.0-rc.1",
    "1.4.0",
    "1.4.1-debug",
    "1.10.0",
    "2.0.0-beta.1",
    "2.0.0",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn in_whatever_order_releases_come_each_float_ends_on_the_newest_stable_one(
        order in subsequence(VERSIONS.to_vec(), 2..6).prop_shuffle(),
    ) {
        let project = new_project();
        project.policy("floats: [latest, '{major}', '{major}.{minor}']");
        for version in &order {
            promote(&project, version).clean();
        }
        let tags = project.tags();
        let mut expected = std::collections::BTreeMap::new();
        for version in VERSIONS.iter().filter(|version| order.contains(version)) {
            let digest = &tags[&format!("app:{version}")];
            expected.insert(format!("app:{version}"), digest.clone());
            if let [major, minor, _] = version.split(['.', '-']).collect::<Vec<_>>()[..] {
                for float in ["latest".to_owned(), major.to_owned(), format!("{major}.{minor}")] {
                    expected.insert(format!("app:{float}"), digest.clone());
                }
            }
        }
        expected.insert("staging:rc".into(), tags["staging:rc"].clone());
        prop_assert_eq!(tags, expected);
    }
}
