//! What an image may lose.

use super::*;

fn from_to(before: Image, after: Image) -> Ran {
    new_project()
        .push("app:1.3.0", &at(EARLIER, before))
        .push("app:1.4.0", &[after])
        .run("verify HOST/app:1.4.0")
}

fn plain() -> Image {
    sound("amd64")
}

#[test]
fn a_platform_is_lost_only_if_its_nodes_have_nothing_to_run() {
    let arm = |variant: &str| holding(&format!("arm/{variant}"), elf("arm"));
    from_to(arm("v6"), arm("v7")).warns("upgrade.platforms", &["linux/arm/v6"]);
    from_to(arm("v7"), arm("v6")).clean();
}

#[test]
fn a_lost_command_warns_and_another_does_not() {
    let with_shell = || plain().with(&[file("bin/sh", elf("amd64"))]);
    let only_cmd = |cmd: &str| with_shell().command(&[]).set("Cmd", json!([cmd]));
    from_to(with_shell(), only_cmd("/bin/sh")).warns("upgrade.command", &["/manager", "/bin/sh"]);
    from_to(with_shell(), only_cmd("/manager")).clean();
    from_to(only_cmd("/bin/sh"), only_cmd("/bin/sh")).clean();

    let launcher = || plain().with(&[file("usr/bin/server", elf("amd64"))]);
    from_to(launcher().set("Cmd", json!(["server"])), launcher()).warns("upgrade.command", &[]);
    from_to(launcher().set("Cmd", json!(["--help"])), launcher()).clean();
}

#[test]
fn an_entrypoint_may_take_over_the_command_or_be_left_with_none() {
    let programs = ["bin/sh", "bin/tini", "bin/server"].map(|path| file(path, elf("amd64")));
    let starting = |entrypoint: &[&str], cmd: &[&str], script: &str| {
        let image = plain()
            .with(&programs)
            .with(&[file("start", format!("#!/bin/sh\n{script}\n"))]);
        image.command(entrypoint).set("Cmd", cmd)
    };
    let direct = || starting(&[], &["server"], "");
    from_to(direct(), starting(&["/start"], &[], "exec \"$@\"")).warns("upgrade.command", &[]);
    from_to(direct(), starting(&["tini", "--"], &[], "")).warns("upgrade.command", &[]);
    let passing_on = starting(&["/start"], &["server"], "exec \"$@\"");
    from_to(passing_on, starting(&["/start"], &[], "exec server \"$@\"")).clean();
}

#[test]
fn a_port_is_the_same_with_its_protocol_left_out() {
    let exposing = |port: &str| plain().set("ExposedPorts", json!({port: {}}));
    assert!(change(&from_to(exposing("80"), exposing("80/tcp")), "ports").is_null());
    assert!(!change(&from_to(exposing("80"), exposing("80/udp")), "ports").is_null());
}

#[test]
fn a_user_that_became_root_warns() {
    let as_user = |user: &str| plain().set("User", user);
    for root in ["", "0:1000"] {
        from_to(as_user("1000:0"), as_user(root)).warns("upgrade.user", &["1000:0"]);
    }
    from_to(as_user("1000"), as_user("65532")).clean();
    from_to(as_user(""), as_user("0")).clean();
}

#[test]
fn certificates_and_time_zones_may_move_but_not_vanish() {
    let having = |path: &str| plain().with(&[file(path, "data").mode(0o644)]);
    let debian = || having("etc/ssl/certs/ca-certificates.crt");
    let dangling = plain().with(&[symlink("etc/ssl/certs/a.pem", "/usr/share/a.crt")]);
    from_to(debian(), dangling).warns("upgrade.data", &["root certificates"]);
    from_to(debian(), having("etc/pki/tls/certs/ca-bundle.crt")).clean();

    let zones = || having("usr/share/zoneinfo/UTC");
    let emptied = plain().with(&[folder("usr/share/zoneinfo")]);
    from_to(zones(), emptied).warns("upgrade.data", &["time zones", "/usr/share/zoneinfo"]);
    from_to(
        zones(),
        having("zones.zip").set("Env", json!(["ZONEINFO=/zones.zip"])),
    )
    .clean();
    from_to(having("usr/share/doc/README"), plain()).clean();
}

#[test]
fn growth_warns_only_if_it_is_both_manyfold_and_large() {
    let of = |megabytes: usize| plain().with(&[file("data", vec![0; megabytes * 1_000_000])]);
    from_to(of(5), of(26)).warns("upgrade.size", &["26.0 MB", "5.0 MB"]);
    from_to(of(1), of(10)).clean();
    from_to(of(15), of(40)).clean();
}

#[test]
fn a_companion_is_compared_too_and_may_be_new() {
    let project = new_project();
    project
        .push("app:1.3.0 webhook:1.3.0", &part_of("app", EARLIER))
        .push("app:1.4.0 agent:1.4.0", &part("app"))
        .push("webhook:1.4.0", &[plain()])
        .policy(
            "companions: [{image: HOST/agent}, {image: HOST/webhook, platforms: [linux/amd64]}]",
        );
    let ran = project.run("verify HOST/app:1.4.0 --previous 1.3.0");
    ran.warns("upgrade.platforms", &["/webhook", "linux/arm64"]);
    assert_eq!(ran.notable().len(), 1);
}

#[test]
fn what_changed_is_information_in_each_format() {
    let built = |toolchain: &str, tool: &str| {
        let mut manager = program("amd64").go("example.com/app", &[]).bytes();
        let place = manager
            .windows(4)
            .position(|bytes| bytes == b"go1.")
            .unwrap();
        manager[place..place + 6].copy_from_slice(toolchain.as_bytes());
        holding("amd64", manager).with(&[file(&format!("usr/bin/{tool}"), elf("amd64"))])
    };
    let before = built("go1.23", "curl")
        .set("User", "")
        .set("ExposedPorts", json!({"80/tcp": {}}));
    let after = built("go1.24", "<b>")
        .command(&["/manager", "run"])
        .set("User", "1000")
        .set("ExposedPorts", json!({"8080/tcp": {}}))
        .with(&[file("data", vec![0; 1_000_000])]);
    let project = new_project();
    project
        .push("app:1.3.0", &at(EARLIER, before))
        .push("app:1.4.0", &[after]);
    let ran = project.run("verify HOST/app:1.4.0 --output text=a.txt --output markdown=a.md");
    ran.clean();
    assert_eq!(change(&ran, "entrypoint")["after"], "/manager run");
    assert_eq!(change(&ran, "user")["before"], "root");
    assert_eq!(change(&ran, "ports")["lost"], json!(["80/tcp"]));
    assert_eq!(change(&ran, "size")["after"], "1.0 MB");
    assert!(change(&ran, "Go toolchain").to_string().contains("go1.23"));
    assert_eq!(*change(&ran, "cmd"), Value::Null);
    assert!(
        project
            .sandbox
            .read("a.txt")
            .contains("added <b>; lost curl")
    );
    let markdown = project.sandbox.read("a.md");
    assert!(markdown.contains("### What changed since 1.3.0\n"));
    assert!(markdown.contains("- **programs**: added &lt;b&gt;; lost curl\n"));
}

#[test]
fn only_one_platform_is_read_and_none_of_the_layers_that_this_release_has() {
    let release_of = |version: &str| {
        ["arm64", "amd64"].map(|architecture| {
            let own = file("own", format!("{architecture} {version}"));
            sound(architecture)
                .with(&[own])
                .label(VERSION_LABEL, version)
        })
    };
    let (old, new) = (release_of(EARLIER), release_of(VERSION));
    let project = new_project();
    project.push("app:1.3.0", &old);
    let server = &project.registry.server;
    let reads_of = |layer: &Layer| server.count(&sha256(&layer.blob));

    // The candidate has the shared layer on disk, packed as it is published or otherwise.
    release(&new).write(&project.sandbox.path("image"));
    let archive = docker_archive(&new[1], "example.com/app:1.4.0");
    project.sandbox.write("image.tar", archive);
    for candidate in ["oci:image", "docker-archive:image.tar"] {
        let ran = project.run(&format!("verify {candidate} --as HOST/app:1.4.0"));
        assert_eq!(ran.exits(0).report["comparison"]["platform"], "linux/amd64");
    }
    let reads = |image: &Image| Vec::from_iter(image.layers.iter().map(reads_of));
    assert_eq!([reads(&old[0]), reads(&old[1])], [[0, 0], [0, 2]]);
    assert_eq!(server.count("/manifests/sha256:"), 2);

    project
        .push("app:1.4.0", &new)
        .run("verify HOST/app:1.4.0")
        .clean();
    assert_eq!(reads(&old[1]), [1, 3]);
}
