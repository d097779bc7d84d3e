//! `docker save` from the containerd image store, on archives that are laid out as its source says.

use crate::support::*;

/// The layout of `incident`, whose `manifest.json` names only the sound amd64 image.
fn saved(without_arm64: bool) -> Sandbox {
    let mut repository = incident();
    let index = repository.read(&repository.tags[VERSION]);
    let amd64 = repository.read(&index["manifests"][0]);
    if without_arm64 {
        repository.blobs.remove(&digest(&index["manifests"][1]));
    }
    let path = |blob: &Value| format!("blobs/sha256/{}", &digest(blob)[7..]);
    let listing =
        json!([{"Config": path(&amd64["config"]), "Layers": [path(&amd64["layers"][0])]}]);
    let layout = repository.layout_files().into_iter();
    let mut files: Vec<Entry> = layout.map(|(name, bytes)| file(&name, bytes)).collect();
    files.push(file("manifest.json", listing.to_string()));
    let sandbox = sandbox();
    sandbox.write("saved.tar", tar(&files));
    sandbox
}

#[test]
fn every_platform_that_docker_holds_is_verified() {
    saved(false)
        .run("verify docker-archive:saved.tar")
        .fails("binary.architecture", &["linux/arm64"]);
}

#[test]
fn a_platform_that_was_never_pulled_is_no_fault_of_the_release() {
    let partial = saved(true);
    partial.run("verify docker-archive:saved.tar").clean();
    partial
        .run("verify oci-archive:saved.tar")
        .doubts("index.read", &["docker-archive:"]);
}

#[test]
fn an_image_that_was_pulled_for_another_platform_is_saved_for_that_one() {
    let sandbox = sandbox();
    sandbox
        .write("saved.tar", docker_archive(&sound("arm64"), "app:1"))
        .script(
            "bin/docker",
            r#"case "$1 $2" in
          "image inspect") echo linux/arm64 ;;
          "save --platform=linux/arm64") cat saved.tar ;;
          *) echo "unable to create manifests file: NotFound" >&2; exit 1 ;;
        esac"#,
        );
    sandbox.run("verify docker-daemon:app:1").clean();
}
