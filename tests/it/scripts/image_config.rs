//! What an image's config says beside its entrypoint: the health check, and Cmd.

use super::*;

#[test]
fn the_health_check_is_a_start_chain() {
    let check = |test: &[&str], entries: &[Entry]| {
        let image = base(&["/app"], entries).with(&[good("app")]);
        verify(
            &[image.set("Healthcheck", json!({"Test": test, "Interval": 5}))],
            "",
        )
    };
    let shell_form = ["CMD-SHELL", "probe -q localhost | grep -q up || exit 1"];
    reaches(
        &check(&["CMD", "probe"], &[good("bin/probe")]),
        "/bin/probe",
    );
    reaches(
        &check(&shell_form, &[good("bin/probe"), good("bin/grep")]),
        "/bin/probe",
    );
    check(&["CMD", "probe"], &[]).fails("start.command", &["health check", "probe"]);
    check(&shell_form, &[good("bin/grep")]).warns("start.command", &["health check", "probe"]);
    check(
        &shell_form,
        &[file("bin/probe", elf("arm64")), good("bin/grep")],
    )
    .fails("binary.architecture", &["health check"]);
    check(&["NONE"], &[]).clean();
    verify(&[sound("amd64").set("Healthcheck", "none")], "").clean();
    check(&[], &[]).clean();

    let as_text = json!({"Test": ["CMD-SHELL", "/manager ping"]});
    let no_shell = sound("amd64").set("Healthcheck", as_text);
    verify(std::slice::from_ref(&no_shell), "").fails("start.command", &["/bin/sh"]);
    verify(
        &[no_shell.with(&[good("ash")]).set("Shell", ["/ash", "-c"])],
        "",
    )
    .clean();

    let made = scripted("cp /a /probe\nexec /bin/env", &[], &[]);
    is_lost(&verify(
        &[made.set("Healthcheck", json!({"Test": ["CMD", "/probe"]}))],
        "",
    ));
}

#[test]
fn a_cmd_that_repeats_the_entrypoint_warns() {
    let run = |entrypoint: &[&str], cmd: &[&str]| {
        let files = [
            good("bin/app"),
            good("manager"),
            script("start", "exec \"$@\""),
        ];
        verify(&[base(entrypoint, &files).set("Cmd", cmd)], "")
    };
    run(&["/bin/app"], &["app", "serve"]).warns("start.command", &["repeats"]);
    run(&["app", "serve"], &["app", "serve"]).warns("start.command", &["repeats"]);
    run(&["/manager"], &["manager"]).clean();
    run(&["bash", "/start"], &["bash"]).clean();
}
