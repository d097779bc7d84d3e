//! Each target is judged by its own channel's rules, and none of them is dropped.

use super::*;

#[test]
fn a_waiver_for_one_tag_never_covers_another() {
    let gate = gate(&incident());
    gate.policy("waivers: [{check: binary.architecture, reason: Debug only., tags: ['*-debug']}]");
    gate.either_way(VERSION, "1.4.0-debug", "", |ran| {
        ran.fails("binary.architecture", &["/manager"]);
        let failed = ran.notable()[0];
        assert_eq!(failed["targets"], json!([gate.fill("HOST/app:1.4.0")]));
        ran.has("waived", "binary.architecture", &["app:1.4.0-debug"]);
    });
    let text =
        gate.sandbox.attempt(&gate.fill(
            "relproof promote HOST/staging:candidate --to HOST/app:1.4.0-debug HOST/app:latest",
        ));
    assert!(
        text.stdout.contains(
            &gate.fill("failed binary.architecture on linux/arm64 for HOST/app:latest\n")
        )
    );
    gate.promote("1.4.0-debug", "").clean();
}

#[test]
fn each_target_has_its_own_channels_git_rules() {
    let sandbox = sandbox();
    let commit = Gate::unmerged_history(&sandbox);
    let gate = Gate {
        sandbox,
        ..gate(&release(&[sound("amd64").label(REVISION_LABEL, &commit)]))
    };
    gate.policy(
        "git: {repository: repo, branch: main}\nchannels: {preview: {tags: [pr-*], git: \
                 {repository: none}}}",
    );
    gate.either_way("pr-1", "latest", "", |ran| {
        ran.fails("git.branch", &["never merged into main", "app:latest"]);
    });
    gate.promote("pr-1", "").clean();
    gate.sandbox.tool("git -C repo branch --force main work");
    gate.promote("pr-1 latest 1.4.0", "").clean();
}

#[test]
fn each_target_has_its_own_channels_ci_rules_and_github_is_asked_once_for_each() {
    let github = serve(|_| {
        let run = |name: &str, conclusion: &str| json!({"id": 1, "name": name, "path": name, "head_sha": COMMIT, "status": "completed", "conclusion": conclusion});
        reply(
            200,
            json!({"workflow_runs": [run("unit", "success"), run("soak", "failure")]}).to_string(),
        )
    });
    let sandbox = sandbox().setting("GITHUB_API_URL", format!("http://{}", github.host));
    let gate = Gate {
        sandbox,
        ..gate(&built(VERSION, "a"))
    };
    gate.policy(
        "ci: {repository: o/app, commit: [workflow: unit]}\nchannels: {floating: {ci: \
                 {commit: [workflow: soak]}}}",
    );
    gate.promote("edge 1.4.0 1.4.0-debug", "").clean();
    assert_eq!(github.count("actions/runs"), 1);
    gate.either_way(VERSION, "latest", "", |ran| {
        ran.fails("ci.commit", &["soak did not succeed", "app:latest"]);
    });
}

#[test]
#[ignore = "needs helm and kubectl"]
fn each_target_has_its_own_channels_values_and_overlays() {
    let gate = gate(&built(VERSION, "a"));
    let pod = |command: &str| json!({"containers": [{"name": "main", "image": gate.fill("HOST/app:1.4.0"), "command": [command]}]});
    gate.chart(
        "app.tgz",
        &chart(pod("{{ .Values.program | default `/manager` }}")),
    );
    for (overlay, command) in [("sound", "/manager"), ("stable", "/absent")] {
        gate.sandbox
            .write(
                &format!("config/{overlay}/kustomization.yaml"),
                "resources: [app.yaml]",
            )
            .write(
                &format!("config/{overlay}/app.yaml"),
                &chart(pod(command)).files[0].1,
            );
    }
    let packages = "chart: {reference: app.tgz}\nkustomize: {reference: config, overlays: [sound]}";
    for floating in [
        "chart: {values: {ha: {inline: {program: /absent}}}}",
        "kustomize: {overlays: [stable]}",
    ] {
        gate.policy(&format!(
            "{packages}\nchannels: {{floating: {{{floating}}}}}"
        ));
        gate.either_way(VERSION, "latest", "", |ran| {
            ran.fails("workload.start", &["/absent", "app:latest"]);
        });
        gate.promote("1.4.0 edge", "--dry-run").clean();
    }
}

#[test]
fn a_rule_with_nowhere_to_look_is_unknown() {
    let gate = gate(&built(VERSION, "a"));
    let cases = [
        ("git: {tag: 'release-{version}'}", "git.tag", "--git-repo"),
        (
            "chart: {version: '{version}'}",
            "chart.published",
            "--chart",
        ),
        (
            "chart: {values: {ha: {inline: {a: 1}}}}",
            "chart.published",
            "--chart",
        ),
        (
            "kustomize: {overlays: [prod]}",
            "chart.published",
            "--kustomize",
        ),
    ];
    for (rules, check, option) in cases {
        gate.policy(rules)
            .promote("1.4.0 latest", "")
            .doubts(check, &[option]);
    }
    gate.policy("git: {tag: 'release-{version}'}")
        .promote("edge", "")
        .clean();
}
