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
