//! Will it start, on its platform, as its user? And does anything else in it belong to another
//! machine?

use crate::support::*;

fn good(path: &str) -> Entry {
    file(path, elf("amd64"))
}

/// An amd64 image with a shell, `env` and tini, all stand-ins.
fn userland(command: &[&str], entries: &[Entry]) -> Image {
    image(
        "amd64",
        &[layer(&[
            good("bin/sh"),
            good("usr/bin/env"),
            good("tini"),
            good("manager"),
        ])],
    )
    .with(entries)
    .command(command)
}

fn start(command: &[&str], entries: &[Entry]) -> Ran {
    verify(&[userland(command, entries)], "")
}

#[test]
fn the_command_is_found_as_runc_finds_it() {
    start(
        &["run"],
        &[
            file("usr/local/bin/run", "x").mode(0o644),
            folder("usr/bin/run"),
            good("bin/run"),
        ],
    )
    .clean();
    start(&["manager"], &[]).fails("start.command", &["not on PATH"]);
    start(&["/manager --flag"], &[]).fails("start.command", &["does not exist"]);
    verify(
        &[userland(&["./run"], &[good("srv/run")]).set("WorkingDir", "/srv")],
        "",
    )
    .clean();
    verify(
        &[userland(&["../manager"], &[]).set("WorkingDir", "/made-at-run-time")],
        "",
    )
    .clean();
    verify(
        &[userland(&["/manager"], &[]).set("WorkingDir", "/manager")],
        "",
    )
    .fails("start.command", &["working folder"]);
    verify(
        &[userland(&[""], &[good("usr/sbin/run")])
            .set("Cmd", ["run"])
            .set("Env", Value::Null)],
        "",
    )
    .clean();
    start(&[], &[])
        .clean()
        .has("skipped", "start.command", &["no command"]);
}

#[test]
fn what_is_not_a_program_is_named() {
    let program = elf("amd64");
    let contents: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"<!DOCTYPE html>", "HTML"),
        (&gzip(&program), "gzip"),
        (&program[..300], "cut short"),
        (b"echo hi\n", "no #!"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (b"#!/bin/sh\r\n", "CRLF"),
    ];
    for (content, words) in contents {
        start(&["/run"], &[file("run", content)]).fails("start.command", &["/run", words]);
    }
    start(&["/bin"], &[]).fails("start.command", &["not a regular file"]);
}

#[test]
fn the_chain_is_followed_through_wrappers_shells_and_scripts() {
    let chains: [(&[&str], &str); 7] = [
        (&["/tini", "-g", "--", "/app"], ""),
        (&["env", "PATH=/", "app"], ""),
        (&["sh", "-c", "exec /app --port $PORT"], ""),
        (&["/bin/sh", "-ec", "cd / && ./app"], ""),
        (
            &["/start", "/app"],
            "#!/usr/bin/env sh\nset -e\necho starting\nexec \"$@\"\n",
        ),
        (&["sh", "/start"], "#!/bin/sh\nexec /tini -- /app\n"),
        (&["/start"], "#!/app -x\n"),
    ];
    for (command, script) in chains {
        start(command, &[file("start", script), good("app")]).clean();
        start(command, &[file("start", script), file("app", elf("arm64"))])
            .fails("binary.architecture", &["app is AArch64"]);
        let absence = if command[0] == "env" {
            "not on PATH"
        } else {
            "does not exist"
        };
        start(command, &[file("start", script)]).fails("start.command", &["app", absence]);
    }
    start(&["/start"], &[file("start", "#!/start\n")])
        .fails("start.command", &["more than the kernel follows"]);
}

#[test]
fn behind_a_script_with_branches_an_absent_program_warns_and_a_wrong_machine_fails() {
    let script = file(
        "start",
        "#!/bin/sh\nif [ -n \"$A\" ]; then prepare; fi\nexec \"$@\"\n",
    );
    let ran = start(&["/start", "/app"], std::slice::from_ref(&script));
    assert!(
        ran.warns("start.command", &["/app", "does not exist"])
            .report["notVerified"]
            .to_string()
            .contains("the end of the start chain")
    );
    start(&["/start", "/app"], &[script, file("app", elf("arm64"))])
        .fails("binary.architecture", &["/app is AArch64"]);
    start(
        &["/start", "serve"],
        &[file("start", "#!/bin/sh\nexec /manager \"$@\"\n")],
    )
    .clean();
    start(&["sh", "-c", "echo hello"], &[]).clean();
    start(
        &["sh", "-c", "/app migrate && /app serve"],
        &[file("app", elf("arm64"))],
    )
    .fails("binary.architecture", &["/app is AArch64"]);
    start(
        &["sh", "-c", "/app migrate && /manager"],
        &[file("app", elf("arm64"))],
    )
    .fails("binary.foreign", &["/app"]);
    start(
        &["/tini", "--", "/start"],
        &[file("start", "echo a shell runs this\n")],
    )
    .clean();
}

#[test]
fn modes_are_applied_with_the_users_groups() {
    let accounts = [
        file("etc/passwd", "app:x:1000:1000::/:\n"),
        file("etc/group", "app:x:1000:\nops:x:50:other,app\n"),
    ];
    let run = |user: &str, entries: &[Entry]| {
        verify(
            &[userland(&["/a/run"], &accounts)
                .with(entries)
                .set("User", user)],
            "",
        )
    };
    let for_ops = [good("a/run").mode(0o750).owner(0, 50)];
    run("app", &for_ops).clean();
    run("1000", &for_ops).clean();
    run("7:ops", &for_ops).clean();
    run("app:app", &for_ops).fails("start.permission", &["mode 0750"]);
    run("app", &[good("a/run").mode(0o055).owner(1000, 0)])
        .fails("start.permission", &["uid 1000", "mode 0055"]);
    run("app", &[folder("a").mode(0o700), good("a/run")])
        .fails("start.permission", &["may not enter /a"]);
    run("app", &[file("a/run", "#!/bin/sh\n").mode(0o711)])
        .fails("start.permission", &["cannot be read"]);
    run(
        "",
        &[
            folder("a").mode(0o000),
            good("a/run").mode(0o100).owner(9, 9),
        ],
    )
    .clean();
    run("", &[good("a/run").mode(0o666)]).fails("start.permission", &["uid 0", "mode 0666"]);
    run("nobody", &[good("a/run")]).fails("start.user", &["nobody", "/etc/passwd"]);
    run("app:staff", &[good("a/run")]).fails("start.user", &["staff", "/etc/group"]);
    verify(
        &[userland(&["/a/run"], &[folder("a").mode(0o700)]).with(&[good("a/run")])],
        "",
    )
    .warns("start.permission", &["may not enter /a"]);
}

#[test]
fn cpu_levels_are_held_against_the_variant() {
    let level =
        |platform: &str, program: Program| verify(&[holding(platform, program.bytes())], "");
    level("amd64", program("amd64").x86_level(3)).fails("binary.cpu-level", &["v3", "ISA note"]);
    level("amd64", program("amd64").go("m", &["GOAMD64=v2"]))
        .warns("binary.cpu-level", &["GOAMD64=v2"]);
    level("amd64/v3", program("amd64").x86_level(3)).clean();
    level("amd64", program("amd64").x86_level(1)).clean();
    level("arm/v6", program("arm").arm_cpu(10))
        .fails("binary.cpu-level", &["v7", "ARM attributes"]);
    level("arm/v5", program("arm").go("m", &["GOARM=6,softfloat"]))
        .fails("binary.cpu-level", &["v6"]);
    level("arm", program("arm").arm_cpu(10)).clean();
    level(
        "arm64",
        Program {
            alignment: 4096,
            ..program("arm64")
        },
    )
    .warns("binary.page-size", &["4K"]);
}

#[test]
fn a_policy_can_name_more_executables() {
    let sandbox = sandbox();
    let check = |entries: &[Entry]| {
        sandbox
            .policy("example.com/app", "executables: [/probe]")
            .verify(
                &release(&[sound("amd64").with(entries)]),
                "--policy relproof.yaml",
            )
    };
    check(&[good("probe")]).clean();
    check(&[file("probe", elf("arm64"))]).fails("binary.architecture", &["/probe"]);
    check(&[]).fails("start.command", &["/probe does not exist"]);
}

fn beside(paths: &[(&str, &'static str)]) -> Ran {
    verify(
        &[sound("amd64").with(
            &paths
                .iter()
                .map(|(path, architecture)| file(path, elf(architecture)))
                .collect::<Vec<_>>(),
        )],
        "",
    )
}

#[test]
fn a_foreign_file_fails_on_path_and_warns_elsewhere_whatever_its_name() {
    beside(&[("usr/bin/tool-arm64", "arm64")]).fails("binary.foreign", &["/usr/bin/tool-arm64"]);
    beside(&[("usr/bin/legacy", "386")]).warns("binary.foreign", &["i386"]);
    verify(
        &[sound("amd64").with(&[
            file("opt/tool", elf("arm64")),
            symlink("usr/bin/tool", "/opt/tool"),
        ])],
        "",
    )
    .fails("binary.foreign", &["/opt/tool"]);
    for path in [
        "site-packages/_a.cpython-313-aarch64-linux-gnu.so",
        "node_modules/@a/linux-arm64/bin/a",
        "target/aarch64-unknown-linux-gnu/release/app",
    ] {
        beside(&[(path, "arm64"), ("node_modules/b/b.node", "amd64")])
            .warns("binary.foreign", &[path]);
    }
    let from_a_laptop = file(
        "node_modules/a/build/Release/a.node",
        b"\xcf\xfa\xed\xfe\x0c\0\0\x01",
    );
    verify(&[sound("amd64").with(&[from_a_laptop])], "").warns("binary.foreign", &["Mach-O"]);
}

#[test]
fn what_is_legitimately_foreign_draws_no_comment() {
    beside(&[
        ("usr/bin/probe.bpf", "bpf"),
        ("usr/lib/firmware/modem.elf", "arm"),
        ("usr/lib/aarch64-linux-gnu/libc.so.6", "arm64"),
        (
            "opt/toolchain/arm-none-linux-gnueabihf/libc/lib/libc.so",
            "arm",
        ),
        ("usr/local/go/src/debug/elf/testdata/hello", "mips"),
        ("usr/lib32/libm.so", "386"),
        ("node_modules/a/prebuilds/linux-arm64/a.node", "arm64"),
        ("node_modules/a/build/Release/a.node", "amd64"),
        ("usr/bin/tool_linux_aarch64", "arm64"),
        ("usr/bin/tool_linux_x86_64", "amd64"),
    ])
    .clean();
}

#[test]
fn a_thousand_foreign_files_in_one_layer_are_one_finding_led_by_the_shell() {
    let paths = (0..1000)
        .map(|number| format!("usr/bin/a{number}"))
        .chain(["usr/bin/dash".into()]);
    let base = layer(
        &paths
            .map(|path| file(&path, elf("amd64")))
            .collect::<Vec<_>>(),
    );
    let ran = verify(
        &[image(
            "arm64",
            &[base.clone(), layer(&[file("manager", elf("arm64"))])],
        )],
        "",
    );
    assert_eq!(
        ran.fails(
            "binary.foreign",
            &[
                "/usr/bin/dash, on PATH",
                "1000 more files",
                &sha256(&base.blob),
                "base image"
            ]
        )
        .notable()
        .len(),
        1
    );
}
