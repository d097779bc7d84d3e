//! Annotations that a build inherits from its base image.

use crate::support::*;

/// Those of one of Docker's official images, whose platforms each have a commit of their own.
fn official(digit: &str) -> Value {
    let revision = digit.repeat(40);
    json!({
        "com.docker.official-images.bashbrew.arch": "amd64",
        "org.opencontainers.image.source": "https://example.com/set-by-the-build",
        REVISION_LABEL: revision,
        VERSION_LABEL: "3.22.2",
    })
}

fn annotated(images: &[(Image, Value)]) -> Repository {
    let mut repository = Repository::default();
    let mut entries = Vec::new();
    for (image, annotations) in images {
        let plain = repository.manifest(image);
        let mut manifest = repository.read(&plain);
        manifest["annotations"] = annotations.clone();
        let mut entry = repository.document(MANIFEST, manifest);
        entry["platform"] = image.platform.clone();
        entries.push(entry);
    }
    repository.index(VERSION, &entries);
    repository
}

fn unlabelled(architecture: &'static str) -> Image {
    sound(architecture).set("Labels", json!({}))
}

#[test]
fn an_annotation_that_differs_from_the_label_only_warns() {
    let bare = json!({REVISION_LABEL: "4".repeat(40), VERSION_LABEL: "3.22.2"});
    sandbox()
        .verify(
            &annotated(&[(sound("amd64"), bare)]),
            &format!("--revision {COMMIT}"),
        )
        .warns(
            "labels.agree",
            &["revision", "inherited from the base image"],
        )
        .warns("labels.agree", &["3.22.2"]);
}

#[test]
fn the_bases_annotations_are_not_the_version_of_an_image_with_no_labels() {
    let built = annotated(&[
        (unlabelled("amd64"), official("4")),
        (unlabelled("arm64"), official("5")),
    ]);
    sandbox().verify(&built, "").warns(
        "labels.version",
        &["3.22.2", "inherited from the base image"],
    );
    sandbox()
        .verify(&built, &format!("--revision {COMMIT}"))
        .fails("labels.revision", &["inherited from the base image"]);

    let registry = writable();
    let digest = registry.storage.push("app", "candidate", &built);
    let name = format!("{}/app", registry.host);
    sandbox()
        .run(&format!("promote {name}:candidate --to {name}:{VERSION}"))
        .exits(0);
    assert_eq!(registry.storage.tags()["app:1.4.0"], digest);
}

#[test]
fn annotations_with_no_mark_of_a_base_are_the_images_own() {
    let own = json!({REVISION_LABEL: COMMIT, VERSION_LABEL: "1.3.0"});
    let registry = writable();
    let built = annotated(&[(unlabelled("amd64"), own)]);
    registry.storage.push("app", "candidate", &built);
    let name = format!("{}/app", registry.host);
    sandbox()
        .run(&format!("promote {name}:candidate --to {name}:{VERSION}"))
        .fails("labels.version", &["1.3.0"]);
    assert_eq!(registry.storage.tags().len(), 1);
}

#[test]
#[ignore = "needs buildah"]
fn what_buildah_builds_on_an_official_base_is_accepted() {
    let sandbox = sandbox();
    annotated(&[(unlabelled(NATIVE), official("4"))]).write(&sandbox.path("base"));
    let buildah = "buildah --storage-driver vfs --root storage --runroot run";
    let build = |labels: &str, tag: &str| {
        let container = sandbox.tool(&format!("{buildah} from --quiet oci:base:{VERSION}"));
        sandbox.tool(&format!("{buildah} config --env A=b {labels} {container}"));
        sandbox.tool(&format!("{buildah} commit {container} oci:{tag}:{VERSION}"));
        format!("verify oci:{tag}:{VERSION}")
    };
    let labels = format!("--label {REVISION_LABEL}={COMMIT} --label {VERSION_LABEL}={VERSION}");
    sandbox
        .run(&format!(
            "{} --revision {COMMIT}",
            build(&labels, "labelled")
        ))
        .warns(
            "labels.agree",
            &["4444444", "inherited from the base image"],
        );
    sandbox.run(&build("", "bare")).warns(
        "labels.version",
        &["3.22.2", "inherited from the base image"],
    );
}
