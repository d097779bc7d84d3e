//! The program that a shell script ends by running.

use super::*;

#[test]
fn the_program_behind_each_shape_of_script_passes_warns_or_fails() {
    let shapes: [(&str, &[&str]); 22] = [
        (
            "set -a\nCHOSEN=server\nexec -a name sh -c 'exec $CHOSEN'",
            &[],
        ),
        (
            "if which absent || type absent; then exit; fi\nexec server",
            &[],
        ),
        (
            "[ -d /hooks -a -s /library.sh -a ! -x /library.sh ] && exec server",
            &[],
        ),
        (
            "[ $(whoami)-$(uname)-$UID = root-Linux-0 ] && exec server",
            &[],
        ),
        (
            "work=$(mktemp -d)\ncp /a \"$work/b\"\nls | xargs echo\nexec server",
            &[],
        ),
        (
            "trap 'kill %1' TERM\nwhile :; do server; sleep 1; done",
            &[],
        ),
        (PASS_ON, &["server"]),
        (PASS_ON, &["--port=1"]),
        ("[ $# -gt 0 ] || set -- server\nexec \"$@\"", &[]),
        (
            "if [[ ${1:0:1} == - ]]; then exec server \"$@\"; fi\nexec other",
            &["-v"],
        ),
        (
            "if server help \"$1\" >/dev/null; then set -- server \"$@\"; fi\nexec \"$@\"",
            &["server"],
        ),
        (
            "command -v \"$1\" >/dev/null || set -- server \"$@\"\nexec \"$@\"",
            &["word"],
        ),
        (
            "if [ \"$(id -u)\" = 0 ]; then exec gosu app \"$0\" \"$@\"; fi\nexec \"$@\"",
            &["server"],
        ),
        (
            "true || :\nexec setpriv --reuid app --regid=app --clear-groups -- \"$@\"",
            &["server"],
        ),
        (
            "go() { local all=(server -x); exec \"${all[@]}\"; }\ngo",
            &[],
        ),
        (". /library.sh\nlaunch", &[]),
        (
            "for part in /hooks/*.sh; do . \"$part\"; done\nexec \"$CHOSEN\"",
            &[],
        ),
        (
            "if [ -z \"$SECRET\" ]; then echo no >&2; exit 1; fi\nexec server",
            &[],
        ),
        ("until check; do sleep 1; done\nexec server", &[]),
        (
            "cd \"$(dirname \"$(readlink -f \"$0\")\")/usr/bin\"\n./server &\nwait",
            &[],
        ),
        (
            "while [ $# -gt 1 ]; do shift; done\neval \"exec $1\"",
            &["a", "b", "server"],
        ),
        (
            "case `uname -m` in x86_64) exec server;; *) exec /bin/env;; esac",
            &[],
        ),
    ];
    for (body, cmd) in shapes {
        println!("{body}");
        let with = |server: &[Entry]| {
            let library = text("library.sh", "launch() { exec server; }");
            let hook = text("hooks/choose.sh", "CHOSEN=server");
            behind(body, cmd, &[&[library, hook], server].concat())
        };
        reaches(&with(&[good("usr/bin/server")]), "server");
        with(&[]).warns("start.command", &["server"]);
        with(&[broken("usr/bin/server")]).fails("start.command", &["server", "HTML"]);
    }
}

#[test]
fn a_word_for_the_script_is_not_looked_for() {
    let body = "case $1 in\nserve) exec /app;;\nversion) echo 1; exit;;\nesac\nexec \"$@\"";
    reaches(&behind(body, &["serve"], &[good("app")]), "/app");
    reaches(&behind(body, &["version"], &[]), "/start");
    let asking = "if /app knows \"$1\"; then set -- /app \"$@\"; fi\nexec \"$@\"";
    reaches(&behind(asking, &["serve"], &[good("app")]), "/app");
    behind(body, &["sevre"], &[good("app")]).warns("start.command", &["sevre"]);
}

#[test]
fn of_two_ways_that_the_image_does_not_decide_one_sound_one_keeps_it_from_failing() {
    let body = "if [ -e /dev/kvm ]; then exec /fast; else exec /slow; fi";
    reaches(&behind(body, &[], &[good("slow")]), "/slow");
    behind(body, &[], &[broken("fast"), good("slow")]).warns("start.command", &["/fast"]);
    behind(body, &[], &[broken("fast")]).fails("start.command", &["/fast"]);
    behind(body, &[], &[broken("fast"), broken("slow")]).fails("start.command", &["/slow"]);
}

#[test]
fn what_a_script_may_put_in_place_is_no_fault() {
    for preparation in [
        "cp /bin/env /opt/server",
        "install -t /opt /dist/server",
        "ln -sf /bin/env /opt/server",
        "tar xzf /dist.tgz -C /opt",
        "curl -fsSLo /opt/server https://example.com/a",
        "cd /opt && wget https://example.com/server",
        "gunzip -f /opt/server.gz",
        "cat /a /b >/opt/server",
        "sed -i s/a/b/ /opt/server",
        "apk add server",
        "export $(cat /settings)",
        "generate --output=/opt/server.new && mv /opt/server.new /opt/server",
        ". /run/secrets/setup",
        "/prepare",
        "sh -c 'mv /a /opt/server'",
        "find /opt -name server -exec dos2unix {} +",
    ] {
        println!("{preparation}");
        let body = format!("{preparation}\nexec /opt/server");
        let around = [
            folder("opt"),
            good("bin/generate"),
            script("prepare", "cp /a /opt/server"),
        ];
        is_lost(&behind(&body, &[], &around));
        is_lost(&behind(
            &body,
            &[],
            &[&around[..], &[broken("opt/server")]].concat(),
        ));
    }
    is_lost(&behind("generate --into=/opt\nexec /opt/server", &[], &[]));
    let shadowed = "cp /bin/env /usr/local/bin/server\nexec server";
    is_lost(&behind(shadowed, &[], &[broken("usr/bin/server")]));
    let elsewhere = "cp /a /etc/b\nmkdir /data\nexec /opt/server";
    behind(elsewhere, &[], &[broken("opt/server")]).fails("start.command", &["HTML"]);
}

#[test]
fn after_a_change_that_may_bear_on_it_a_broken_program_only_warns() {
    for preparation in [
        "PATH=/opt:$PATH",
        "export LD_LIBRARY_PATH=/opt",
        "run-parts /hooks",
        "\"$(choose)\"",
    ] {
        let body = format!("{preparation}\nexec server");
        behind(&body, &[], &[broken("usr/bin/server")]).warns("start.command", &["HTML"]);
        reaches(&behind(&body, &[], &[good("usr/bin/server")]), "server");
    }
}

#[test]
fn the_user_that_a_script_changes_to_must_exist_and_may_run_the_program() {
    let private = [good("server").mode(0o700)];
    behind("exec gosu app /server", &[], &private).fails("start.permission", &["uid 1000"]);
    is_lost(&behind(
        "chmod a+x /server\nexec gosu app /server",
        &[],
        &private,
    ));
    behind("exec gosu web /server", &[], &private).fails("start.user", &["web"]);
    is_lost(&behind("useradd web\nexec gosu web /server", &[], &private));
}

#[test]
fn a_script_behind_a_script_needs_its_interpreter() {
    let server = file("usr/bin/server", "#!/usr/bin/lua\n");
    behind(PASS_ON, &["server"], &[server]).fails("start.command", &["/usr/bin/lua"]);
}

#[test]
fn bash_first_reads_the_file_that_bash_env_names() {
    let starting = |shell: &str| {
        let entries = [text("etc/setup.sh", "PATH=/opt:$PATH"), good("opt/server")];
        let image = base(&[shell, "-c", "server"], &entries);
        verify(&[image.set("Env", json!(["BASH_ENV=/etc/setup.sh"]))], "")
    };
    reaches(&starting("bash"), "/opt/server");
    starting("sh").fails("start.command", &["server"]);
}
