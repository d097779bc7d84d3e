//! The program behind a script, the file behind an interpreter, and the health check.

use std::time::{Duration, Instant};

use crate::support::*;

const ACCOUNTS: &str = "root:x:0:0::/:\napp:x:1000:1000::/:\n";
const PASS_ON: &str = "case $1 in -*) set -- server \"$@\";; esac\nexec \"$@\"";

fn good(path: &str) -> Entry {
    file(path, elf("amd64"))
}

/// It is there, and cannot start.
fn broken(path: &str) -> Entry {
    file(path, "<html>")
}

fn text(path: &str, content: &str) -> Entry {
    file(path, content).mode(0o644)
}

fn script(path: &str, body: &str) -> Entry {
    file(path, format!("#!/bin/bash\n{body}\n"))
}

/// Its programs are all stand-ins, and it runs as root.
fn base(command: &[&str], entries: &[Entry]) -> Image {
    let names = "bash sh env gosu setpriv su node python3 ruby java dotnet php perl";
    let mut tools: Vec<Entry> = names
        .split(' ')
        .map(|name| good(&format!("bin/{name}")))
        .collect();
    tools.push(text("etc/passwd", ACCOUNTS));
    tools.push(text("etc/group", "app:x:1000:\n"));
    image("amd64", &[layer(&tools)])
        .with(entries)
        .command(command)
        .set("User", "")
}

fn scripted(body: &str, cmd: &[&str], entries: &[Entry]) -> Image {
    base(&["/start"], entries)
        .with(&[script("start", body)])
        .set("Cmd", cmd)
}

fn behind(body: &str, cmd: &[&str], entries: &[Entry]) -> Ran {
    verify(&[scripted(body, cmd, entries)], "")
}

/// Clean, and followed to its end.
#[track_caller]
fn reaches(ran: &Ran, program: &str) {
    ran.clean().has("passed", "start.command", &[program]);
    assert!(
        !ran.not_verified().contains("start chain"),
        "{}",
        ran.stdout
    );
}

/// Clean, and said not to be followed to its end.
#[track_caller]
fn is_lost(ran: &Ran) {
    assert!(
        ran.clean()
            .not_verified()
            .contains("the end of the start chain"),
        "{}",
        ran.stdout
    );
}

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
fn a_lost_chain_is_not_ok_until_the_policy_names_its_program() {
    let sandbox = sandbox();
    let image = base(
        &["su", "app", "-c", "server --port 1"],
        &[good("usr/bin/server")],
    );
    let ran = sandbox.verify(&release(&[image]), "");
    is_lost(&ran);
    let line = "executables: [/usr/bin/server]";
    assert!(ran.not_verified().contains(line), "{}", ran.not_verified());

    let start_row = |options: &str| {
        let report = sandbox.tool(&format!("relproof verify oci:image:{VERSION} {options}"));
        let mut lines = report.lines().map(|line| line.replace(['|', '`', ' '], ""));
        lines.find(|line| line.starts_with("start")).unwrap()
    };
    assert_eq!(start_row(""), "startpartly");
    assert_eq!(start_row("--format markdown"), "startpartly");
    sandbox.policy("example.com/app", "executables: [/bin/env]");
    assert_eq!(start_row("--policy relproof.yaml"), "startpartly");
    sandbox.policy("example.com/app", line);
    assert_eq!(start_row("--policy relproof.yaml"), "startok");
}

#[test]
fn the_report_says_why_a_chain_is_lost() {
    for (body, why) in [
        ("exec \"$CHOSEN\" serve", "known only at run time"),
        (
            "case a in a) ;& b) ;; esac\nexec /bin/env",
            "does not parse",
        ),
        ("[ -n \"$ROLE\" ] || exit 1", "unless it is given something"),
        ("f() { f; }\nf", "nest too deeply"),
    ] {
        is_lost(behind(body, &[], &[]).has("passed", "start.command", &[why]));
    }
}

#[test]
fn a_script_past_its_limit_is_named_and_the_limit_can_be_raised() {
    let body = format!("# {}\nexec /server", "x".repeat(300_000));
    let image = [scripted(&body, &[], &[broken("server")])];
    let ran = verify(&image, "");
    is_lost(ran.has("passed", "start.command", &["script-size"]));
    verify(&image, "--limit script-size=1MiB").fails("start.command", &["HTML"]);
}

#[test]
fn hostile_scripts_end_soon_and_blame_nobody() {
    let many = 20_000;
    let forks: String = (0..2000)
        .map(|n| format!("if a; then v{n}=1; set -- \"$@\" {n}; fi\n"))
        .collect();
    let endings: String = (0..200)
        .map(|n| format!("a && exec /start {n}\n"))
        .collect();
    for body in [
        format!("{}a{}", "( ".repeat(many), " )".repeat(many)),
        format!("{}a{}", "$(".repeat(many), ")".repeat(many)),
        format!("{}a{}", "${a:-".repeat(many), "}".repeat(many)),
        "((".repeat(many),
        "((: '((((') )\n".repeat(many / 2),
        "if a; then ".repeat(many),
        format!("[ {} a ]\n{} a", "! ".repeat(many), "command ".repeat(many)),
        format!("{} a", "env ".repeat(many)),
        "f() { f; f; }\nf".into(),
        "f() { if a; then { for b in $(echo \"${c:-$(f)}\"); do :; done; } >/a; fi; }\nf".into(),
        ". /start".into(),
        "/start\n/start".into(),
        "exec /start".into(),
        "a='eval \"$a\"'\neval \"$a\"".into(),
        "a=x\nwhile :; do a=\"$a $a\"; set -- $a \"$@\" \"$@\"; done".into(),
        "while :; do while :; do while :; do i=$((i + 1)); echo /*/../*/../*/../*/../*/*; done; done; done".into(),
        format!("a={}\ncase $a in {}b) ;; esac", "a".repeat(many), "*a".repeat(many)),
        forks,
        endings,
    ] {
        let began = Instant::now();
        let ran = behind(&format!("{body}\nexec /bin/env"), &[], &[good("bin/a")]);
        println!("{:?} {:.40}", began.elapsed(), body);
        ran.clean();
        assert!(began.elapsed() < Duration::from_secs(60));
    }
}

fn told(command: &str, entries: &[Entry]) -> Image {
    let words: Vec<&str> = command.split(' ').collect();
    base(&words, entries).set("WorkingDir", "/app")
}

#[test]
fn the_file_that_an_interpreter_is_told_to_run_must_exist() {
    for (command, path) in [
        ("node dist/main.js", "dist/main.js"),
        ("node --enable-source-maps dist/main", "dist/main.js"),
        (
            "node -r ./hook.js --max-old-space-size=64 ./main",
            "main.ts",
        ),
        ("node --some-new-flag main.mjs", "main.mjs"),
        ("node .", "index.js"),
        ("python3 -uB -W ignore -Xdev main.py -c x", "main.py"),
        ("python3 /app", "__main__.py"),
        ("ruby -I lib -rjson -- main.rb", "main.rb"),
        ("perl -w main.pl", "main.pl"),
        ("php -d a=b -f main.php", "main.php"),
        (
            "java -Xmx1g --add-opens a/b=c -jar -Da=b main.jar",
            "main.jar",
        ),
        ("dotnet main.dll", "main.dll"),
    ] {
        println!("{command}");
        let sound = told(command, &[text(&format!("app/{path}"), "x")]);
        reaches(&verify(&[sound], ""), "/bin/");
        let lacking = told(command, &[text("app/other", "x")]);
        let stem = path.split('.').next().unwrap();
        verify(std::slice::from_ref(&lacking), "")
            .fails("start.command", &[stem, "is told to run"]);
        is_lost(&verify(&[lacking.set("Volumes", json!({"/app": {}}))], ""));
    }
    let private = told("ruby main.rb", &[file("app/main.rb", "x").mode(0o600)]);
    verify(&[private.set("User", "app")], "").fails("start.permission", &["cannot be read"]);
    behind("exec java -Da=\"$A\" -jar /*.jar", &[], &[]).fails("start.command", &["*.jar"]);
    verify(&[told("node start", &[])], "").warns("start.command", &["start"]);
    let namesake = file("bin/node", program("amd64").go("chain", &[]).bytes());
    verify(&[told("node start", &[namesake])], "").clean();
    behind(PASS_ON, &["node", "main.js"], &[]).warns("start.command", &["main.js"]);
    is_lost(&behind(
        "cd /app\nnpm run build\nexec node main.js",
        &[],
        &[folder("app")],
    ));
}

#[test]
fn node_goes_by_the_main_of_a_package() {
    let run = |main: &str, path: &str| {
        let package = text("app/package.json", &json!({"main": main}).to_string());
        verify(&[told("node .", &[package, text(path, "x")])], "")
    };
    run("./dist/server", "app/dist/server.js").clean();
    run("dist", "app/dist/index.js").clean();
    run("gone.js", "app/index.js").clean();
    run("dist/server.js", "app/src/server.ts").fails("start.command", &["dist/server.js"]);
}

#[test]
fn a_python_module_that_is_in_no_folder_of_the_path_warns() {
    let with = |path: &str| {
        let library = text("usr/lib/python3.13/runpy.py", "x");
        told("python3 -um web.main", &[library, text(path, "x")])
    };
    for path in [
        "app/web/main.py",
        "usr/local/lib/python3.13/dist-packages/web/main.py",
        "home/app/.local/lib/python3.13/site-packages/web/main.py",
        "usr/lib/python3.13/site-packages/editable.pth",
    ] {
        verify(&[with(path)], "").clean();
    }
    verify(&[with("src/web/main.py")], "").warns("start.command", &["module web.main"]);
    verify(
        &[with("src/web/main.py").set("Env", ["PYTHONPATH=/src"])],
        "",
    )
    .clean();
    verify(&[told("python3 -m web", &[])], "").clean();
}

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
    verify(
        &[sound("amd64")
            .set("Healthcheck", "none")
            .set("Volumes", ["/a"])],
        "",
    )
    .clean();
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
