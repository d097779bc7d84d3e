//! A package that is given to the wrong option is no fault of the release.

use crate::support::*;

#[test]
fn the_right_option_is_named() {
    let sandbox = sandbox();
    let page = serve(|_| reply(200, "<!doctype html><p>Releases"));
    sandbox
        .write(
            "install.yaml",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}",
        )
        .write("values.yaml", "replicas: 3")
        .write("Dockerfile", "FROM scratch")
        .write("base.tgz", gzip(&tar(&[file("kustomization.yaml", "")])))
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: app\nversion: 1.4.0",
        )
        .write("app.tgz", chart_of("example.com/app").archive())
        .write("base/kustomization.yaml", "resources: [../install.yaml]");
    for (options, remedy) in [
        ("--kustomize install.yaml", "--manifests"),
        (
            "--kustomize base/kustomization.yaml",
            "its folder with --kustomize",
        ),
        ("--kustomize chart", "--chart"),
        ("--kustomize app.tgz", "--chart"),
        ("--kustomize http://HOST/install.yaml", "--manifests"),
        ("--kustomize .", "--overlay"),
        ("--kustomize base --overlay absent", "the overlay's name"),
        ("--chart install.yaml", "--manifests"),
        ("--chart values.yaml", "--values"),
        ("--chart chart/Chart.yaml", "its folder with --chart"),
        ("--chart base", "--kustomize"),
        ("--chart base.tgz", "--kustomize"),
        ("--manifests Dockerfile", "plain manifests"),
        ("--chart http://HOST/charts", "--chart-repo"),
        ("--chart example/app", "--chart-repo"),
        ("--manifests chart", "--chart"),
        ("--manifests app.tgz", "--chart"),
        ("--manifests base", "--kustomize"),
        ("--manifests base/kustomization.yaml", "--kustomize"),
        ("--manifests values.yaml", "--values"),
        ("--manifests http://HOST/install.yaml", "the file itself"),
        ("--manifests tmp", "its own --manifests"),
    ] {
        let options = options.replace("HOST", &page.host);
        let ran = sandbox.verify(&release(&[sound("amd64")]), &options);
        ran.doubts("workload.render", &[remedy]);
    }
}

#[test]
fn a_package_in_place_of_the_image_is_never_looked_for_in_a_registry() {
    for (word, option) in [
        ("install.yaml", "--manifests"),
        ("app-1.4.0.tgz", "--chart"),
        ("./chart", "--chart"),
    ] {
        let refusing = serve(|_| reply(403, ""));
        let sandbox = sandbox().setting("HTTPS_PROXY", format!("http://{}", refusing.host));
        sandbox.run(&format!("verify {word}")).refuses(&[option]);
    }
}

#[test]
fn a_password_in_a_url_that_lacks_its_scheme_is_not_repeated() {
    let ran = sandbox().run("verify --chart me:hunter2@example.com/app.tgz");
    ran.refuses(&["https://HOST/PATH"]);
    assert!(!format!("{}{}", ran.stdout, ran.stderr).contains("hunter2"));
}
