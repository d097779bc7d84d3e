//! The previous release's own chart.

use super::*;

fn holding_one(object: Value) -> Chart {
    chart_with(&[("templates/app.yaml", &stream(&[object]))])
}

fn versioned(chart: &Chart, version: &str, app_version: &str) -> Chart {
    chart
        .clone()
        .set("version", version)
        .set("appVersion", app_version)
}

fn renamed_service() -> Chart {
    holding_one(stateful_set().with("spec.serviceName", "other"))
}

fn from_to(before: &Chart, after: &Chart) -> Ran {
    let sandbox = sandbox();
    sandbox
        .write("old.tgz", versioned(before, EARLIER, EARLIER).archive())
        .write("new.tgz", after.archive());
    verify_in(&sandbox, "--chart new.tgz --previous old.tgz")
}

/// With the images 1.3.0 and 1.4.0, and these charts in `charts/app`.
fn publishing(charts: &[Chart]) -> Project {
    let project = new_project();
    project
        .push("app:1.3.0", &part_of("app", EARLIER))
        .push("app:1.4.0", &part("app"))
        .policy(ONLY_OBJECTS);
    for chart in charts {
        let version = chart.metadata["version"].as_str().unwrap();
        let mut repository = Repository::default();
        repository.push_chart(version, chart);
        project
            .registry
            .storage
            .push("charts/app", version, &repository);
    }
    project
}

#[test]
#[ignore = "needs helm"]
fn it_is_the_chart_that_carried_that_release_and_its_version_says_what_may_break() {
    let (old, new) = (holding_one(stateful_set()), renamed_service());
    let stepping = |from: &str, to: &str| {
        let charts = [
            versioned(&new, "0.0.1", "1.2.0"),
            versioned(&old, from, EARLIER),
            versioned(&new, to, VERSION),
        ];
        publishing(&charts).run(&format!(
            "verify HOST/app:1.4.0 --chart oci://HOST/charts/app:{to}"
        ))
    };
    let words = ["app/templates/app.yaml", "spec.serviceName"];
    stepping("7.1.0", "7.2.0").fails("upgrade.immutable", &words);
    stepping("7.1.0", "8.0.0").warns("upgrade.immutable", &words);
    stepping("0.1.0", "0.1.1").fails("upgrade.immutable", &words);
    stepping("0.1.0", "0.2.0").warns("upgrade.immutable", &words);
}

#[test]
#[ignore = "needs helm"]
fn another_releases_chart_is_not_taken_for_it() {
    let unrelated = versioned(&holding_one(stateful_set()), EARLIER, "0.9.0");
    let project = publishing(&[unrelated, renamed_service()]);
    let verify = "verify HOST/app:1.4.0 --chart oci://HOST/charts/app";
    let ran = project.run(verify);
    assert!(
        ran.clean()
            .not_verified()
            .contains("the chart of the previous")
    );
    project
        .run(&format!("{verify} --previous 1.3.0"))
        .doubts("upgrade.previous", &["appVersion"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_on_disk_is_compared_with_those_where_it_is_going() {
    let project = publishing(&[versioned(&holding_one(stateful_set()), EARLIER, EARLIER)]);
    project
        .sandbox
        .write("app.tgz", renamed_service().archive());
    project
        .run("promote HOST/app:1.4.0 --to HOST/app:1.4.0 --chart app.tgz --chart-to oci://HOST/charts/app")
        .fails("upgrade.immutable", &[]);
    project
        .policy(&format!(
            "{ONLY_OBJECTS}\nchart: {{reference: oci://HOST/charts/app}}"
        ))
        .run("verify HOST/app:1.4.0 --chart app.tgz")
        .fails("upgrade.immutable", &[]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_alone_is_compared_with_the_version_before_it() {
    let of_service = |service: Value, version| versioned(&holding_one(service), version, VERSION);
    let charts = [
        of_service(service().with("spec.clusterIP", "None"), "2.0.0"),
        of_service(service(), "2.1.0"),
        of_service(service().with("spec.clusterIP", "None"), "2.2.0"),
    ];
    let server = serve(classic_repository(&charts, &|_| {}));
    let project = publishing(&charts);
    std::fs::remove_file(project.sandbox.path("relproof.yaml")).unwrap();
    let classic = format!("app --chart-repo http://{}/charts", server.host);
    for chart in ["oci://HOST/charts/app", &classic] {
        let with = |options: &str| project.run(&format!("verify --chart {chart} {options}"));
        with("").fails("upgrade.immutable", &["2.1.0", "clusterIP"]);
        with("--previous 2.0.0").has("passed", "upgrade.immutable", &["2.0.0"]);
    }
}

#[test]
#[ignore = "needs helm"]
fn what_a_chart_makes_up_is_no_change_and_hides_none() {
    let secret = |user: &str| {
        let data = json!({"user": user, "password": "{{ randAlphaNum 16 }}"});
        holding_one(
            object("v1", "Secret", "app")
                .with("immutable", true)
                .with("stringData", data),
        )
    };
    from_to(&secret("a"), &secret("a")).clean();
    let ran = from_to(&secret("a"), &secret("b"));
    ran.fails("upgrade.immutable", &["user differs"]);
    assert!(!ran.stdout.contains("password"));
}

#[test]
#[ignore = "needs helm"]
fn a_job_that_no_upgrade_updates_may_change() {
    let migration = job().with(&in_container("args"), json!(["v{{ .Chart.Version }}"]));
    let stays = |chart: Chart| from_to(&chart, &chart);
    stays(holding_one(migration.clone())).fails("upgrade.immutable", &["args[0] differs"]);
    let with_metadata = |metadata: &str| {
        let spec = &migration["spec"];
        let job = format!("apiVersion: batch/v1\nkind: Job\nspec: {spec}\nmetadata:\n  {metadata}");
        stays(chart_with(&[("templates/job.yaml", &job)]))
    };
    for varying in [
        ".Release.Revision",
        ".Release.Revision | add1",
        "now | date \"2006\"",
    ] {
        with_metadata(&format!("name: job-{{{{ {varying} }}}}")).clean();
        let noted = format!("name: job-1\n  annotations:\n    at: '{{{{ {varying} }}}}'");
        with_metadata(&noted).fails("upgrade.immutable", &["args[0] differs"]);
    }
    let once = format!("{{{{ if .Release.IsInstall }}}}\n{migration}\n{{{{ end }}}}");
    stays(chart_with(&[("templates/job.yaml", &once)])).clean();
}

#[test]
#[ignore = "needs helm"]
fn helm_upgrades_nothing_in_the_crds_folder_and_deletes_a_crd_that_was_a_template() {
    let in_folder = |crd: Value| chart_with(&[("crds/widgets.yaml", &stream(&[crd]))]);
    let widgets = crd(json!({}));
    let old = in_folder(widgets.clone());
    from_to(&holding_one(service()), &old).warns("upgrade.crd-files", &["widgets", "is new"]);
    from_to(&old, &in_folder(crd(json!({"size": {"type": "integer"}})))).warns(
        "upgrade.crd-files",
        &["app/crds/widgets.yaml", "has changed"],
    );
    from_to(
        &old,
        &in_folder(
            widgets
                .clone()
                .with(&in_widget_spec("description"), "More."),
        ),
    )
    .clean();
    let requiring = |keys| in_folder(widgets.clone().with(&in_widget_spec("required"), keys));
    from_to(&requiring(json!(["a", "b"])), &requiring(json!(["b", "a"]))).clean();
    from_to(&holding_one(widgets), &old).warns("upgrade.crds", &["deletes every Widget"]);
}

#[test]
#[ignore = "needs helm"]
fn the_chart_must_render_with_the_previous_defaults_as_an_archive_or_a_folder() {
    let with = |values: &str, condition: &str| {
        let template = format!("{{{{ if {condition} }}}}\n{}\n{{{{ end }}}}", service());
        chart_with(&[("values.yaml", values), ("templates/app.yaml", &template)])
    };
    let old = with("port: 80", ".Values.port");
    let defaults = "metrics: {enabled: true}";
    from_to(&old, &with(defaults, "(.Values.metrics).enabled")).clean();
    let careless = with(defaults, ".Values.metrics.enabled");
    let words = ["--reuse-values", "templates/app.yaml", "nil pointer"];
    let ran = from_to(&old, &careless);
    assert!(
        !ran.warns("upgrade.values", &words)
            .stdout
            .contains("--debug")
    );

    let sandbox = sandbox();
    sandbox
        .write("old.tgz", old.archive())
        .write("new.tgz", careless.archive());
    sandbox.tool("tar -xf new.tgz");
    verify_in(&sandbox, "--chart app --previous old.tgz").warns("upgrade.values", &words);
    assert_eq!(sandbox.read("app/values.yaml"), defaults);
}

#[test]
#[ignore = "needs helm"]
fn an_audit_reads_and_renders_each_chart_once() {
    let versions = ["1.3.0", "1.4.0"];
    let project = publishing(&versions.map(|it| versioned(&holding_one(service()), it, it)));
    let helm = project.sandbox.tool("sh -c 'command -v helm'");
    let log = project.sandbox.path("runs");
    let counting = format!("echo run >>{}; exec {helm} \"$@\"", log.display());
    project.sandbox.script("bin/helm", &counting);
    project
        .run("audit HOST/app --chart oci://HOST/charts/app")
        .exits(0);
    assert_eq!(project.sandbox.read("runs").lines().count(), versions.len());
    assert_eq!(read_twice(&project.registry.server), [""; 0]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_does_not_render_has_a_previous_release_all_the_same() {
    let broken = chart_with(&[("templates/app.yaml", "{{ .Values.no.such }}")]);
    let ran = from_to(&holding_one(service()), &broken);
    ran.exits(1)
        .has("skipped", "upgrade.previous", &["compared with", "old.tgz"]);
    assert!(!ran.stdout.contains("--debug"));
}

#[test]
#[ignore = "needs helm"]
fn a_template_that_asks_the_cluster_only_warns() {
    let after = |first_line: &str| {
        let renamed = stateful_set().with("spec.serviceName", "other");
        let chart = chart_with(&[("templates/app.yaml", &format!("{first_line}\n{renamed}"))]);
        from_to(&holding_one(stateful_set()), &chart)
    };
    after(r#"{{ $old := lookup "v1" "Service" "" "app" }}"#).warns("upgrade.immutable", &[]);
    after("# It speeds up the lookup of names.").fails("upgrade.immutable", &[]);
}
