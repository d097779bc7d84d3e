//! The gate, and the copy by digest, between real registries.

use super::versioned;
use crate::support::*;

fn root(repository: &Repository) -> Option<String> {
    Some(digest(&repository.tags[VERSION]))
}

#[test]
#[ignore = "needs docker-registry, crane, helm, cosign and oras"]
fn a_sound_release_arrives_whole_with_its_chart_signatures_and_referrers() {
    let (from, to, sandbox) = (Registry::start(), Registry::start(), sandbox());
    let (candidate, name, index) = (
        from.push(&attested(), "app:run-7"),
        format!("{}/org/app", to.host),
        root(&attested()).unwrap(),
    );
    let chart = from.push_chart(&chart_of(&name), "charts", "--plain-http");
    sandbox.tool("cosign generate-key-pair --output-key-prefix other");
    sandbox.tool("cosign generate-key-pair");
    let signer = "signer: {key: cosign.pub, transparencyLog: false}";
    sandbox.policy(
        &name,
        &format!(
            "public: true\nsignatures:\n- {{{signer}, subjects: [index, platforms, chart]}}\n- \
         {{{signer}, attestation: '{}'}}",
            "https://in-toto.io/attestation/test-result/v0.1"
        ),
    );
    let promote = format!(
        "promote {candidate} --to {name}:{VERSION} {name}:latest --chart {chart} --chart-to \
         oci://{}/charts/app",
        to.host
    );
    let (image, chart_digest) = (
        format!("{}/app@{index}", from.host),
        from.digest("charts/app:1.4.0").unwrap(),
    );

    sandbox
        .run(&promote)
        .fails("trust.signature", &["no valid signature", "the image"]);
    sandbox.tool(&format!("cosign sign {OFFLINE} --key other.key {image}"));
    sandbox
        .run(&format!("{promote} --output intoto=verdict.json"))
        .fails("trust.signature", &["no valid signature", "the image"]);
    sandbox.tool(&format!(
        "cosign sign {OFFLINE} --key cosign.key --recursive {image}"
    ));
    // The chart's signature is kept as cosign 2 keeps them.
    sandbox.tool(&format!(
        "cosign sign {OFFLINE} --key cosign.key --new-bundle-format=false \
         {}/charts/app@{chart_digest}",
        from.host
    ));
    assert_eq!(
        sandbox
            .run(&promote)
            .fails("trust.signature", &["attestation"])
            .notable()
            .len(),
        1
    );
    sandbox.tool("sh -c 'jq .predicate verdict.json >predicate.json'");
    sandbox.tool(&format!(
        "cosign attest {OFFLINE} --key cosign.key --type \
                           https://in-toto.io/attestation/test-result/v0.1 --predicate \
                           predicate.json {image}"
    ));
    sandbox.write("sbom.json", "{}").tool(&format!(
        "oras attach --plain-http --artifact-type application/x.sbom {image} sbom.json"
    ));

    assert!(
        sandbox
            .run(&format!("{promote} --dry-run"))
            .clean()
            .stdout
            .contains(r#""done": false"#)
    );
    assert!(!to.home.path("store").exists());
    sandbox.run(&promote).clean();
    assert_eq!(
        [
            to.digest("org/app:1.4.0"),
            to.digest("org/app:latest"),
            to.digest("charts/app:1.4.0")
        ],
        [Some(index.clone()), Some(index), Some(chart_digest)]
    );
    sandbox.tool(&format!(
        "crane validate --remote {name}:{VERSION} --platform linux/arm64"
    ));
    sandbox.tool(&format!(
        "helm pull oci://{}/charts/app --version {VERSION} --plain-http",
        to.host
    ));
    sandbox.tool(&format!(
        "cosign verify --key cosign.pub --insecure-ignore-tlog {name}:{VERSION}"
    ));
    assert!(
        sandbox
            .tool(&format!("oras discover --plain-http {name}:{VERSION}"))
            .contains("application/x.sbom")
    );
    let verify = format!(
        "verify {name}:{VERSION} --chart oci://{}/charts/app",
        to.host
    );
    sandbox
        .run(&verify)
        .clean()
        .has("passed", "trust.public", &[]);

    let stored = || to.home.tool("find store -type f -printf '%p %T@\\n'");
    let before = stored();
    assert_eq!(
        sandbox.run(&promote).clean().report["promotion"]["blobsSent"],
        0
    );
    assert_eq!(stored(), before);
    sandbox
        .write("cosign.pub", "not a key")
        .run(&verify)
        .doubts("trust.signature", &["could not tell"]);
}

#[test]
#[ignore = "needs docker-registry and crane"]
fn each_refusal_writes_nothing() {
    let (from, to, sandbox) = (Registry::start(), Registry::start(), sandbox());
    let name = format!("{}/app", to.host);
    let promote = |repository: &Repository, tags: &str, options: &str| {
        let targets: String = tags
            .split(' ')
            .map(|tag| format!(" --to {name}:{tag}"))
            .collect();
        sandbox.run(&format!(
            "promote {}{targets} {options}",
            from.push(repository, "app:candidate")
        ))
    };
    promote(&incident(), VERSION, "").fails("binary.architecture", &[]);
    promote(&versioned("1.3.0"), VERSION, "").fails("labels.version", &[]);
    sandbox.policy(&name, "checks: {labels.*: off}");
    promote(&versioned("1.3.0"), VERSION, "")
        .fails("promote.target", &["never given the tag 1.4.0"]);
    promote(&versioned("1.3.0"), "1.3.0 1.4", "")
        .fails("promote.target", &["never given the tag 1.4"]);
    sandbox.policy("example.com/other", "");
    promote(&versioned(VERSION), VERSION, "").refuses(&["no policy names"]);
    sandbox.policy(&name, "");
    assert!(!to.home.path("store").exists());

    promote(&versioned(VERSION), "1.4.0 latest", "").clean();
    promote(&attested(), "1.4 1.4.0", "")
        .fails("promote.target", &["already holds another digest"]);
    promote(&versioned("1.3.9"), "1.3.9 latest", "")
        .fails("promote.target", &["move back from 1.4.0 to 1.3.9"]);
    assert_eq!(to.home.tool(&format!("crane ls {name}")).lines().count(), 2);
    promote(&versioned("1.10.0"), "latest", "").clean();
    promote(&versioned("1.3.9"), "latest", "--allow-rollback").clean();
    assert_eq!(
        [to.digest("app:1.4.0"), to.digest("app:latest")],
        [root(&versioned(VERSION)), root(&versioned("1.3.9"))]
    );
}

#[test]
#[ignore = "needs docker-registry, crane and helm"]
fn a_layout_and_a_chart_archive_are_promoted_and_a_neighbours_blobs_are_mounted() {
    let (registry, sandbox) = (Registry::start(), sandbox());
    let host = &registry.host;
    for build in ["first", "second"] {
        let edge = release(&[sound("amd64")
            .label(VERSION_LABEL, "edge")
            .label("build", build)]);
        edge.write(&sandbox.path("image"));
        let chart = chart_of(&format!("{host}/app"))
            .set("version", "0.0.0-edge")
            .set("appVersion", "edge")
            .set("description", build);
        sandbox
            .write("app.tgz", chart.archive())
            .run(&format!(
                "promote oci:image --to {host}/app:edge --chart app.tgz --chart-to \
                           oci://{host}/charts/app"
            ))
            .clean();
        assert_eq!(registry.digest("app:edge"), root(&edge));
        assert!(
            sandbox
                .tool(&format!(
                    "helm show chart oci://{host}/charts/app --version 0.0.0-edge --plain-http"
                ))
                .contains(build)
        );
    }
    assert_eq!(
        sandbox
            .run(&format!("promote {host}/app:edge --to {host}/mirror:edge"))
            .clean()
            .report["promotion"]["blobsSent"],
        0
    );
    sandbox
        .run(&format!("promote {host}/app:edge --to {host}/app:main"))
        .clean();
    assert_eq!(
        [registry.digest("mirror:edge"), registry.digest("app:main")],
        [registry.digest("app:edge"), registry.digest("app:edge")]
    );
    sandbox.tool(&format!("crane validate --remote {host}/mirror:edge"));
}

#[test]
#[ignore = "needs docker-registry and crane"]
fn a_push_after_the_verification_cannot_slip_through() {
    let (to, swapped) = (Registry::start(), [("app", incident())]);
    let from = registry(versioned(VERSION), move |request, answer| {
        if request.path.ends_with(VERSION) && request.visit > 1 {
            distribute(&swapped, request)
        } else {
            answer
        }
    });
    sandbox()
        .run(&format!(
            "promote {}/app:{VERSION} --to {}/app:{VERSION}",
            from.host, to.host
        ))
        .clean();
    assert_eq!(to.digest("app:1.4.0"), root(&versioned(VERSION)));
}

#[test]
fn a_layout_and_its_chart_arrive_under_every_tag_and_a_repeat_writes_nothing() {
    let (registry, sandbox) = (writable(), sandbox());
    let (host, name) = (&registry.host, format!("{}/app", registry.host));
    attested().write(&sandbox.path("image"));
    sandbox
        .write("app.tgz", chart_of(&name).archive())
        .policy(&name, "checks: {workload.*: off}");
    let promote = format!(
        "promote oci:image --to {name}:{VERSION} {name}:latest --chart app.tgz --chart-to \
         oci://{host}/charts/app"
    );
    sandbox.run(&promote).clean();
    let tags = registry.storage.tags();
    assert_eq!(
        tags.keys().collect::<Vec<_>>(),
        ["app:1.4.0", "app:latest", "charts/app:1.4.0"]
    );
    assert_eq!(Some(&tags["app:latest"]), root(&attested()).as_ref());
    sandbox
        .run(&format!(
            "verify {name}:{VERSION} --chart oci://{host}/charts/app"
        ))
        .clean();

    let writes = || {
        registry
            .server
            .requests()
            .iter()
            .filter(|request| request.method == "PUT")
            .count()
    };
    let before = writes();
    sandbox.run(&promote).clean();
    assert_eq!(writes(), before);
}

#[test]
fn a_failed_look_up_is_never_taken_for_absent() {
    for status in [401, 403, 429, 500] {
        let (to, sandbox) = (serve(move |_| reply(status, "")), sandbox());
        versioned(VERSION).write(&sandbox.path("image"));
        sandbox
            .run(&format!(
                "promote oci:image --to {}/app:{VERSION} --patience 1s",
                to.host
            ))
            .doubts("promote.target", &[&status.to_string()]);
        assert!(
            to.requests()
                .iter()
                .all(|request| ["GET", "HEAD"].contains(&request.method.as_str()))
        );
    }
}

#[test]
fn no_choice_of_targets_or_options_slips_past_the_policy() {
    let host = hosting(|_| vec![("app", versioned(VERSION))]).host;
    let plan = |rules: &str, version: &str, options: &str| {
        let sandbox = sandbox();
        let mut candidate = Repository::default();
        candidate.publish("candidate", &[sound("amd64").label(VERSION_LABEL, version)]);
        candidate.write(&sandbox.path("image"));
        sandbox.write("app.tgz", chart_of("example.com/app").archive());
        sandbox.policy(
            &format!("{host}/app"),
            &format!(
                "checks: {{workload.*: off}}\n{}",
                rules.replace("HOST", &host)
            ),
        );
        sandbox.run(&format!(
            "promote oci:image --dry-run --to {}",
            options.replace("APP", "HOST/app").replace("HOST", &host)
        ))
    };
    plan(
        "channels: {prod: {tags: [prod], git: {branch: main}}}",
        "1.5.0",
        "APP:prod APP:1.5.0",
    )
    .doubts("git.branch", &["app:prod", "--git-repo"]);
    plan("git: {branch: main}", "1.5.0", "APP:1.5.0").doubts("git.branch", &["--git-repo"]);
    plan(
        "signatures: [{signer: {key: k}, subjects: [chart]}]",
        "1.5.0",
        "APP:1.5.0",
    )
    .doubts("trust.signature", &["no chart"]);
    plan(
        "chart: {reference: 'oci://HOST/charts/app'}",
        VERSION,
        "APP:1.4 --chart app.tgz",
    )
    .refuses(&["--chart-to"]);
    plan(
        "channels: {floating: {tags: ['1.*']}}",
        VERSION,
        "APP:1.4.0",
    )
    .fails("promote.target", &["does not move"]);
    plan(
        "",
        VERSION,
        "APP:1.4.0 --chart app.tgz --chart-to oci://APP",
    )
    .refuses(&["would both go to"]);
    plan("", "edge", "APP:1.4").doubts("promote.target", &["states no version"]);
    plan("", "1.5.0-rc.1", "APP:latest").warns("promote.target", &["pre-release"]);
    plan("", "2026.01.05", "APP:2026.01.05").clean();
}

#[test]
fn a_keyless_signer_is_given_to_cosign_as_an_anchored_pattern_with_the_digest() {
    let (host, sandbox) = (
        registry(versioned(VERSION), |_, answer| answer).host,
        sandbox(),
    );
    sandbox.script(
        "bin/cosign",
        r#"printf '%s\n' "$@" >arguments
        echo '[{"critical": {"type": "cosign container image signature"}}]'"#,
    );
    sandbox.policy(
        &format!("{host}/app"),
        "signatures: [signer: {identity: 'https://ci.example/*@refs/tags/v{version}', issuer: \
         'https://id.example'}]",
    );
    sandbox.run(&format!("verify {host}/app:{VERSION}")).clean();
    let expected = r"verify --certificate-identity-regexp=^https://ci\.example/.*@refs/tags/v1\.4\.0$ --certificate-oidc-issuer=https://id.example --allow-http-registry";
    assert_eq!(
        sandbox.read("arguments").replace('\n', " "),
        format!(
            "{expected} {host}/app@{} ",
            root(&versioned(VERSION)).unwrap()
        )
    );
}
