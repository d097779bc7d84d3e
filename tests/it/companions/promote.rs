//! All the images are promoted, or none.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::WEBHOOK;
use crate::support::*;

const PROMOTE: &str = "promote HOST/app:rc --to HOST/app:1.4.0 HOST/app:latest";

fn candidates(webhook: &[Image]) -> Project {
    let project = new_project();
    project
        .push("app:rc", &part("app"))
        .push("webhook:rc", webhook)
        .policy(WEBHOOK);
    project
}

#[test]
fn each_image_gets_every_tag_with_companions_first_and_the_chart_last() {
    let project = candidates(&part("webhook"));
    project.policy(&format!("{WEBHOOK}\nchecks: {{workload.*: off}}"));
    project
        .sandbox
        .write("app.tgz", chart_of("example.com/app").archive());
    project
        .run(&format!(
            "{PROMOTE} --chart app.tgz --chart-to oci://HOST/charts/app"
        ))
        .clean();
    assert_eq!(
        project.written(),
        [
            "webhook:1.4.0",
            "app:1.4.0",
            "webhook:latest",
            "app:latest",
            "charts/app:1.4.0"
        ]
    );
    let tags = project.tags();
    for (name, tag) in [
        ("app", VERSION),
        ("app", "latest"),
        ("webhook", VERSION),
        ("webhook", "latest"),
    ] {
        assert_eq!(tags[&format!("{name}:{tag}")], tags[&format!("{name}:rc")]);
    }
}

#[test]
fn the_manifests_may_name_every_images_final_tag() {
    let project = candidates(&part("webhook"));
    project.manifests(&[pod_of("HOST/app:1.4.0"), pod_of("HOST/webhook:1.4.0")]);
    project
        .run(&format!("{PROMOTE} --manifests install.yaml"))
        .clean();
}

#[test]
fn whatever_stops_one_image_stops_them_all() {
    candidates(&broken_part("webhook"))
        .run(PROMOTE)
        .fails("binary.architecture", &["/webhook"]);
    candidates(&part("webhook"))
        .push("webhook:1.4.0", &part("another"))
        .run(PROMOTE)
        .fails("promote.target", &["webhook:1.4.0", "does not move"]);
    candidates(&part("webhook"))
        .push("webhook:latest", &part_of("webhook", "1.5.0"))
        .run(PROMOTE)
        .fails("promote.target", &["webhook:latest", "move back"]);
    candidates(&part_of("webhook", "1.3.0"))
        .policy(&format!("{WEBHOOK}\nchecks: {{labels.*: off}}"))
        .run(PROMOTE)
        .fails("promote.target", &["/webhook", "never given the tag"]);

    let unlabelled = part_of("webhook", "");
    candidates(&unlabelled)
        .push("webhook:1.3.0", &unlabelled)
        .policy(&format!("{WEBHOOK}\nchecks: {{labels.*: off}}"))
        .run(PROMOTE)
        .fails("promote.target", &["/webhook", "version 1.3.0"]);
}

#[test]
fn a_companion_goes_to_the_mirror_that_is_certainly_its_own() {
    let under = |own_mirrors: &str, targets: &str| {
        let project = candidates(&part("webhook"));
        project.policy(&format!(
            "mirrors: [HOST/qa/app, HOST/prod/app]\ncompanions: [{{image: HOST/webhook, mirrors: [{own_mirrors}]}}]"
        ));
        let ran = project.run(&format!("promote HOST/app:rc --to {targets}"));
        let mut written = project.written();
        written.sort();
        (ran, written)
    };
    let (_, written) = under("HOST/prod/webhook, HOST/qa/webhook", "HOST/qa/app:1.4.0");
    assert_eq!(written, ["qa/app:1.4.0", "qa/webhook:1.4.0"]);
    let (_, written) = under("HOST/prod/webhook", "HOST/qa/app:1.4.0 HOST/app:1.4.0");
    assert_eq!(written, ["app:1.4.0", "qa/app:1.4.0", "webhook:1.4.0"]);
    for own_mirrors in ["", "HOST/prod/webhook", "HOST/a/webhook, HOST/b/webhook"] {
        under(own_mirrors, "HOST/qa/app:1.4.0")
            .0
            .refuses(&["which repository of", "qa/app:1.4.0"]);
    }
}

#[test]
fn with_no_policy_a_companion_gets_only_the_tags_of_the_repository_beside_it() {
    let project = new_project();
    project
        .push("a/app:rc", &part("app"))
        .push("a/webhook:rc", &part("webhook"));
    let promote = |other: &str| {
        project.run(&format!(
            "promote HOST/a/app:rc --with HOST/a/webhook:rc --to HOST/a/app:1.4.0 {other}"
        ))
    };
    promote("HOST/qa/app:latest").refuses(&["qa/app:latest"]);
    promote("HOST/qa/app:1.4.0").clean();
    assert!(project.tags().contains_key("a/webhook:1.4.0"));
}

#[test]
fn a_candidate_elsewhere_needs_its_name() {
    let project = new_project();
    project
        .push("staging/app:rc", &part("app"))
        .push("staging/webhook:rc", &part("webhook"));
    let promote = |more: &str| {
        project.run(&format!(
            "promote HOST/staging/app:rc --to HOST/app:1.4.0 {more}"
        ))
    };
    promote("--with HOST/staging/webhook:rc").refuses(&["NAME=REF"]);
    project.run("promote HOST/staging/app:rc --to HOST/staging-eu/app:1.4.0 --with HOST/staging/webhook:rc").refuses(&["NAME=REF"]);
    project
        .push("app-build:rc", &part("app"))
        .push("webhook-build:rc", &part("webhook"));
    let from_build = "promote HOST/app-build:rc --to HOST/app:1.4.0 --dry-run --with";
    project
        .run(&format!("{from_build} HOST/webhook-build:rc"))
        .refuses(&["NAME=REF"]);
    project
        .run(&format!(
            "{from_build} HOST/webhook-build=HOST/webhook-build:rc"
        ))
        .clean();
    let with = "--with HOST/webhook=HOST/staging/webhook:rc";
    promote(&format!("HOST/webhook:1.4.0 {with}")).refuses(&["two images"]);

    project.policy(WEBHOOK);
    promote("--with HOST/webhok=HOST/staging/webhook:rc").refuses(&["webhok is not one"]);

    let own_rules = "schema: relproof.policy/v1\nimage: HOST/webhook\nplatforms: [linux/s390x]";
    project
        .policy("")
        .sandbox
        .write("policies/webhook.yaml", project.fill(own_rules));
    promote(with).refuses(&["policies/webhook.yaml"]);
    promote(&format!("{with} --policy relproof.yaml")).clean();
    assert_eq!(project.written(), ["webhook:1.4.0", "app:1.4.0"]);
}

#[test]
#[ignore = "needs docker-registry, crane and helm"]
fn cut_off_at_each_request_in_turn_three_images_and_a_chart_stay_whole_and_then_arrive() {
    let (from, to, sandbox) = (Registry::start(), Registry::start(), sandbox());
    let images = ["webhook", "injector", "app"];
    from.push(&attested(), "app:rc");
    for name in &images[..2] {
        from.push(&release(&part(name)[..1]), &format!("{name}:rc"));
    }
    let chart = from.push_chart(&chart_of("example.com/app"), "charts", "--plain-http");
    let digests = ["webhook:rc", "injector:rc", "app:rc", "charts/app:1.4.0"]
        .map(|name| from.digest(name).unwrap());
    let budget = Arc::new(AtomicUsize::new(0));
    let proxy = cutting_proxy(&to, budget.clone());

    for cut in 0.. {
        // Fresh repositories each time, so that the whole copy is to do.
        let (source, target) = (&from.host, format!("{}/at{cut}", proxy.host));
        sandbox.policy(&format!("{target}/app"), "checks: {workload.*: off}");
        let promote = format!(
            "promote {source}/app:rc --to {target}/app:{VERSION} {target}/app:latest \
             --with {target}/webhook={source}/webhook:rc --with {target}/injector={source}/injector:rc \
             --chart {chart} --chart-to oci://{target}/charts/app"
        );
        let holds =
            |name: &str, tag: &str, digest: &str| to.holds(&format!("at{cut}/{name}"), tag, digest);
        let stages = || {
            let of = |tag| {
                let [webhook, injector, app] =
                    [0, 1, 2].map(|place| holds(images[place], tag, &digests[place]));
                [vec![webhook, injector], vec![app]]
            };
            [
                &of(VERSION)[..],
                &of("latest"),
                &[vec![holds("charts/app", VERSION, &digests[3])]],
            ]
            .concat()
        };

        budget.store(cut, SeqCst);
        let first = sandbox.run(&format!("{promote} --patience 400ms"));
        let written = stages();
        for pair in written.windows(2) {
            assert!(
                !pair[1].contains(&true) || !pair[0].contains(&false),
                "cut at {cut}: {written:?}"
            );
        }
        if written[0].contains(&true) {
            // The registry takes a manifest only once it has all that the manifest lists.
            for (name, digest) in images.iter().chain(&["charts/app"]).zip(&digests) {
                assert!(
                    holds(name, digest, digest),
                    "cut at {cut}: a tag came before {name}"
                );
            }
        }
        if first.status == 0 {
            return assert!(cut > 60 && !written.concat().contains(&false));
        }
        first.exits(2);
        budget.store(usize::MAX, SeqCst);
        sandbox.run(&promote).clean();
        assert!(!stages().concat().contains(&false), "cut at {cut}");
    }
}
