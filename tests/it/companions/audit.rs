//! The history of a release of several images.

use super::WEBHOOK;
use crate::support::*;

#[test]
fn each_image_has_its_own_history_from_the_release_that_first_had_it() {
    let project = new_project();
    for minor in 1..=9 {
        let version = format!("1.{minor}.0");
        project.push(&format!("app:{version}"), &part_of("app", &version));
        let webhook = match minor {
            1 | 8 => continue,
            4 | 5 => broken_part("webhook"),
            _ => part("webhook"),
        };
        let webhook = labelled(webhook, VERSION_LABEL, &version).into_iter();
        let with_base: Vec<Image> = webhook
            .map(|image| image.with(&[file("base", "shared")]))
            .collect();
        project.push(&format!("webhook:{version}"), &with_base);
    }
    project.push("app:1.1 app:sha-abc1234", &part_of("app", "1.1.0"));
    let ran = project.policy(WEBHOOK).run("audit HOST/app");
    let webhook = project.fill("HOST/webhook");
    assert_eq!(
        ran.exits(1).report["failures"],
        json!([
            {"check": "binary.architecture", "image": webhook, "platform": "linux/arm64",
             "lastGood": "1.3.0", "firstBad": "1.4.0", "lastBad": "1.5.0", "fixedIn": "1.6.0"},
            {"check": "index.read", "image": webhook, "platform": null,
             "lastGood": "1.7.0", "firstBad": "1.8.0", "lastBad": "1.8.0", "fixedIn": "1.9.0"},
        ])
    );
    let tags = ran.report["tags"].as_array().unwrap().iter();
    let rejected: Vec<&Value> = tags
        .filter(|tag| tag["verdict"] != "accepted")
        .map(|tag| &tag["tag"])
        .collect();
    assert_eq!(rejected, ["1.4.0", "1.5.0", "1.8.0"]);
    let base = sha256(&layer(&[file("base", "shared")]).blob);
    assert_eq!(project.registry.server.count(&base), 1);
}
