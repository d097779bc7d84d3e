//! Is the release what it says it is? Architectures, the index, labels, stamps and provenance.

use crate::support::*;

#[test]
fn the_incident_is_rejected_with_its_twin_named_and_the_corrected_release_accepted() {
    let ran = sandbox().verify(&incident(), "");
    ran.fails(
        "binary.architecture",
        &[
            "linux/arm64",
            "/manager is x86-64",
            "byte-identical to the one in linux/amd64",
            "TARGETARCH",
        ],
    );
    assert_eq!(ran.notable().len(), 1);
    verify(
        &[sound("amd64"), sound("arm64")],
        &format!("--revision {COMMIT} --require-platform linux/amd64,linux/arm64/v8"),
    )
    .clean();
}

#[test]
fn every_architecture_accepts_its_own_machine_and_no_other() {
    let architectures: Vec<&str> = MACHINES
        .iter()
        .map(|machine| machine.0)
        .filter(|name| *name != "bpf")
        .collect();
    verify(
        &architectures
            .iter()
            .map(|name| sound(name))
            .collect::<Vec<_>>(),
        "",
    )
    .clean();
    for held in &architectures {
        let ran = verify(
            &architectures
                .iter()
                .map(|name| holding(name, elf(held)))
                .collect::<Vec<_>>(),
            "",
        );
        for other in architectures.iter().filter(|name| *name != held) {
            ran.fails("binary.architecture", &[&format!("labelled linux/{other}")]);
        }
        assert_eq!(
            ran.notable().len(),
            architectures.len() - 1,
            "{held}: {}",
            ran.summary()
        );
    }
}

#[test]
fn programs_for_other_systems_are_named_as_such() {
    let windows = [&b"MZ"[..], &[0; 58], &[64, 0, 0, 0], b"PE\0\0\x64\x86\0\0"].concat();
    let freebsd = Program {
        os_abi: 9,
        ..program("amd64")
    }
    .bytes();
    for (bytes, name) in [
        (
            b"\xcf\xfa\xed\xfe\x0c\0\0\x01".to_vec(),
            "Mach-O (macOS) arm64",
        ),
        (windows, "PE (Windows) x86-64"),
        (freebsd, "FreeBSD"),
    ] {
        verify(&[holding("amd64", bytes)], "").fails("binary.architecture", &[name]);
    }
    verify(&[holding("vax", elf("amd64"))], "").doubts("binary.architecture", &["linux/vax"]);
}

#[test]
fn the_index_must_list_the_required_platforms_once_and_truthfully() {
    verify(&[sound("amd64")], "--require-platform linux/arm64")
        .fails("index.platforms", &["linux/arm64"]);
    verify(
        &[holding("amd64/v3", elf("amd64"))],
        "--require-platform linux/amd64",
    )
    .fails("index.platforms", &["linux/amd64/v3"]);
    verify(&[sound("arm64"), holding("arm64/v8", elf("arm64"))], "")
        .fails("index.duplicates", &["linux/arm64"]);
    let relabelled = Image {
        config: sound("amd64").config,
        ..sound("arm64")
    };
    verify(&[relabelled], "").fails("index.config", &["linux/arm64", "linux/amd64"]);
    verify(
        &[Image {
            config: sound("arm").config,
            ..holding("arm/v6", elf("arm"))
        }],
        "",
    )
    .clean();
    let mut repository = Repository::default();
    let (real, config) = (
        repository.manifest(&sound("amd64")),
        repository.add("application/vnd.oci.empty.v1+json", b"{}"),
    );
    let mut posing = repository.document(MANIFEST, json!({"config": config}));
    posing["platform"] = sound("arm64").platform;
    repository.index(VERSION, &[real, posing]);
    sandbox()
        .verify(&repository, "")
        .fails("index.config", &["linux/arm64", "not a container image"]);
    verify(&[], "").fails("index.read", &["no container image"]);
}

#[test]
fn nested_indexes_and_single_manifests_are_read() {
    let mut repository = Repository::default();
    let inner = repository.publish("inner", &[holding("arm64", elf("amd64"))]);
    repository.index(VERSION, &[inner]);
    sandbox()
        .verify(&repository, "")
        .fails("binary.architecture", &["linux/arm64"]);
    let manifest = repository.manifest(&sound("s390x"));
    repository.tags.insert(VERSION.into(), manifest);
    sandbox()
        .verify(&repository, "--require-platform linux/s390x")
        .clean();
}

#[test]
fn a_windows_entry_is_not_inspected_and_its_foreign_layer_is_never_fetched() {
    let (elsewhere, mut repository) = (serve(|_| reply(200, "")), Repository::default());
    let foreign = json!({
        "mediaType": "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip",
        "digest": sha256(b"base"),
        "size": 4,
        "urls": [format!("http://{}/base", elsewhere.host)],
    });
    let config = json!({
        "os": "windows",
        "architecture": "amd64",
        "config": sound("amd64").config["config"],
        "rootfs": {"diff_ids": [sha256(b"x")]},
    });
    let config = repository.add(
        "application/vnd.docker.container.image.v1+json",
        config.to_string().as_bytes(),
    );
    let mut windows = repository.document(
        "application/vnd.docker.distribution.manifest.v2+json",
        json!({"config": config, "layers": [foreign]}),
    );
    windows["platform"] = json!({"os": "windows", "architecture": "amd64"});
    let linux = repository.manifest(&sound("amd64"));
    repository.index(VERSION, &[linux, windows]);
    let server = registry(repository, |_, answer| answer);
    let ran = sandbox().run(&format!("verify {}/app:{VERSION}", server.host));
    ran.clean().has(
        "skipped",
        "binary.architecture",
        &["windows/amd64", "not inspected"],
    );
    assert!(
        ran.report["notVerified"]
            .to_string()
            .contains("the files of windows/amd64")
    );
    assert_eq!(
        elsewhere.requests().len() + server.count(&sha256(b"base")),
        0
    );
}

#[test]
fn whatever_the_index_points_to_must_be_there_and_whole() {
    let mut whole = Repository::default();
    let manifest = whole.manifest(&sound("amd64"));
    let attestation = whole.attestation(&manifest, &manifest, "v1", json!({}));
    let manifests = [digest(&manifest), digest(&attestation)];
    let index = digest(&whole.index(VERSION, &[manifest, attestation]));
    sandbox().verify(&whole, "").clean();
    for part in whole.blobs.keys().filter(|part| **part != index) {
        let damaged = |damage: fn(&mut Vec<u8>)| {
            let mut repository = whole.clone();
            damage(repository.blobs.get_mut(part).unwrap());
            sandbox().verify(&repository, "")
        };
        damaged(|bytes| *bytes.last_mut().unwrap() ^= 1).fails("index.blobs", &["do not match"]);
        // A manifest is read whole, so there it is the digest that tells.
        let is_manifest = manifests.contains(part);
        let [longer, shorter] = if is_manifest {
            ["do not match"; 2]
        } else {
            ["is longer than", "but is listed as"]
        };
        damaged(|bytes| bytes.push(0)).fails("index.blobs", &[longer]);
        damaged(|bytes| _ = bytes.pop()).fails("index.blobs", &[shorter]);
        let mut holed = whole.clone();
        holed.blobs.remove(part);
        sandbox()
            .verify(&holed, "")
            .fails("index.blobs", &["no such file"]);
    }
    let mut wrong_diff_id = sound("amd64");
    wrong_diff_id.layers[0].tar.push(0);
    verify(&[wrong_diff_id], "").fails("index.blobs", &["diff ID"]);
}

#[test]
fn a_pinned_tag_must_not_have_moved_and_an_absent_tag_is_no_verdict() {
    let mut repository = release(&[sound("amd64")]);
    let (pinned, other) = (
        digest(&repository.tags[VERSION]),
        digest(&repository.publish("other", &[sound("arm64")])),
    );
    let host = registry(repository, |_, answer| answer).host;
    sandbox()
        .run(&format!("verify {host}/app:{VERSION}@{pinned}"))
        .clean()
        .has("passed", "index.pin", &[]);
    sandbox()
        .run(&format!("verify {host}/app:{VERSION}@{other}"))
        .fails("index.pin", &[&pinned, &other]);
    sandbox()
        .run(&format!(
            "verify {host}/app:9.9.9 --chart oci://{host}/chart"
        ))
        .doubts("index.read", &["not found"]);
}

#[test]
fn labels_fail_on_what_is_asserted_and_warn_on_what_is_inferred() {
    let stale = [sound("amd64").label(VERSION_LABEL, "24.04")];
    verify(&stale, "").warns("labels.version", &["24.04"]);
    verify(&stale, "--expect-version v1.4.0").fails("labels.version", &["24.04"]);
    verify(&stale, "--as example.com/app:1.4.0 --previous none")
        .fails("labels.version", &["24.04"]);
    verify(
        &[sound("amd64").label(VERSION_LABEL, "v1.4.0")],
        "--expect-version 1.4.0 --revision B229115",
    )
    .clean();
    verify(&[sound("amd64")], "--revision 1234567").fails("labels.revision", &[COMMIT, "1234567"]);
    verify(
        &[sound("amd64").label(REVISION_LABEL, "b22")],
        "--revision b229115",
    )
    .fails("labels.revision", &["is b22, not"]);
    verify(
        &[sound("amd64"), sound("arm64").label(REVISION_LABEL, "")],
        "--revision b229115",
    )
    .fails("labels.revision", &["linux/arm64"]);
    verify(
        &[sound("amd64")],
        "--as example.com/app:1.3 --previous none",
    )
    .fails("labels.tag", &["1.3"]);
    let bare = verify(&[sound("amd64")], "");
    assert!(
        bare.clean()
            .has("skipped", "labels.revision", &["no merge commit"])
            .report["notVerified"]
            .to_string()
            .contains("the merge commit")
    );
}

#[test]
fn platforms_and_annotations_must_agree() {
    verify(
        &[
            sound("amd64"),
            sound("arm64").label(REVISION_LABEL, "1234567"),
        ],
        "",
    )
    .fails("labels.agree", &["1234567 in linux/arm64"]);
    let mut repository = Repository::default();
    let manifest = repository.manifest(&sound("amd64"));
    let index = repository.document(
        INDEX,
        json!({"manifests": [manifest], "annotations": {VERSION_LABEL: "1.3.0"}}),
    );
    repository.tags.insert(VERSION.into(), index);
    sandbox()
        .verify(&repository, "")
        .fails("labels.agree", &["1.3.0 in the index's annotation"]);
}

#[test]
fn gos_stamp_is_held_against_the_platform_and_the_commit() {
    let stamped = |settings: &[&str]| {
        [holding(
            "amd64",
            program("amd64").go("github.com/o/app", settings).bytes(),
        )]
    };
    let (right, given) = (
        format!("vcs.revision={COMMIT}"),
        format!("--revision {COMMIT}"),
    );
    let ran = verify(
        &stamped(&["GOOS=linux", "GOARCH=amd64", &right, "vcs.modified=false"]),
        &given,
    );
    assert_eq!(
        ran.clean().report["subject"]["platforms"][0]["executables"][0]["goToolchain"],
        "go1.26.2"
    );
    verify(&stamped(&["GOOS=illumos", "GOARCH=amd64"]), "").fails("go.platform", &["illumos"]);
    verify(&stamped(&[&right, "vcs.modified=true"]), &given).warns("go.dirty", &["/manager"]);
    let older = stamped(&["vcs.revision=1234567890"]);
    verify(&older, &given).fails("go.revision", &["1234567890"]);
    verify(&older, "").warns("go.revision", &["the revision label"]);
    verify(
        &older.map(|image| {
            image.label(
                "org.opencontainers.image.source",
                "https://github.com/o/packaging",
            )
        }),
        &given,
    )
    .warns("go.revision", &["built from 1234567890"]);
}

#[test]
fn a_wrappers_own_stamp_is_not_held_against_the_release() {
    let gosu = file(
        "gosu",
        program("amd64")
            .go(
                "github.com/o/gosu",
                &["vcs.revision=1234567890", "vcs.modified=true"],
            )
            .bytes(),
    );
    verify(
        &[sound("amd64")
            .with(&[gosu])
            .command(&["/gosu", "7", "/manager"])],
        &format!("--revision {COMMIT}"),
    )
    .clean();
}

fn attested(image: &Image, slsa: &str, metadata: Value, subject: Option<Value>) -> Repository {
    let predicate = match slsa {
        "v0.2" => json!({"metadata": {"https://mobyproject.org/buildkit@v1#metadata": metadata}}),
        _ => json!({"runDetails": {"metadata": {"buildkit_metadata": metadata}}}),
    };
    let mut repository = Repository::default();
    let manifest = repository.manifest(image);
    let attestation = repository.attestation(
        &manifest,
        subject.as_ref().unwrap_or(&manifest),
        slsa,
        predicate,
    );
    repository.index(VERSION, &[manifest, attestation]);
    repository
}

#[test]
fn provenance_must_name_this_manifest_and_this_commit() {
    for slsa in ["v0.2", "v1"] {
        let check = |revision: &str, subject| {
            sandbox().verify(
                &attested(
                    &sound("amd64"),
                    slsa,
                    json!({"vcs": {"revision": revision}}),
                    subject,
                ),
                "--revision b229115",
            )
        };
        check(COMMIT, None)
            .clean()
            .has("passed", "provenance.revision", &[]);
        check("1234567890", None).fails("provenance.revision", &["1234567890"]);
        check(&format!("{COMMIT}-dirty"), None).warns("provenance.revision", &["dirty"]);
        check(COMMIT, Some(json!({"digest": sha256(b"other")})))
            .fails("provenance.subject", &[&sha256(b"other")]);
    }
}

#[test]
fn the_cause_is_found_in_a_dockerfile_from_the_provenance_or_the_user() {
    use base64::Engine;
    let dockerfile = "FROM golang AS build\nARG TARGETARCH=amd64\nFROM scratch\n";
    let encoded = base64::engine::general_purpose::STANDARD.encode(dockerfile);
    let source = json!({"source": {"infos": [{"filename": "Dockerfile", "data": encoded}]}});
    let repository = attested(&holding("arm64", elf("amd64")), "v1", source, None);
    sandbox().verify(&repository, "").fails(
        "binary.architecture",
        &["Dockerfile (from the provenance), line 2"],
    );
    sandbox()
        .write("Own", format!("\n{dockerfile}"))
        .verify(&repository, "--dockerfile Own")
        .fails("binary.architecture", &["Own, line 3"]);
}

#[test]
#[ignore = "needs go"]
fn real_go_programs_are_read_as_go_itself_reads_them() {
    let sandbox = sandbox().setting("CGO_ENABLED", "0");
    sandbox
        .write("app/go.mod", "module example.com/app\ngo 1.22\n")
        .write("app/main.go", "package main\nfunc main() { println() }\n");
    let commit = sandbox.tool(
        "sh -c 'cd app && git init -q && git add . && git commit -qm first && git rev-parse HEAD'",
    );
    let build = |settings: &str, options: &str| {
        sandbox.tool(&format!(
            "env {settings} go build -C app {options} -o ../out"
        ));
        std::fs::read(sandbox.path("out")).unwrap()
    };
    let check = |platform: &str, bytes| {
        sandbox.verify(
            &release(&[holding(platform, bytes).label(REVISION_LABEL, &commit)]),
            &format!("--revision {commit}"),
        )
    };
    let toolchain = sandbox.tool("go env GOVERSION");
    check("s390x", build("GOARCH=s390x", "'-ldflags=-s -w -buildid='"))
        .clean()
        .has("passed", "go.revision", &[&commit])
        .has("passed", "go.platform", &[&toolchain]);
    check("arm/v6", build("GOARCH=arm GOARM=7", "")).fails("binary.cpu-level", &["GOARM=7"]);
    check("amd64", build("GOARCH=amd64", "-buildmode=pie"))
        .fails("start.libraries", &["ld-linux-x86-64.so.2"])
        .has("passed", "go.revision", &[]);
}
