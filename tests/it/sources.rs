//! Each kind of source, each kind of layer, and the file system that layers add up to.

use crate::support::*;

#[test]
fn archives_are_read_in_place_whether_or_not_they_are_compressed() {
    let (sandbox, broken) = (sandbox(), holding("arm64", elf("amd64")));
    let layout = tar(&incident()
        .layout_files()
        .iter()
        .map(|(name, bytes)| file(name, bytes))
        .collect::<Vec<_>>());
    let saved = docker_archive(&broken, "example.com/app:1.4.0");
    sandbox
        .write("oci.tar", &layout)
        .write("oci.tgz", gzip(&layout))
        .write("saved.tar", &saved)
        .write("saved.tgz", gzip(&saved));
    for source in [
        "oci-archive:oci.tar",
        "oci-archive:oci.tgz:1.4.0",
        "docker-archive:saved.tar:example.com/app:1.4.0",
        "docker-archive:saved.tgz",
    ] {
        sandbox
            .run(&format!("verify {source}"))
            .fails("binary.architecture", &["linux/arm64"]);
    }
    sandbox
        .run("verify docker-archive:oci.tar")
        .doubts("index.read", &["oci-archive:"]);
    sandbox
        .run("verify oci:oci.tar")
        .doubts("index.read", &["not a folder"]);
    sandbox
        .run("verify oci-archive:absent.tar")
        .doubts("index.read", &["no such file"]);
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn a_layout_with_several_images_needs_a_tag() {
    let (sandbox, mut repository) = (sandbox(), incident());
    repository.publish("fixed", &[sound("arm64")]);
    repository.write(&sandbox.path("image"));
    sandbox
        .run("verify oci:image")
        .doubts("index.read", &["1.4.0, fixed"]);
    sandbox.run("verify oci:image:fixed").clean();
}

#[test]
fn compression_is_told_by_content_and_read_to_the_last_member() {
    let tar = tar(&[file("note", "x"), file("manager", elf("arm64"))]);
    let (first, rest) = tar.split_at(1024);
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
    for blob in [
        tar.clone(),
        [gzip(first), gzip(rest)].concat(),
        [skippable.clone(), zstd(first), skippable, zstd(rest)].concat(),
    ] {
        let layers = [
            layer(&[file("manager", elf("amd64"))]),
            Layer {
                tar: tar.clone(),
                blob,
            },
        ];
        verify(&[image("amd64", &layers)], "")
            .fails("binary.architecture", &["AArch64"])
            .has("passed", "index.blobs", &[]);
    }
}

fn of_tar(tar: &[u8]) -> [Image; 1] {
    [image(
        "amd64",
        &[Layer {
            blob: gzip(tar),
            tar: tar.into(),
        }],
    )]
}

#[test]
fn an_archive_may_lack_its_end_marker_but_not_a_files_end() {
    let (whole, end) = (
        tar(&[file("manager", elf("amd64"))]),
        512 + elf("amd64").len(),
    );
    verify(&of_tar(&whole[..1024]), "").clean();
    verify(&of_tar(&whole[..end]), "").clean();
    verify(&of_tar(&whole[..end - 1]), "").fails("index.blobs", &["cut short"]);
    verify(&of_tar(&[b'x'; 1024]), "").fails("index.blobs", &["not a valid tar"]);
}

#[test]
fn a_pax_record_that_no_runtime_knows_renames_nothing() {
    let misplaced = file("elsewhere", elf("amd64")).pax("long name", "manager");
    verify(&[image("amd64", &[layer(&[misplaced])])], "").fails("start.command", &["/manager"]);
}

#[test]
fn long_non_ascii_and_pax_names_are_read_even_after_a_binary_attribute() {
    let long = format!("{}/größe/程序", vec!["d".repeat(90); 3].join("/"));
    verify(
        &[image(
            "amd64",
            &[layer(&[
                file(&long, elf("amd64")),
                symlink("manager", &long),
            ])],
        )],
        "",
    )
    .clean();
    let renamed = file("other", elf("arm64"))
        .pax("SCHILY.xattr.user.a", b"\n1 \0\n")
        .pax("path", "manager");
    verify(&[sound("amd64").with(&[renamed])], "")
        .fails("binary.architecture", &["/manager is AArch64"]);
}

#[test]
fn a_sparse_file_is_read_under_its_real_name() {
    let program = elf("arm64");
    let mut stored = format!("1\n0\n{}\n", program.len()).into_bytes();
    stored.resize(512, 0);
    let sparse = file("GNUSparseFile.0/manager", [stored, program].concat())
        .pax("GNU.sparse.major", "1")
        .pax("GNU.sparse.name", "manager");
    verify(
        &[sound("amd64").with(&[sparse.pax("GNU.sparse.realsize", "1000000")])],
        "",
    )
    .fails("binary.architecture", &["/manager is AArch64"]);
}

fn stack(command: &str, layers: &[&[Entry]]) -> Ran {
    verify(
        &[image(
            "amd64",
            &layers
                .iter()
                .map(|entries| layer(entries))
                .collect::<Vec<_>>(),
        )
        .command(&[command])],
        "",
    )
}

fn good(path: &str) -> Entry {
    file(path, elf("amd64"))
}

#[test]
fn whiteouts_and_opaque_folders_hide_only_what_is_below() {
    stack("/a/run", &[&[good("a/run")], &[file(".wh.a", "")]])
        .fails("start.command", &["/a/run does not exist"]);
    stack(
        "/a/b/run",
        &[
            &[good("a/b/run")],
            &[file("a/b/new", "x"), file("a/.wh..wh..opq", "")],
        ],
    )
    .fails("start.command", &["/a/b/run does not exist"]);
    stack(
        "/a/run",
        &[
            &[file("a/run", elf("arm64"))],
            &[good("a/run"), file("a/.wh..wh..opq", "")],
        ],
    )
    .clean();
    stack(
        "/run",
        &[&[good("run")], &[file(".wh.run", "")], &[good("run")]],
    )
    .clean();
    stack(
        "/a/run",
        &[&[good("a/run")], &[file("a", "x")], &[folder("a")]],
    )
    .fails("start.command", &["/a/run does not exist"]);
}

#[test]
fn a_whiteout_that_runtimes_stumble_on_is_reported() {
    let base = [good("a/run"), good("other")];
    for whiteout in ["a/.wh.run", ".wh.a"] {
        let late = [good("a/run"), file(whiteout, "")];
        stack("/other", &[&base, &late]).fails("index.unpack", &[whiteout, "containerd refuses"]);
        stack("/other", &[&late, &base]).warns("index.unpack", &[whiteout, "is then lost"]);
        stack("/a/run", &[&late]).fails("start.command", &["/a/run does not exist"]);
    }
    stack("/a/run", &[&base, &[file("a/.wh.run", ""), good("a/run")]]).clean();
    stack("/a/run", &[&base, &[file("a/.wh.", "")]]).warns("index.unpack", &["of no file"]);
}

#[test]
fn a_hard_link_to_itself_stops_the_pull() {
    stack("/run", &[&[good("run"), hard_link("run", "run")]]).fails("index.unpack", &["hard link"]);
}

#[test]
fn a_hard_link_is_bound_when_its_layer_is_read() {
    stack(
        "/run",
        &[
            &[good("first"), hard_link("run", "first")],
            &[file("first", "changed")],
        ],
    )
    .clean();
    stack(
        "/first",
        &[&[good("first"), hard_link("run", "first").mode(0o644)]],
    )
    .fails("start.permission", &["/first", "mode 0644"]);
    stack("/first", &[&[good("first")], &[hard_link("run", "first")]])
        .fails("index.unpack", &["hard link"]);
}

#[test]
fn symlinks_resolve_inside_the_root() {
    stack(
        "/bin/run",
        &[&[good("opt/run"), symlink("bin", "../../../opt")]],
    )
    .clean();
    stack("/run", &[&[symlink("run", "/bin/sh")]])
        .fails("start.command", &["the link /run leads to /bin"]);
    stack("/a", &[&[symlink("a", "b"), symlink("b", "a")]]).fails("start.command", &["loop"]);
    let base = [good("usr/bin/run"), symlink("bin", "usr/bin")];
    stack("/usr/bin/new", &[&[&base[..], &[good("bin/new")]].concat()]).clean();
    stack("/bin/run", &[&base, &[good("bin/new")]])
        .fails("start.command", &["/bin/run does not exist"]);
}

#[test]
#[ignore = "needs Docker"]
fn what_buildkit_builds_from_the_incidents_dockerfile_is_rejected_at_that_line() {
    let (sandbox, name) = (sandbox(), format!("relproof-test-{}", std::process::id()));
    sandbox
        .script("context/amd64", "")
        .script("context/arm64", "")
        .write("context/amd64", elf("amd64"))
        .write("context/arm64", elf("arm64"));
    let build = |default: &str| {
        sandbox.write(
            "context/Dockerfile",
            format!(
                "FROM scratch\nARG TARGETARCH{default}\nCOPY $TARGETARCH /manager\n\
                 ENTRYPOINT [\"/manager\"]\n"
            ),
        );
        sandbox.tool(&format!(
            "docker build --platform linux/arm64 --tag {name} context"
        ));
        let ran = sandbox.run(&format!(
            "verify docker-daemon:{name} --dockerfile context/Dockerfile"
        ));
        sandbox.tool(&format!("docker rmi {name}"));
        ran
    };
    build("=amd64").fails("binary.architecture", &["line 2: `ARG TARGETARCH=amd64`"]);
    build("").clean();
}

#[test]
#[ignore = "needs docker-registry, crane and helm"]
fn the_incident_and_its_correction_in_a_real_registry() {
    let (registry, sandbox) = (Registry::start(), sandbox());
    let chart = registry.push_chart(
        &chart_of(&format!("{}/appthrust/app", registry.host)),
        "appthrust/charts",
        "--plain-http",
    );
    let verify = |repository| {
        sandbox.run(&format!(
            "verify {} --chart {chart} --revision {COMMIT}",
            registry.push(&repository, "appthrust/app:1.4.0")
        ))
    };
    assert_eq!(
        verify(incident())
            .fails("binary.architecture", &["linux/arm64"])
            .notable()
            .len(),
        1
    );
    let ran = verify(release(&[sound("amd64"), sound("arm64")]));
    ran.clean()
        .has("passed", "workload.image", &[])
        .has("passed", "chart.config", &[]);
    assert_eq!(
        ran.report["subject"]["chart"]["digest"].as_str(),
        registry.digest("appthrust/charts/app:1.4.0").as_deref()
    );
}

#[test]
#[ignore = "needs docker-registry, skopeo, helm and openssl"]
fn a_real_registry_with_a_password_over_tls() {
    let home = sandbox();
    home.tool(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.crt",
    );
    // The bcrypt hash of "open-sesame".
    home.write(
        "htpasswd",
        "user:$2b$04$XNBVLxqr9Lob7XFr7lOup.5E.1Fl394Z8C0RbPxHXxAauvVHbKoJm\n",
    );
    let registry = Registry::start_with(home, |config| {
        config["http"]["tls"] = json!({"certificate": "ca.crt", "key": "key.pem"});
        config["auth"] = json!({"htpasswd": {"realm": "test", "path": "htpasswd"}});
    });
    let (host, home, authority) = (
        &registry.host,
        &registry.home,
        registry.home.path("ca.crt").display().to_string(),
    );
    release(&[sound("amd64"), sound("arm64")]).write(&home.path("layout"));
    home.tool(&format!(
        "skopeo --insecure-policy copy --all --dest-tls-verify=false \
         --dest-creds user:open-sesame oci:layout docker://{host}/app:1.4.0"
    ));
    let chart = registry.push_chart(
        &chart_of(&format!("{host}/app")),
        "charts",
        "--ca-file ca.crt --username user --password open-sesame",
    );
    let (command, login) = (
        format!("verify {host}/app:1.4.0 --chart {chart}"),
        |password: &str| {
            json!({"auths": {host: {"username": "user", "password": password}}}).to_string()
        },
    );
    let trusting = format!("{command} --ca-file {authority}");

    sandbox().run(&command).doubts("index.read", &["--ca-file"]);
    sandbox()
        .run(&trusting)
        .doubts("index.read", &["answered 401", "docker login"]);
    let refused = sandbox()
        .write(".docker/config.json", login("wrong-secret"))
        .run(&trusting);
    assert!(
        !refused
            .doubts("index.read", &["answered 401"])
            .stdout
            .contains("wrong-secret")
    );
    sandbox()
        .write(".docker/config.json", login("open-sesame"))
        .run(&trusting)
        .clean();
    sandbox()
        .write(".config/helm/registry/config.json", login("open-sesame"))
        .run(&trusting)
        .clean();
    let private = sandbox()
        .setting("REGISTRY_AUTH_FILE", "auth.json")
        .setting("SSL_CERT_FILE", &authority);
    private
        .write("auth.json", login("open-sesame"))
        .run(&command)
        .clean();
    private
        .policy(&format!("{host}/app"), "public: true")
        .run(&command)
        .fails("trust.public", &["the image is not public"])
        .fails("trust.public", &["the chart"]);
}
