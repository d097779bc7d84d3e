//! A tag is written only if its own rules hold, and a run that is not accepted writes none.

use std::collections::BTreeMap;

use crate::support::*;

/// A registry, and a folder from which its `staging:candidate` is promoted to its `app`.
struct Gate {
    registry: WritableRegistry,
    sandbox: Sandbox,
    candidate: String,
}

fn gate(candidate: &Repository) -> Gate {
    gate_at(writable(), candidate)
}

fn gate_at(registry: WritableRegistry, candidate: &Repository) -> Gate {
    let candidate = registry.storage.push("staging", "candidate", candidate);
    Gate {
        registry,
        sandbox: sandbox(),
        candidate,
    }
}

/// An empty version is no label. `build` tells two builds of one version apart.
fn built(version: &str, build: &str) -> Repository {
    release(&[sound("amd64")
        .label(VERSION_LABEL, version)
        .label("build", build)])
}

fn annotated(version: &str) -> Repository {
    let mut repository = Repository::default();
    let manifest = repository.manifest(&sound("amd64").label(VERSION_LABEL, ""));
    let index = repository.document(
        INDEX,
        json!({"manifests": [manifest], "annotations": {VERSION_LABEL: version}}),
    );
    repository.tags.insert(VERSION.into(), index);
    repository
}

impl Gate {
    fn fill(&self, text: &str) -> String {
        text.replace("HOST", &self.registry.host)
            .replace("DIGEST", &self.candidate)
    }

    fn policy(&self, rules: &str) -> &Self {
        self.sandbox
            .policy(&self.fill("HOST/app"), &self.fill(rules));
        self
    }

    fn holds(&self, tag: &str, repository: &Repository) -> &Self {
        self.registry.storage.push("app", tag, repository);
        self
    }

    fn chart(&self, file: &str, chart: &Chart) -> &Self {
        self.sandbox.write(file, chart.archive());
        self
    }

    /// Also sees that either every tag holds the candidate afterwards, or none has changed.
    #[track_caller]
    fn promote(&self, tags: &str, options: &str) -> Ran {
        let before = self.tags();
        let targets: String = tags
            .split(' ')
            .map(|tag| format!(" HOST/app:{tag}"))
            .collect();
        let ran = self.sandbox.run(&self.fill(&format!(
            "promote HOST/staging:candidate --to{targets} {options}"
        )));
        let after = self.tags();
        if ran.status == 0 && !options.contains("--dry-run") {
            assert!(
                tags.split(' ')
                    .all(|tag| after[&format!("app:{tag}")] == self.candidate)
            );
        } else {
            assert_eq!(after, before);
        }
        ran
    }

    /// Promotes to both tags in each order, and checks both runs.
    #[track_caller]
    fn either_way(&self, a: &str, b: &str, options: &str, check: impl Fn(&Ran)) {
        check(&self.promote(&format!("{a} {b}"), options));
        check(&self.promote(&format!("{b} {a}"), options));
    }

    fn tags(&self) -> BTreeMap<String, String> {
        self.registry.storage.tags()
    }

    /// A git repository in which v1.4.0 is on a branch that was never merged. Gives that commit.
    fn unmerged_history(sandbox: &Sandbox) -> String {
        let steps = "git init -qb main repo; cd repo; git commit -qm one --allow-empty
            git checkout -qb work; git commit -qm two --allow-empty; git tag v1.4.0; git rev-parse HEAD";
        sandbox.write("steps", steps).tool("sh -e steps")
    }
}

const NO_HELM: &str = "checks: {workload.*: off}";
const CHART_TO: &str = "--chart-to oci://HOST/charts/app";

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
fn a_mix_of_channels_reads_the_image_once_and_promotes_each_channels_chart() {
    let gate = gate(&built(VERSION, "a"));
    let chart = chart_of(&gate.fill("HOST/app"));
    gate.chart("app-1.4.0.tgz", &chart).chart(
        "edge.tgz",
        &chart.set("version", "0.0.0-edge").set("appVersion", "edge"),
    );
    gate.policy(&format!(
        "{NO_HELM}\nlabels: {{{VERSION_LABEL}: '{{version}}'}}\nchart: {{reference: 'app-{{version}}.tgz', version: '{{version}}'}}
channels: {{edge: {{chart: {{reference: edge.tgz, version: 0.0.0-edge, appVersion: edge}}}}}}"
    ));
    let tags = "edge latest sha-b229115 1.4 1.4.0";
    gate.promote(tags, &format!("{CHART_TO} --dry-run")).clean();
    let of_candidate = gate
        .registry
        .server
        .requests()
        .into_iter()
        .filter(|request| request.path.contains("/staging/"));
    assert_eq!(of_candidate.map(|request| request.visit).max(), Some(1));

    assert_eq!(
        gate.promote(tags, CHART_TO).clean().report["policy"]["channel"],
        "release"
    );
    let charts: Vec<String> = gate
        .tags()
        .into_keys()
        .filter(|tag| tag.starts_with("charts/"))
        .collect();
    assert_eq!(charts, ["charts/app:0.0.0-edge", "charts/app:1.4.0"]);
}

#[test]
fn a_released_chart_is_never_overwritten_from_any_channel() {
    let gate = gate(&built(VERSION, "a"));
    let chart = chart_of(&gate.fill("HOST/app"));
    let mut released = Repository::default();
    released.push_chart(VERSION, &chart);
    gate.registry.storage.push("charts/app", VERSION, &released);
    gate.chart("app.tgz", &chart.set("description", "another"));
    for edge in ["{reference: none}", "{version: 1.4.0}", "{}"] {
        gate.policy(&format!(
            "{NO_HELM}\nchart: {{version: '{{version}}'}}\nchannels: {{edge: {{chart: {edge}}}}}"
        ));
        for tag in ["edge", "latest", "1.4.0-debug"] {
            gate.promote(
                tag,
                &format!("--chart app.tgz {CHART_TO} --expect-version {VERSION} --allow-rollback"),
            )
            .fails(
                "promote.target",
                &["charts/app:1.4.0 already holds", "never overwritten"],
            );
        }
    }
}

#[test]
fn a_tag_that_holds_a_chart_is_not_given_an_image() {
    let gate = gate(&built(VERSION, "a"));
    let mut chart = Repository::default();
    chart.push_chart(VERSION, &chart_of("example.com/app"));
    gate.holds("edge", &chart)
        .promote("edge", "")
        .doubts("promote.target", &["holds a chart"]);
}

#[test]
fn a_release_is_promoted_under_its_version_however_that_is_spelt() {
    let releases = [
        ("1.5.0", "1.5.0-ubuntu22.04 1.5-ubuntu22.04"),
        ("8.2.1", "8.2.1-debian-12-r0 8.2.1 8"),
        ("2026.01", "2026.01"),
        ("1.4.0.10", "1.4.0.10 1.4"),
        ("1.4", "v1.4 1"),
        ("1.4.0+b7", "1.4.0 1.4.0_b7 1.4"),
    ];
    for (version, tags) in releases {
        let gate = gate(&built(version, "a"));
        gate.policy("").holds("latest", &built("1.3.0", "a"));
        let ran = gate.promote(&format!("latest {tags}"), "");
        assert_eq!(
            ran.clean().report["policy"]["channel"],
            "release",
            "{version}"
        );
    }
}

#[test]
fn a_short_version_is_held_to_the_release_channel_and_does_not_move() {
    for version in ["2026.01", "1.4"] {
        let gate = gate(&built(version, "a"));
        gate.policy("channels: {release: {git: {branch: main}}}");
        gate.promote(version, "")
            .doubts("git.branch", &["no git repository"]);
        gate.policy("").holds(version, &built(version, "b"));
        gate.promote(version, "")
            .fails("promote.target", &["does not move"]);
    }
}

#[test]
fn a_short_version_has_the_release_channels_chart() {
    let gate = gate(&built("1.6", "a"));
    gate.chart(
        "app.tgz",
        &chart_of(&gate.fill("HOST/app")).set("appVersion", "1.6"),
    );
    let rules = "chart: {reference: app.tgz}\nchannels: {floating: {chart: {reference: none}}}";
    gate.policy(&format!("{NO_HELM}\n{rules}"));
    gate.promote("1", CHART_TO).refuses(&["--chart-to needs"]);
    gate.promote("1.6", CHART_TO).clean();
    assert!(gate.tags().contains_key("charts/app:1.4.0"));
}

#[test]
fn the_version_comes_from_the_label_the_annotation_or_a_tag_whatever_the_policy_says() {
    let is_refused = |gate: &Gate| {
        gate.policy("checks: {labels.*: off}");
        for tag in ["1.5.0", "1.5.0-ubuntu22.04", "1.4.0.10", "1.5"] {
            gate.promote(tag, "")
                .fails("promote.target", &["is version 1.4.0", tag]);
        }
    };
    is_refused(&gate(&built(VERSION, "a")));
    is_refused(&gate(&annotated(VERSION)));
    let unlabelled = gate(&built("", "a"));
    unlabelled
        .holds(VERSION, &built("", "a"))
        .policy("checks: {labels.*: off}");
    unlabelled
        .promote("1.5.0", "")
        .fails("promote.target", &["is version 1.4.0"]);
    unlabelled.promote("1.4", "").clean();
}

#[test]
fn a_version_label_that_is_ubuntus_says_nothing_of_the_release() {
    let inherited = sound("amd64")
        .label(VERSION_LABEL, "24.04")
        .label("org.opencontainers.image.ref.name", "ubuntu");
    let gate = gate(&release(&[inherited]));
    gate.policy("checks: {labels.version: off}")
        .holds("latest", &built("1.5.0", "a"));
    gate.promote("1.4.0 latest", "")
        .fails("promote.target", &["from 1.5.0 to 1.4.0"]);
    gate.promote("1.6.0 latest", "").clean();
}

#[test]
fn latest_does_not_move_back_whatever_says_which_version_it_holds() {
    let is_back = |ran: Ran| {
        ran.fails("promote.target", &["latest would move back"]);
    };
    is_back(
        gate(&built("2026.01", "a"))
            .holds("latest", &built("2026.02", "a"))
            .promote("2026.01 latest", ""),
    );
    is_back(
        gate(&built(VERSION, "a"))
            .holds("latest", &annotated("1.4.0.10"))
            .promote("latest", ""),
    );

    let by_tag = |version: &str| {
        let gate = gate(&built("", "a"));
        gate.policy("checks: {labels.version: off}")
            .holds("latest", &built("", "b"))
            .holds(version, &built("", "b"));
        gate.holds("1.9.0", &built("", "c"))
            .promote("1.4.0 latest", "")
    };
    is_back(by_tag("1.5.0"));
    by_tag("1.3.0").clean();
}

#[test]
fn latest_does_not_move_back_to_a_rebuild_that_only_the_tags_number() {
    let after_r1 = || {
        let gate = gate(&built("8.2.1", "a"));
        gate.holds("8.2.1-debian-12-r1", &built("8.2.1", "b"))
            .holds("latest", &built("8.2.1", "b"));
        gate
    };
    let back = ["from 8.2.1-debian-12-r1 to 8.2.1-debian-12-r0"];
    after_r1()
        .promote("8.2.1-debian-12-r0 latest", "")
        .fails("promote.target", &back);
    after_r1()
        .holds("8.2.1-debian-12-r0", &built("8.2.1", "a"))
        .promote("latest", "")
        .fails("promote.target", &back);
    after_r1()
        .promote("latest", "")
        .warns("promote.target", &["cannot be told to be newer"]);
    after_r1().promote("8.2.1-debian-12-r2 latest", "").clean();
    after_r1()
        .holds("8.2.1-r1", &built("8.2.1", "b"))
        .either_way("8.2.1-debian-12-r0 latest", "8.2.1-r0", "", |ran| {
            ran.fails("promote.target", &["would move back"]);
        });

    let mirror = after_r1();
    mirror
        .registry
        .storage
        .push("staging", "8.2.1-debian-12-r0", &built("8.2.1", "a"));
    let from_r0 = mirror.fill("promote HOST/staging:8.2.1-debian-12-r0 --to HOST/app:latest");
    mirror.sandbox.run(&from_r0).fails("promote.target", &back);
}

#[test]
fn a_release_of_two_numbers_is_still_one_after_its_first_patch() {
    let patched = |first: &str| {
        let gate = gate(&built("", "new"));
        gate.policy("checks: {labels.version: off}")
            .holds(first, &built("", "first"))
            .holds("1.5.1", &built("", "patch"));
        gate
    };
    let gate = patched("1.5");
    gate.holds("latest", &built("", "first"))
        .promote("1.4.0 latest", "")
        .fails("promote.target", &["from 1.5 to 1.4.0"]);
    gate.promote("1.5.2 1.5", "")
        .fails("promote.target", &["is the release 1.5 itself"]);
    // Beside 1.5.0, the tag 1.5 is a series whatever it holds.
    patched("1.5.0")
        .holds("1.5", &built("", "rebuilt"))
        .promote("1.5.2 1.5", "")
        .warns("promote.target", &["states no version"]);
}

fn listing_tags_as(answer: Response) -> WritableRegistry {
    writable_with(move |request, storage| {
        if request.path.contains("/tags/list") {
            answer.clone()
        } else {
            storage.answer(request)
        }
    })
}

#[test]
fn a_tag_list_that_cannot_be_read_is_not_taken_for_no_version() {
    for answer in [
        refusal(403, "DENIED"),
        reply(404, "<html>no route</html>"),
        reply(404, ""),
    ] {
        let status = answer.status.to_string();
        let no_list = listing_tags_as(answer);
        let gate = gate_at(no_list, &built(VERSION, "a"));
        gate.holds("latest", &built("", "b"));
        gate.promote("latest", "").doubts(
            "promote.target",
            &["the version that", &status, "--allow-rollback"],
        );
        gate.promote("latest", "--allow-rollback").clean();
    }
}

#[test]
fn a_proxys_page_for_the_tag_list_is_not_taken_for_a_new_repository() {
    let no_list = listing_tags_as(reply(404, "<html>no route</html>"));
    gate_at(no_list, &built("", "a")).promote("2.0.0", "").has(
        "warned",
        "promote.target",
        &["cannot tell", "web page"],
    );
}

#[test]
fn a_new_build_of_the_same_release_needs_no_tag_list_to_take_latest() {
    let no_list = listing_tags_as(reply(404, "<html>no route</html>"));
    gate_at(no_list, &built("2.0.0", "a"))
        .holds("latest", &built("2.0.0", "b"))
        .promote("latest", "")
        .warns("promote.target", &["cannot be told to be newer"]);
}

#[test]
fn an_edge_tag_moves_to_any_build() {
    for (held, offered) in [
        ("1.4.0-9-gabc1234", "1.4.0-10-gdef5678"),
        ("2.0.0", "1.4.0"),
        ("2.0.0", ""),
    ] {
        gate(&built(offered, "a"))
            .holds("edge", &built(held, "b"))
            .promote("edge", "")
            .clean();
    }
}

#[test]
#[ignore = "needs helm"]
fn what_the_chart_names_must_be_where_users_pull_from() {
    let deploying = |image: &str, rules: Option<&str>| {
        let gate = gate(&built(VERSION, "a"));
        for name in ["staging", "elsewhere"] {
            gate.registry
                .storage
                .push(name, VERSION, &built(VERSION, "a"));
        }
        if let Some(rules) = rules {
            gate.policy(rules);
        }
        gate.chart(
            "app.tgz",
            &chart(json!({"containers": [{"name": "main", "image": gate.fill(image)}]})),
        );
        gate.promote(VERSION, "--chart app.tgz")
    };
    deploying("HOST/app@DIGEST", Some("")).clean();
    for pinned in ["HOST/mirror@DIGEST", "HOST/mirror:1.4.0@DIGEST"] {
        deploying(pinned, Some("mirrors: [HOST/mirror]"))
            .fails("workload.image", &["does not hold this digest"]);
    }
    for staged in [
        "HOST/staging@DIGEST",
        "HOST/staging:1.4.0",
        "HOST/staging:candidate",
    ] {
        deploying(staged, Some("")).fails("workload.image", &["where it is staged"]);
        deploying(staged, None).warns("workload.image", &["where it is staged"]);
    }
    deploying("HOST/elsewhere:1.4.0", Some("")).warns("workload.image", &["not released to"]);
    deploying("HOST/elsewhere@DIGEST", Some("mirrors: [HOST/elsewhere]")).clean();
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

#[test]
fn a_version_that_exists_is_said_first_and_nothing_advises_a_rebuild() {
    let sandbox = sandbox();
    Gate::unmerged_history(&sandbox);
    let gate = Gate {
        sandbox,
        ..gate(&release(&[sound("amd64"), sound("arm64")]))
    };
    gate.policy("git: {repository: repo}");
    gate.promote("latest 1.4.0", "")
        .fails("labels.revision", &["Build from the merge commit"]);

    let ran = gate
        .holds(VERSION, &built(VERSION, "b"))
        .promote("latest 1.4.0", "");
    ran.fails(
        "promote.target",
        &[
            "app:1.4.0 already holds another digest",
            "Publish a new version",
        ],
    );
    assert_eq!(ran.notable(), [&ran.report["results"][0]]);
    ran.has("skipped", "labels.revision", &["already released"]);
}
