//! Finding a policy, refusing a bad one, and applying its levels, waivers and channels.

use crate::support::*;

const NAME: &str = "example.com/app";
const AS: &str = "--as example.com/app:1.4.0 --previous none";

fn under(rules: &str, repository: &Repository) -> Ran {
    sandbox().policy(NAME, rules).verify(repository, AS)
}

#[test]
fn the_policy_that_names_the_image_is_used_and_reported() {
    let (sandbox, one) = (sandbox(), release(&[sound("amd64")]));
    let policy = |name: &str| {
        format!("schema: relproof.policy/v1\nimage: {name}\nplatforms: [linux/arm64]\n")
    };
    sandbox
        .write("policies/other.yaml", policy("example.com/other"))
        .write("policies/kyverno.yaml", "kind: ClusterPolicy\n");
    let ran = sandbox.verify(&one, AS);
    assert_eq!(ran.clean().report["policy"]["source"], "built-in defaults");
    assert!(
        ran.report["notVerified"]
            .to_string()
            .contains("policies/other.yaml")
    );
    let ran = sandbox
        .write("policies/app.yml", policy(NAME))
        .verify(&one, &format!("{AS} --require-platform linux/amd64"));
    assert_eq!(
        ran.fails("index.platforms", &["arm64"]).report["policy"],
        json!({
            "source": "policies/app.yml",
            "digest": sha256(policy(NAME).as_bytes()),
            "channel": "release",
        })
    );
    sandbox
        .policy(NAME, "")
        .verify(&one, AS)
        .refuses(&["relproof.yaml, policies/app.yml", "--policy"]);
}

#[test]
fn a_mistake_is_pointed_at_with_the_nearest_word() {
    for (rules, words) in [
        (
            "git:\n  brnach: main",
            &["relproof.yaml:4:3", "did you mean `branch`"][..],
        ),
        (
            "checks:\n  # binary.foriegn\n  binary.foriegn: off",
            &["relproof.yaml:5:3", "did you mean `binary.foreign`"],
        ),
        (
            "checks: {go.dirty: of}",
            &["relproof.yaml:3", "did you mean `off`"],
        ),
        ("checks: {promote.target: off}", &["unknown check"]),
        (
            "platforms:\n- linux/amd64\n- arm64",
            &["relproof.yaml:5", "linux/arm64"],
        ),
        ("git: {tag: 'v{vesion}'}", &["did you mean `{version}`"]),
        ("waivers: [{check: go.dirty}]", &["missing field `reason`"]),
        (
            "waivers: [{check: go.dirty, reason: r, expires: 31/03/2027}]",
            &["relproof.yaml:3", "YYYY-MM-DD"],
        ),
        ("channels: {beta: {moves: true}}", &["needs `tags`"]),
        ("signatures: [signer: {identity: me}]", &["`issuer`"]),
        ("chart: {version: {version}}", &["quote a value"]),
        ("public: true\npublic: false", &["duplicate"]),
    ] {
        under(rules, &incident())
            .refuses(words)
            .doubts("command.input", words);
    }
    sandbox()
        .write("relproof.yaml", "schema: relproof.policy/v2\nnew: key")
        .verify(&incident(), "")
        .refuses(&["upgrade relproof"]);
    sandbox()
        .write("relproof.yaml", "")
        .verify(&incident(), "")
        .refuses(&["schema: relproof.policy/v1"]);
}

#[test]
fn files_as_people_save_them_mean_what_they_say() {
    let text = "schema: relproof.policy/v1\r\nimage: example.com/app\r\n\
        labels:\r\n  series: 1.10\r\n  base: 0123456e7\r\n  rootless: yes\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        let labelled = |series| {
            release(&[sound("amd64")
                .label("series", series)
                .label("base", "0123456e7")
                .label("rootless", "yes")])
        };
        sandbox()
            .write("relproof.yaml", &bytes)
            .verify(&labelled("1.10"), AS)
            .clean();
        sandbox()
            .write("relproof.yaml", &bytes)
            .verify(&labelled("1.1"), AS)
            .fails("labels.required", &["1.10"]);
    }
}

#[test]
fn levels_raise_lower_and_turn_off_with_the_longest_match_winning() {
    under(
        "checks: {binary.*: off, binary.architecture: warn}",
        &incident(),
    )
    .warns("binary.architecture", &["/manager is x86-64"]);
    let off = under("checks: {binary.architecture: off}", &incident());
    assert!(
        off.clean().report["notVerified"]
            .to_string()
            .contains("checks turned off: binary.architecture")
    );
    under(
        "checks: {binary.foreign: fail}",
        &release(&[sound("amd64").with(&[file("opt/a", elf("arm64"))])]),
    )
    .fails("binary.foreign", &["/opt/a"]);
}

#[test]
fn waivers_apply_narrowly_and_are_reported_when_unused_or_expired() {
    let waiving = |more: &str| {
        under(
            &format!("waivers: [{{check: binary.architecture, reason: known, {more}}}]"),
            &incident(),
        )
    };
    waiving("platform: linux/arm64, path: /man*, expires: 2999-01-01")
        .clean()
        .has("waived", "binary.architecture", &["known"]);
    waiving("platform: linux/amd64")
        .fails("binary.architecture", &["/manager is x86-64"])
        .has("warned", "policy.waivers", &["unused"]);
    waiving("expires: 2020-01-01")
        .fails("binary.architecture", &["/manager is x86-64"])
        .has("warned", "policy.waivers", &["expired on 2020-01-01"]);
    waiving("tags: [1.3.*]").fails("binary.architecture", &["/manager is x86-64"]);
    let two = release(&[sound("amd64").with(&[
        file("bin/known", elf("arm64")),
        file("bin/new", elf("arm64")),
    ])]);
    under(
        "waivers: [{check: binary.foreign, path: /bin/known, reason: r}]",
        &two,
    )
    .fails("binary.foreign", &["/bin/new"]);
}

#[test]
fn no_waiver_or_level_accepts_what_was_not_read() {
    let mut repository = release(&[sound("amd64")]);
    repository
        .blobs
        .remove(&sha256(&sound("amd64").layers[0].blob));
    under(
        "waivers: [{check: index.blobs, reason: r}, {check: binary.architecture, reason: r}]",
        &repository,
    )
    .doubts("binary.architecture", &["no such file"]);
    sandbox()
        .policy(NAME, "checks: {'*': off}")
        .run(&format!("verify oci:absent {AS}"))
        .doubts("index.read", &["no policy can accept"]);
}

#[test]
fn a_candidate_on_disk_need_not_be_public_yet() {
    let sandbox = sandbox();
    sandbox.write("app.tgz", chart_of(NAME).archive()).policy(
        NAME,
        "public: true\nchecks: {workload.*: off}\nchart: {reference: app.tgz}",
    );
    sandbox.verify(&release(&[sound("amd64")]), AS).clean().has(
        "skipped",
        "trust.public",
        &["of this reference"],
    );
}

#[test]
fn each_channel_has_its_own_chart_rules() {
    let mut app = release(&[sound("amd64")]);
    app.publish("latest", &[sound("amd64")]);
    app.publish("edge", &[sound("amd64").label(VERSION_LABEL, "edge")]);
    app.publish("nightly-7", &[sound("amd64").label(VERSION_LABEL, "7")]);
    let mut charts = Repository::default();
    charts.push_chart(VERSION, &chart_of(NAME));
    charts.push_chart(
        "0.0.0-edge",
        &chart_of(NAME)
            .set("version", "0.0.0-edge")
            .set("appVersion", "edge"),
    );
    let (host, sandbox) = (
        hosting(|_| vec![("app", app), ("charts/app", charts)]).host,
        sandbox(),
    );
    let channels = "edge: {chart: {version: 0.0.0-edge, appVersion: edge}}, \
        nightly: {tags: [nightly-*], chart: {reference: none}}";
    sandbox.policy(
        &format!("{host}/app"),
        &format!(
            "checks: {{workload.*: off}}\n\
             chart: {{reference: 'oci://{host}/charts/app', version: '{{version}}'}}\n\
             channels: {{{channels}}}"
        ),
    );
    for (tag, channel, chart) in [
        (VERSION, "release", json!(VERSION)),
        ("latest", "floating", json!(VERSION)),
        ("edge", "edge", json!("0.0.0-edge")),
        ("nightly-7", "nightly", Value::Null),
    ] {
        let ran = sandbox.run(&format!("verify {host}/app:{tag}"));
        assert_eq!(
            (
                &ran.clean().report["policy"]["channel"],
                &ran.report["subject"]["chart"]["version"]
            ),
            (&json!(channel), &chart)
        );
    }
}

#[test]
fn a_bad_scenario_is_refused_before_any_cluster_is_made() {
    let sandbox = sandbox();
    sandbox
        .script("bin/docker", "touch ran")
        .script("bin/kind", "touch ran");
    for (steps, words) in [
        (
            "- eventualy: {object: a}",
            &["scenario.yaml:5:3", "did you mean `eventually`"][..],
        ),
        (
            "- gone: {object: aa}",
            &["scenario.yaml:5", "did you mean `a`"],
        ),
        ("- never: {object: a, for: 1s}", &["count: 0"]),
        ("- always: {object: a, count: 1}", &["`for` or `during`"]),
        ("- recreated: {object: a}", &["remembers"]),
        (
            "- {gone: {object: a}, delete: {object: a}}",
            &["exactly one"],
        ),
        (
            "- never: {object: a, condition: {type: A, status: Flase}, for: 1s}",
            &["True, False or Unknown"],
        ),
        (
            "- apply: {file: absent.yaml}",
            &["absent.yaml", "No such file"],
        ),
    ] {
        sandbox.write(
            "scenario.yaml",
            format!(
                "schema: relproof.scenario/v1\nname: n\n\
                 objects: {{a: {{apiVersion: v1, kind: Pod}}}}\nsteps:\n{steps}\n"
            ),
        );
        sandbox
            .run("prove oci:image --chart chart --scenario scenario.yaml")
            .refuses(words);
    }
    sandbox.write(
        "steps.yaml",
        "{schema: relproof.scenario/v1, name: n, steps: [run: {command: [ls]}]}",
    );
    for (options, words) in [
        ("--scenario steps.yaml", "nothing to install"),
        ("--upgrade", "nothing to install"),
        ("--keep", "--keep needs"),
        ("--helm-test", "--helm-test needs --chart"),
        ("--chart chart --arg a", "--arg needs"),
        ("--chart chart --env A=b", "--env needs"),
        ("--env hunter2", "write NAME=VALUE"),
        (
            "--chart chart --kubeconfig a --upgrade",
            "--upgrade needs --install",
        ),
        (
            "--chart chart --kubeconfig a --helm-test",
            "--helm-test needs --install",
        ),
    ] {
        let ran = sandbox.run(&format!("prove oci:image {options}"));
        assert!(!ran.refuses(&[words]).stderr.contains("hunter2"));
    }
    assert!(!sandbox.path("ran").exists());
}
